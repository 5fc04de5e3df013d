"""The numbers of an evaluation, apart from its views."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Estimate:
    """A `value`, and the interval from `low` to `high` that should hold the truth."""

    __module__ = "shortlist"

    value: float
    low: float
    high: float


@dataclass(frozen=True, kw_only=True)
class Figures:
    verdict: Literal["better", "worse", "cannot tell"]
    clicks: Estimate
    logged: Estimate
    lift: Estimate
    estimates: dict[str, Estimate]
    confidence: float
    requests: int
    effective_size: float
    max_weight: float
    unsupported: float
    requests_needed: int | None
