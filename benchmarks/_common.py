"""The data and the output that the benchmarks share."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from shortlist import datasets

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("SHORTLIST_DATA", ROOT.parent / "shared" / "data"))

# The public streams, and the slate size that each is played at.
STREAMS = {
    "emotions": 2,
    "yeast": 3,
    "scene": 2,
    "mediamill_2000": 5,
    "enron": 3,
    "tmc2007_500": 2,
    "bibtex": 3,
    "delicious": 5,
    "goemotions": 2,
}


def stream(name: str) -> datasets.Dataset | None:
    """A public stream, or None with a note if it is not there."""
    path = DATA / "streams" / f"{name}.npz"
    if not path.is_file():
        print(f"Skipping {name}: there is no {path}. Set SHORTLIST_DATA.", flush=True)
        return None
    return datasets.load(path)


def seeds() -> range:
    """The seeds to average over: ten, or as many as SHORTLIST_SEEDS says."""
    count = os.environ.get("SHORTLIST_SEEDS") or "10"
    if not count.isdecimal() or int(count) < 1:
        raise SystemExit(f"SHORTLIST_SEEDS is {count!r}: it must be a whole number, at least 1")
    return range(1, int(count) + 1)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, each row as soon as it is known."""
    print("| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|", flush=True)
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print(flush=True)
