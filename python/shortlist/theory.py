"""The paper's links, losses and bounds, computed by the Rust functions that the learner runs.

Use them to score a loop of your own. `size`, `miss_cost`, `min_size`, `max_size` and
`position_costs` are the learner's slate options; `link`, `radius`, `norm_bound`, `delta` and
`alpha` are those of `Learner.paper`. `docs/algorithm.md` has the formulas and the errata.

>>> p = {"news": 0.2, "sport": 0.9, "music": 0.6}
>>> best = best_slate(p, size=2)
>>> round(expected_loss(["news", "sport"], p, size=2) - expected_loss(best, p, size=2), 2)
1.46
"""

import dataclasses as _dataclasses
import typing as _typing
from collections import abc as _abc

import numpy as _np
import numpy.typing as _npt

from . import _types
from ._core import Theory as _Theory

__all__ = [
    "LinkConstants",
    "best_slate",
    "expected_loss",
    "link_constants",
    "link_descent",
    "link_loss",
    "loss",
    "probability",
    "regret_bound",
    "round_bound",
    "width_factor",
]

_Array: _typing.TypeAlias = _npt.NDArray[_np.float64]
_Chances: _typing.TypeAlias = _abc.Iterable[float] | _abc.Mapping[_typing.Any, float]


@_dataclasses.dataclass(frozen=True, kw_only=True)
class LinkConstants:
    """What the proofs need to know of a link, over the margins from −radius to radius.

    >>> link_constants(link="square").curvature
    1.0
    """

    slope: float
    """c′, the greatest L′²."""
    curvature: float
    """c″, the least L″."""
    lipschitz: float
    """c_L, the greatest p′."""


def probability(margin: _npt.ArrayLike, *, link: _types.Link = "logistic") -> _typing.Any:
    """p(Δ), the chance that a label is relevant: a float, or an array of the margin's shape.

    The margin is not clipped to any radius, but the square link's p stays within [0, 1].

    >>> probability([-1, 0, 0.5], link="square").tolist()
    [0.0, 0.5, 0.75]
    """
    return _at_each(_Theory.probability, margin, link)


def link_loss(margin: _npt.ArrayLike, *, link: _types.Link = "logistic") -> _typing.Any:
    """L(Δ), the convex loss that defines the link: a float, or an array of the margin's shape.

    >>> link_loss(-1, link="square")
    2.0
    """
    return _at_each(_Theory.link_loss, margin, link)


def link_descent(margin: _npt.ArrayLike, *, link: _types.Link = "logistic") -> _typing.Any:
    """g(Δ) = −L′(Δ), which sizes the paper's step: a float, or an array of the margin's shape.

    >>> link_descent(0)
    0.5
    """
    return _at_each(_Theory.link_descent, margin, link)


def link_constants(*, link: _types.Link = "logistic", radius: float = 1.0) -> LinkConstants:
    """The link's constants over the margins from −radius to radius.

    >>> link_constants(link="square", radius=0.5)
    LinkConstants(slope=2.25, curvature=1.0, lipschitz=0.5)
    """
    slope, curvature, lipschitz = _Theory.link_constants(locals())
    return LinkConstants(slope=slope, curvature=curvature, lipschitz=lipschitz)


def loss(
    shown: _types.Ids,
    relevant: _types.Ids,
    *,
    size: int | None = None,
    miss_cost: float | None = None,
    min_size: int | None = None,
    max_size: int | None = None,
    position_costs: _types.PositionCosts | None = None,
) -> float:
    """The loss of a slate, given the ids of all the relevant labels, shown or not.

    With `size` S it counts the slate's pairs that are in the wrong order, and S for each relevant
    label left out. With `miss_cost` a, such a label costs a, and an irrelevant one that is shown
    costs 1 − a times its position's cost. A slate may be shorter than its options ask, as it is
    when labels run out, but not longer.

    >>> loss(["news", "sport"], ["sport", "music"], size=2)
    3.0
    >>> loss(["news", "sport"], ["sport"], miss_cost=0.75)
    0.25
    """
    return _Theory.loss(locals())


def expected_loss(
    shown: _types.Ids,
    p: _Chances,
    *,
    size: int | None = None,
    miss_cost: float | None = None,
    min_size: int | None = None,
    max_size: int | None = None,
    position_costs: _types.PositionCosts | None = None,
) -> float:
    """The mean `loss` of a slate, when labels are relevant independently with the chances `p`.

    `p` lists the chances of the labels 0 … K−1, or maps ids to them.

    >>> expected_loss([1], [0.25, 0.75], miss_cost=0.5)
    0.25
    """
    return _Theory.expected_loss(locals())


def best_slate(
    p: _Chances,
    *,
    size: int | None = None,
    miss_cost: float | None = None,
    min_size: int | None = None,
    max_size: int | None = None,
    position_costs: _types.PositionCosts | None = None,
) -> list[_typing.Any]:
    """The ids of the slate with the least `expected_loss`, best first (Lemma 1).

    Equal chances keep their order in `p`, and of two equally good lengths the shorter wins.

    >>> best_slate([0.2, 0.9, 0.6], miss_cost=0.5)
    [1, 2]
    >>> best_slate({"news": 0.2, "sport": 0.9}, size=1)
    ['sport']
    """
    return _Theory.best_slate(locals())


def round_bound(
    widths: _abc.Iterable[float],
    *,
    link: _types.Link = "logistic",
    size: int | None = None,
    miss_cost: float | None = None,
    min_size: int | None = None,
    max_size: int | None = None,
    position_costs: _types.PositionCosts | None = None,
) -> float:
    """The most regret that an optimistic slate can have if every margin is within its width.

    `widths` are those of the slate's labels in order, such as `Slate.widths`. This is Lemma 7,
    corrected, for `miss_cost` and Lemma 8 for `size`.

    >>> round_bound([0.11], link="square", miss_cost=0.9)
    0.11
    """
    return _Theory.round_bound(locals())


def width_factor(
    rounds: int,
    labels: int,
    features: int,
    *,
    link: _types.Link = "logistic",
    radius: float = 1.0,
    norm_bound: float | None = None,
    delta: float = 0.05,
    alpha: float | None = None,
) -> float:
    """The width over √(xᵀA⁻¹x) of a `Learner.paper` that has had `rounds` updates (Lemma 9).

    With neither `norm_bound` nor `alpha`, the learner then caps the width at 2·radius. An infinite
    radius needs `alpha`.

    >>> round(width_factor(40_000, 101, 120, link="square", norm_bound=1), 1)
    70.5
    """
    return _Theory.width_factor(locals())


def regret_bound(
    rounds: int,
    labels: int,
    features: int,
    *,
    norm_bound: float,
    norm_known: bool = True,
    size: int | None = None,
    link: _types.Link = "logistic",
    radius: float = 1.0,
    delta: float = 0.05,
    covariance: _typing.Literal["full", "diagonal"] = "full",
) -> float:
    """The bound on the summed regret of `Learner.paper`, which holds with probability 1 − delta.

    No label's true weights may be longer than `norm_bound`. With no `size` it is the bound for a
    chosen length, whatever the costs: Theorem 2, corrected, or Theorem 3 if the learner is not
    given `norm_bound` (`norm_known=False`). With `size` it is Theorem 4, corrected. No theorem
    covers a diagonal covariance or an infinite radius, so both are refused.

    >>> round(regret_bound(10**6, 6, 3, link="square", norm_bound=1), -3)
    2560000.0
    """
    return _Theory.regret_bound(locals())


def _at_each(
    function: _abc.Callable[[_Array, str], _Array], margin: _npt.ArrayLike, link: str
) -> float | _Array:
    margins = _np.asarray(margin)
    if margins.dtype.kind not in "iuf":
        kind = type(margin).__name__ + (f" of {margins.dtype.name}" if margins.ndim else "")
        raise TypeError(f"margin is of type {kind}: it must be a number or an array of numbers")
    values = function(margins.astype(_np.float64, order="C").ravel(), link)
    return values.reshape(margins.shape) if margins.ndim else float(values[0])
