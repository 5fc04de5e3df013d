"""Data drawn from a known logistic model."""

from __future__ import annotations

import math
from numbers import Integral, Real
from typing import Any

import numpy as np

from .._tables import MAX_VALUE
from ._dataset import Dataset
from ._limits import MAX_FEATURES, MAX_LABELS
from ._names import numbered


def synthetic(
    rows: int,
    labels: int,
    features: int,
    *,
    seed: int | None = 0,
    spread: float = 2.0,
    intercept_mean: float = -2.0,
    intercept_sd: float = 0.5,
) -> Dataset:
    """Draws standard normal rows, and labels whose true `probabilities` are known.

    Label k is relevant to row x with probability σ(w_k · x + b_k), independently of the others.
    A seed fixes the model whatever `rows` is, and more rows extend the same stream.

    Args:
        rows, labels, features: the sizes. With no features, every row has the same probabilities.
        seed: for ``numpy.random.default_rng``.
        spread: how much the row matters. Each weight is N(0, spread² / features), so w · x has
            a standard deviation of about `spread`.
        intercept_mean, intercept_sd: how common labels are, and how much they differ in that.
            Each b is N(intercept_mean, intercept_sd²).

    >>> data = synthetic(1000, 20, 8, seed=1)
    >>> data.X.shape, data.Y.shape, data.probabilities.shape
    ((1000, 8), (1000, 20), (1000, 20))
    """
    _check("rows", rows, Integral, 0, math.inf)
    _check("labels", labels, Integral, 1, MAX_LABELS)
    _check("features", features, Integral, 0, MAX_FEATURES)
    _check("seed", 0 if seed is None else seed, Integral, 0, math.inf)
    _check("spread", spread, Real, 0, MAX_VALUE)
    _check("intercept_mean", intercept_mean, Real, -MAX_VALUE, MAX_VALUE)
    _check("intercept_sd", intercept_sd, Real, 0, MAX_VALUE)
    if int(rows) * int(max(labels, features)) >= 2**59:
        raise MemoryError(f"{rows:,} rows do not fit in memory")

    model, row_draws, label_draws = np.random.default_rng(seed).spawn(3)
    intercepts = model.normal(intercept_mean, intercept_sd, labels)
    weights = model.normal(0, spread / math.sqrt(max(features, 1)), (features, labels))
    X = row_draws.standard_normal((rows, features))
    # σ(m) = exp(−log(1 + e^−m)), which cannot overflow. In place, since this is the largest array.
    chances = X @ -weights
    chances -= intercepts
    np.logaddexp(0, chances, out=chances)
    np.exp(np.negative(chances, out=chances), out=chances)
    return Dataset(
        X=X,
        Y=(label_draws.random((rows, labels)) < chances).view(np.uint8),
        label_names=numbered(labels, prefix="label_"),
        feature_names=numbered(features, prefix="x"),
        probabilities=chances,
    )


def _check(name: str, value: Any, kind: type, least: float, most: float) -> None:
    if isinstance(value, bool) or not isinstance(value, kind):
        wanted = "an int" if kind is Integral else "a number"
        raise TypeError(f"{name} must be {wanted}, not {type(value).__name__}")
    if not least <= value <= most:  # type: ignore[operator]
        bounds = f"at least {least}" if most == math.inf else f"from {least:,} to {most:,}"
        raise ValueError(f"{name} must be {bounds}, not {value}")
