"""Cells that hold words: their categories, and their tokens."""

import re
from collections import Counter
from collections.abc import Iterable

from ._cells import fold, is_missing, tidy

# Scripts that put no spaces between words, and emoji, make a token of each character. Elsewhere
# a token is a run of letters and digits, with the vowel signs and accents that \w leaves out.
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\u2600-\u27bf\U0001f300-\U0001faff"
_MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
_TOKEN = re.compile(rf"[{_UNSPACED}]|(?:[^\W{_UNSPACED}]+|[{_MARKS}]+)++")
_ASCII_TOKEN = re.compile(r"\w+", re.ASCII)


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


def split_words(cell: str) -> list[str]:
    if cell.isascii():
        return _ASCII_TOKEN.findall(cell.lower())
    return _TOKEN.findall(fold(cell))
