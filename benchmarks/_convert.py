"""Writes a data set in any format that shortlist reads as a stream for the benchmarks."""

import argparse
from pathlib import Path
from typing import Any

import numpy as np

from shortlist import datasets


def arrays(name: str, matrix: Any) -> dict[str, Any]:
    if isinstance(matrix, np.ndarray):
        return {name: matrix}
    parts = ("data", "indices", "indptr", "shape")
    return {f"{name}_{part}": getattr(matrix, part) for part in parts}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("npz", type=Path)
    arguments = parser.parse_args()
    data = datasets.load(arguments.source)
    Y = data.Y if isinstance(data.Y, np.ndarray) else data.Y.to_scipy().toarray()
    arguments.npz.parent.mkdir(parents=True, exist_ok=True)
    np.savez_compressed(arguments.npz, Y=Y, **arrays("X", data.X))
