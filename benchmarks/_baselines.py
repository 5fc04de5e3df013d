"""What shortlist is raced against: LinUCB in NumPy, its diagonal form, and Vowpal Wabbit.

Each learns from the row of its last `select`, and is given rows that are already scaled.
"""

from itertools import pairwise
from typing import Any, Protocol, TypeAlias

import numpy as np
import scipy.sparse
from numpy.typing import NDArray
from scipy.linalg.blas import sger

Positions: TypeAlias = NDArray[np.intp]
Clicks: TypeAlias = NDArray[np.int8]
# A row's columns and their values.
SparseRow: TypeAlias = tuple[NDArray[np.int32], NDArray[np.float64]]


class Baseline(Protocol):
    def select(self, row: Any, size: int) -> Positions: ...
    def update(self, shown: Positions, clicks: Clicks) -> None: ...


def scale(X: Any) -> Any:
    """Rows of about unit length: dense columns are standardised, and sparse rows normalised."""
    if isinstance(X, np.ndarray):
        deviations = X.std(axis=0)
        deviations[deviations == 0] = 1
        return (X - X.mean(axis=0)) / deviations / np.sqrt(X.shape[1])
    X = scipy.sparse.csr_array(X, dtype=np.float64, copy=True)
    X.data /= np.repeat(np.sqrt((X * X).sum(axis=1)).clip(1e-12), np.diff(X.indptr))
    return X


def sparse_rows(X: Any) -> list[SparseRow]:
    X = scipy.sparse.csr_array(X)
    return [(X.indices[start:end], X.data[start:end]) for start, end in pairwise(X.indptr)]


def lowest(costs: NDArray[Any], size: int) -> Positions:
    """The positions of the `size` lowest costs, lowest first."""
    chosen = costs.argpartition(size - 1)[:size]
    return chosen[costs[chosen].argsort(kind="stable")]


class NumpyLinUCB:
    """Ridge regression for each label, ranked by w·z + √(zᵀA⁻¹z), where z is the row and a 1.

    The inverses are float32 and contiguous, so that one BLAS call multiplies them all by z.
    """

    def __init__(self, labels: int, features: int) -> None:
        n = features + 1
        self._weights = np.zeros((labels, n), np.float32)
        self._inverses = np.zeros((labels, n, n), np.float32)
        self._inverses[:] = np.identity(n)
        self._stacked = self._inverses.reshape(labels * n, n)
        self._z = np.ones(n, np.float32)

    def select(self, row: NDArray[np.float64], size: int) -> Positions:
        z = self._z
        z[:-1] = row
        variances = self._stacked.dot(z).reshape(-1, len(z)).dot(z)
        return lowest(-np.sqrt(np.maximum(variances, 0)) - self._weights.dot(z), size)

    def update(self, shown: Positions, clicks: Clicks) -> None:
        z = self._z
        for label, click in zip(shown.tolist(), clicks.tolist(), strict=True):
            inverse, weights = self._inverses[label], self._weights[label]
            direction = inverse.dot(z)
            step = 1 / (1 + float(direction.dot(z)))
            weights += step * (click - float(weights.dot(z))) * direction
            # Sherman–Morrison. The transpose is in Fortran order, so BLAS writes in place.
            sger(-step, direction, direction, a=inverse.T, overwrite_a=True)


class NumpyDiagonal:
    """LinUCB with only the diagonal of each A, stored by feature so that sparse rows are cheap."""

    def __init__(self, labels: int, features: int) -> None:
        self._weights = np.zeros((features + 1, labels), np.float32)
        self._variances = np.ones((features + 1, labels), np.float32)
        self._intercept, self._one = np.array([features]), np.ones(1)

    def select(self, row: SparseRow, size: int) -> Positions:
        self._columns = columns = np.concatenate((row[0], self._intercept))
        self._z = z = np.concatenate((row[1], self._one), dtype=np.float32)
        widths = np.sqrt((z * z) @ self._variances[columns])
        return lowest(-widths - z @ self._weights[columns], size)

    def update(self, shown: Positions, clicks: Clicks) -> None:
        z, cells = self._z, (self._columns[:, None], shown)
        weights, variances = self._weights[cells], self._variances[cells]
        directions = variances * z[:, None]
        steps = (clicks - z @ weights) / (1 + z @ directions)
        self._weights[cells] = weights + directions * steps
        self._variances[cells] = variances / (1 + directions * z[:, None])


class VowpalWabbit:
    """Cost-sensitive one-against-all, `--csoaa`, told the costs of the shown labels alone."""

    def __init__(self, labels: int, features: int) -> None:
        from vowpalwabbit import Workspace

        # About eight hash buckets for each weight.
        bits = int(np.clip((labels * features).bit_length() + 2, 18, 24))
        self._workspace = Workspace(f"--quiet --csoaa {labels} --bit_precision {bits}")
        self._labels = range(labels)
        self._candidates = " ".join(str(label + 1) for label in self._labels)

    def select(self, row: SparseRow, size: int) -> Positions:
        self._features = " ".join(map("{}:{:.5g}".format, row[0].tolist(), row[1].tolist()))
        example = self._workspace.example(f"{self._candidates} | {self._features}")
        self._workspace.predict(example)
        costs = list(map(example.get_costsensitive_partial_prediction, self._labels))
        self._workspace.finish_example(example)
        return lowest(np.array(costs), size)

    def update(self, shown: Positions, clicks: Clicks) -> None:
        outcomes = zip(shown.tolist(), clicks.tolist(), strict=True)
        costs = " ".join([f"{label + 1}:{1 - click}" for label, click in outcomes])
        self._workspace.learn(f"{costs} | {self._features}")
