"""What the views read of a `Report`. They do not import it, since it imports them."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from ._tally import Floats, Tally


class Run(Protocol):
    @property
    def rounds(self) -> int: ...
    @property
    def mean_size(self) -> float: ...
    @property
    def regret(self) -> float | None: ...
    @property
    def labels(self) -> list[Any]: ...
    @property
    def shows(self) -> NDArray[np.int64]: ...
    @property
    def clicks(self) -> NDArray[np.int64]: ...
    @property
    def relevant(self) -> NDArray[np.int64]: ...
    @property
    def baselines(self) -> Mapping[str, "Run"]: ...
    @property
    def _tally(self) -> Tally: ...
    @property
    def _calibration(self) -> Floats: ...
    def to_dict(self) -> dict[str, Any]: ...


def written_off(runs: Sequence[Run]) -> list[int]:
    """Where the relevant labels are that had no hit in half of one stream's runs or more."""
    relevant, missed = runs[0].relevant, np.mean([run.clicks == 0 for run in runs], axis=0)
    found = np.flatnonzero((relevant > 0) & (missed >= 0.5))
    return list(found[np.argsort(-relevant[found], kind="stable")].tolist())
