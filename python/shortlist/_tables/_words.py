"""Cells that hold words: which are missing, and which are one category."""

from collections import Counter
from collections.abc import Iterable

from ._cells import fold, is_missing, tidy


def missing_words(cells: Iterable[str]) -> set[str]:
    """Those of the distinct cells that stand for a missing value."""
    cells = list(cells)
    missing = {cell for cell in cells if len(cell) < 40 and is_missing(cell)}
    # Among codes such as EU and APAC, or DE and FR, NA is a place.
    others = [cell.strip() for cell in cells if cell not in missing]
    if others and all(1 < len(cell) <= 5 and cell.isupper() for cell in others):
        return {cell for cell in missing if cell.strip() != "NA"}
    return missing


def categories(counts: Counter[str]) -> tuple[list[str], dict[str, int]]:
    """Sorted names, each in its commonest spelling, and the position of every spelling.

    Spellings are of one name if they differ only in case, spacing or a final full stop.
    """
    spellings: dict[str, list[str]] = {}
    for spelling, _ in counts.most_common():
        spellings.setdefault(fold(spelling).removesuffix("."), []).append(spelling)
    # Padding puts 2 before 10.
    order = sorted(spellings, key=lambda key: key.zfill(20) if key.isdigit() else key)
    codes = {spelling: at for at, key in enumerate(order) for spelling in spellings[key]}
    return [tidy(spellings[key][0]) for key in order], codes
