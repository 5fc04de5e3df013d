"""How a learner is built, saved and loaded. Its other calls are the extension's."""

from collections.abc import Callable, Sequence
from typing import Literal, Self

from . import _files
from ._core import LearnerBase, State
from ._types import Count, Features, IdT, Link, Matrix, PositionCosts, Some


class Learner(LearnerBase[IdT]):
    """Picks a few labels for each request, and learns from the clicks on those alone.

    Give exactly one of `size` and `miss_cost`. Any call may be made from any thread. `docs/api.md`
    has the details.

    Args:
        labels: K, for the labels 0 … K−1, or distinct ids, all str or all int. With label
            features, it may be a mapping from ids to their rows.
        features: a count, a list of names, `Hashed`, or a schema such as
            `{"age": float, "region": ["north", "south"], "query": Text()}`.
        label_features: what is known of each label, in any of those forms.
        label_rows: a row of them for each label, as a matrix or a table.
        pair_features: what depends on both the request and the label, likewise.
        size: rank this many labels.
        miss_cost: choose each slate's length. A relevant label left out costs this, from 0 to 1,
            and an irrelevant one shown costs the rest of 1.
        min_size, max_size: bounds on a chosen length.
        position_costs: how that cost falls down a slate of chosen length: "constant", "linear", a
            function of position and length, or its table.
        exploration: the factor on every width; 0 for none.
        prior_variance: the prior variance of each of a label's own weights.
        base_rate: the chance of a click that a new label starts with. Leave it out, and it is
            learned.
        sharing: whether labels share a model, so that a new one starts from what others taught.
        growth: how fast the width of a neglected label grows.
        sampling: "centred" or "optimistic": where `explore="sample"` draws a score.
        covariance: "full", "diagonal", which is smaller and faster, or "auto".
        scaling: "auto" standardises columns, as fitted to the first 256 rounds; "unit" scales each
            row to length 1; "none" leaves it alone.
        rescale: whether a column that those rounds misjudged may be scaled anew later.
        missing: "error", or "mean" to let NaN and None stand for the column's mean.
        unknown: "error", or "skip" to pass over ids that are not in the catalogue.
        examination: the chance that each position is looked at, such as [1, 0.7, 0.5].

    >>> learner = Learner(["news", "sport", "music"], features=2, size=2)
    >>> slate = learner.select([0.3, 1.5])
    >>> learner.update([0.3, 1.5], slate, clicked=[slate[1]])
    >>> learner.select([0.3, 1.5])[0] == slate[1]
    True
    """

    __module__ = "shortlist"

    def __new__(
        cls,
        labels: Count[IdT] | Some[IdT],
        features: Features,
        *,
        label_features: Features | None = None,
        label_rows: Matrix | None = None,
        pair_features: Features | None = None,
        size: int | None = None,
        miss_cost: float | None = None,
        min_size: int | None = None,
        max_size: int | None = None,
        position_costs: PositionCosts | None = None,
        exploration: float | None = None,
        prior_variance: float | None = None,
        base_rate: float | None = None,
        sharing: bool | None = None,
        growth: float | None = None,
        sampling: Literal["centred", "optimistic"] | None = None,
        covariance: Literal["auto", "full", "diagonal"] = "auto",
        scaling: Literal["auto", "unit", "none"] = "auto",
        rescale: bool | None = None,
        missing: Literal["error", "mean"] = "error",
        unknown: Literal["error", "skip"] = "error",
        examination: Sequence[float] | None = None,
    ) -> Self:
        return cls._owning(State.default(labels, features, locals()))

    @classmethod
    def paper(
        cls,
        labels: Count[IdT] | Some[IdT],
        features: Features,
        *,
        size: int | None = None,
        miss_cost: float | None = None,
        min_size: int | None = None,
        max_size: int | None = None,
        position_costs: PositionCosts | None = None,
        unknown: Literal["error", "skip"] = "error",
        link: Link = "logistic",
        radius: float = 1.0,
        norm_bound: float | None = None,
        delta: float = 0.05,
        alpha: float | None = None,
        project: Literal["all", "shown"] = "all",
        curvature: float | None = None,
        covariance: Literal["full", "diagonal"] = "full",
        scaling: Literal["none", "unit"] = "none",
        label_features: None = None,
        label_rows: None = None,
        pair_features: None = None,
    ) -> Self:
        """A learner that follows Gentile and Orabona's rule to the letter.

        Rows must have a length of at most 1, and there is no intercept. The proven widths learn
        very slowly: give `alpha` (0.25 is a fair start), or use the default rule.

        Args:
            labels, features, size, miss_cost, min_size, max_size: as for `Learner`.
            position_costs, unknown: likewise.
            link: "logistic", "square" or "exponential".
            radius: margins are clipped to this, and to its negative. With the logistic link,
                `alpha` and `curvature`, it may be `math.inf`: nothing is clipped or projected.
            norm_bound: a bound on the length of each label's true weights, for the width of
                Theorem 2. Without it, the width is that of Theorem 3.
            delta: the chance, below 1/e, that a proven width fails.
            alpha: a practical width with no proof, in place of `norm_bound` and `delta`.
            project: which labels an update projects: "all", or those "shown".
            curvature: with an infinite radius, what a step is divided by. The paper takes 0.1.
            covariance: "full", or "diagonal" for wide or sparse rows, which no bound covers.
            scaling: "none" refuses a row longer than 1, and "unit" scales it to length 1.
            label_features, label_rows, pair_features: refused, since each label learns alone.

        >>> learner = Learner.paper(3, 2, size=1, link="square", alpha=0.25)
        >>> learner.update([1.0, 0.0], [2], clicked=[2])
        >>> learner.margins([1.0, 0.0]).tolist()
        [0.0, 0.0, 0.5]
        """
        return cls._owning(State.paper(labels, features, locals()))

    @classmethod
    def from_bytes(cls, data: bytes | bytearray | memoryview, /) -> Self:
        """The learner that `to_bytes` described. The bytes hold data, never code.

        >>> Learner.from_bytes(b"no model")
        Traceback (most recent call last):
        shortlist.ModelFileError: this is not a saved shortlist model
        """
        if not isinstance(data, bytes | bytearray | memoryview):
            raise TypeError(f"from_bytes takes bytes, not {type(data).__name__}: load takes a path")
        return cls._owning(State.from_bytes(bytes(data)))

    def save(self, path: _files.FilePath) -> None:
        """Write the learner to a file. If that fails, the old file is left as it was.

        A model saved in its first 256 rounds, before its scaling froze, holds those raw rows.

        >>> Learner(["news"], 2, size=1).save("model.shortlist")
        >>> Learner.load("model.shortlist").labels
        ['news']
        """
        with _files.replacing(path) as file:
            self._stream(file.write)

    @classmethod
    def load(cls, path: _files.FilePath) -> Self:
        """Read what `save` wrote. The learner goes on exactly as the saved one would have.

        >>> Learner(["news"], 2, size=1).save("model.shortlist")
        >>> Learner.load("model.shortlist").rounds
        0
        """
        return _files.read_saved(path, cls.from_bytes)

    @classmethod
    def _owning(cls, state: State) -> Self:
        return LearnerBase.__new__(cls, state)

    def __setattr__(self, name: str, value: object) -> None:
        if type(self) is Learner and name in _OPTIONS:
            raise AttributeError(
                f"{name} is an option, which assigning would not change: use "
                f"learner.set_options({name}=...), and read it from learner.options"
            )
        super().__setattr__(name, value)

    def __reduce__(self) -> tuple[Callable[[bytes], Self], tuple[bytes], dict[str, object] | None]:
        return type(self).from_bytes, (self.to_bytes(),), vars(self) or None

    def __repr__(self) -> str:
        options = self.options
        length = "size" if options["size"] else "miss_cost"
        return (
            f"<Learner: {self.rule} rule, {len(self.shows)} labels, {length}={options[length]}, "
            f"{self.rounds} rounds>"
        )


_OPTIONS = {
    name
    for build in (Learner.__new__, Learner.paper)
    for name in build.__kwdefaults__ or ()
    if not name.startswith(("label_", "pair_"))
}
