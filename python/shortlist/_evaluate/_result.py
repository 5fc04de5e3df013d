"""`Evaluation`, the result of `evaluate`."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from .._files import FilePath
from .._report._extra import require_matplotlib
from ._figures import Figures

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from ._words import Comparison


@dataclass(frozen=True, repr=False, kw_only=True)
class Evaluation(Figures):
    """What a log says of a policy. In a notebook it shows as a table, with the intervals drawn.

    Attributes:
        verdict: "better" or "worse" if the interval of `lift` leaves 0 out, else "cannot tell".
        clicks: clicks for each request under the policy, by the doubly robust estimator.
        logged: the same in the log.
        lift: `clicks` less `logged`, paired by request.
        estimates: the policy's clicks by each estimator: "ips", "snips" and "dr".
        confidence: the chance that an interval holds the truth.
        requests: how many requests the estimates rest on.
        effective_size: about how many requests served by the policy itself would tell as much.
        max_weight: the most that one impression counted for.
        unsupported: the estimated share of the policy's choices that the log could not have made.
            The intervals allow for those to earn anything.
        requests_needed: with "cannot tell", about how many requests in all would tell; else None.
    """

    __module__ = "shortlist"

    def to_dict(self) -> dict[str, Any]:
        """The attributes as plain values, fit for JSON. An estimate is a dict of its three."""
        return asdict(self)

    def plot(self, path: FilePath | None = None) -> Figure:
        """A Matplotlib figure of the intervals.

        With `path`, it is also saved, in the format that the name ends in. It needs the `plot`
        extra, and leaves pyplot's state alone.
        """
        require_matplotlib()
        from .._report._figure import save
        from ._plot import draw

        figure = draw(self._comparison())
        if path is not None:
            save(figure, path)
        return figure

    def to_html(self) -> str:
        """The notebook view, as one self-contained page. It needs the `plot` extra."""
        require_matplotlib()
        from ._page import page

        return page(self._comparison())

    def _repr_html_(self) -> str:
        from ._page import fragment

        return fragment(self._comparison())

    def _comparison(self) -> Comparison:
        from ._words import Comparison

        return Comparison("Evaluation", {"the policy": self})

    def __repr__(self) -> str:
        from ._words import brief

        return f"<Evaluation {brief(self)}>"
