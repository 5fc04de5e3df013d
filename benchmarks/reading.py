"""Reading 100 MB of multilabel LIBSVM, against scikit-learn's reader in the same run.

python benchmarks/reading.py [--megabytes 100] [--repeats 3]
"""

from __future__ import annotations

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.datasets import load_svmlight_file

from shortlist.datasets import load

FEATURES, LABELS, STORED_IN_A_ROW = 50_000, 100, 75


def write_file(path: Path, megabytes: float) -> None:
    """Rows shaped like TF-IDF text: a few labels, and some dozens of seven-digit values."""
    rng = np.random.default_rng(0)
    size = 0
    with path.open("w") as file:
        while size < megabytes * 1e6:
            labels = np.unique(rng.integers(LABELS, size=3)).tolist()
            indices = np.unique(rng.integers(1, FEATURES + 1, STORED_IN_A_ROW)).tolist()
            values = rng.uniform(0.001, 1, len(indices)).tolist()
            pairs = " ".join(map("{}:{:.7f}".format, indices, values))
            size += file.write(f"{','.join(map(str, labels))} {pairs}\n")


def best_of(repeats: int, read: Callable[[], Any]) -> tuple[float, Any]:
    """The least CPU time, and what was read."""
    seconds = []
    for _ in range(repeats):
        start = time.process_time()
        result = read()
        seconds.append(time.process_time() - start)
    return min(seconds), result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=float, default=100)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "rows.txt")
        write_file(path, arguments.megabytes)
        ours, data = best_of(arguments.repeats, lambda: load(path))
        theirs, (X, labels) = best_of(
            arguments.repeats, lambda: load_svmlight_file(path, multilabel=True)
        )
    if (data.X.to_scipy() != X).nnz or data.Y.sum(axis=1).tolist() != list(map(len, labels)):
        raise SystemExit("the two readers disagree")

    print(f"{arguments.megabytes:g} MB of LIBSVM, {X.shape[0]:,} rows, CPU time")
    for name, seconds in [("shortlist", ours), ("scikit-learn", theirs)]:
        print(f"  {name:<13}{seconds:6.2f} s{arguments.megabytes / seconds:6.0f} MB/s")
    print(f"  shortlist is {theirs / ours:.1f}x as fast (the target is 1x)")
    if ours > theirs:
        raise SystemExit(1)


if __name__ == "__main__":
    main()
