"""Reading LIBSVM against scikit-learn's reader, and numeric CSV against pandas, in the same run.

python benchmarks/reading.py [--megabytes 100] [--repeats 3] [--only csv]
"""

from __future__ import annotations

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from shortlist.datasets import load

FEATURES, LABELS, STORED_IN_A_ROW = 50_000, 100, 75


def write_libsvm(path: Path, megabytes: float) -> None:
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


def compare_libsvm(path: Path, megabytes: float, repeats: int) -> None:
    from sklearn.datasets import load_svmlight_file

    write_libsvm(path, megabytes)
    ours, data = best_of(repeats, lambda: load(path))
    theirs, (X, labels) = best_of(repeats, lambda: load_svmlight_file(path, multilabel=True))
    if (data.X.to_scipy() != X).nnz or data.Y.sum(axis=1).tolist() != list(map(len, labels)):
        raise SystemExit("the two readers disagree")
    report("LIBSVM", path, ours, "scikit-learn", theirs)


def compare_csv(path: Path, megabytes: float, repeats: int) -> None:
    """100 columns with six decimals, and 10 of 0 and 1."""
    import pandas as pd

    rng, rows = np.random.default_rng(0), int(megabytes * 1e6 / 970)
    table = np.hstack([rng.normal(size=(rows, 100)), rng.random((rows, 10)) < 0.2])
    header = ",".join(f"c{at}" for at in range(110))
    np.savetxt(path, table, ["%.6f"] * 100 + ["%d"] * 10, ",", header=header, comments="")
    ours, data = best_of(repeats, lambda: load(path, labels="last:10"))
    theirs, frame = best_of(repeats, lambda: pd.read_csv(path))
    if not np.allclose(np.hstack([data.X, data.Y]), frame.to_numpy(), rtol=1e-14, atol=0):
        raise SystemExit("the two readers disagree")
    report("numeric CSV", path, ours, "pandas", theirs)


def report(format: str, path: Path, ours: float, peer: str, theirs: float) -> None:
    megabytes = path.stat().st_size / 1e6
    print(f"{megabytes:.0f} MB of {format}, CPU time")
    for name, seconds in [("shortlist", ours), (peer, theirs)]:
        print(f"  {name:<13}{seconds:6.2f} s{megabytes / seconds:6.0f} MB/s")
    print(f"  shortlist takes {ours / theirs:.2f} of the time")


def main() -> None:
    comparisons = {"libsvm": compare_libsvm, "csv": compare_csv}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=float, default=100)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--only", choices=comparisons)
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        for name, compare in comparisons.items():
            if arguments.only in (None, name):
                compare(Path(folder, name), arguments.megabytes, arguments.repeats)


if __name__ == "__main__":
    main()
