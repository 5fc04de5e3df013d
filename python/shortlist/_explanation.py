"""The result of `Learner.explain`."""

from dataclasses import dataclass

from ._notebook import table


@dataclass(frozen=True)
class Explanation:
    """A label's margin for one row, as the sum of its features' shares.

    Attributes:
        label: the label's id.
        margin: the sum of all shares in `own` and `shared`.
        estimate: the chance of a click that this margin stands for.
        own: by name, the shares from the label's own weights.
        shared: likewise, from the model that all labels share. "a × b" is the share of a row's
            feature together with a label's.

    >>> from shortlist import Learner
    >>> learner = Learner(["news"], ["age"], size=1)
    >>> learner.update([30], ["news"], clicked=["news"])
    >>> why = learner.explain([45], "news")
    >>> round(sum(why.own.values()) + sum(why.shared.values()) - why.margin, 9) == 0
    True
    """

    __module__ = "shortlist"

    label: int | str
    margin: float
    estimate: float
    own: dict[str, float]
    shared: dict[str, float]

    def _repr_html_(self) -> str:
        def size(name: str) -> float:
            return abs(self.own.get(name, 0)) + abs(self.shared.get(name, 0))

        names = sorted(self.own | self.shared, key=size, reverse=True)
        return table(
            f"{self.label}: margin {self.margin:.3g}, estimate {self.estimate:.3g}",
            {
                "feature": names,
                "own": [self.own.get(name) for name in names],
                "shared": [self.shared.get(name) for name in names],
            },
        )
