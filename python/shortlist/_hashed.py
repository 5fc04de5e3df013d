"""Features with an open vocabulary."""

import operator
from dataclasses import dataclass


@dataclass(frozen=True)
class Hashed:
    """Features that are tokens, hashed into `buckets` columns.

    A row is a list of tokens, or a dict of names with numbers or strings. A string stands for the
    token `name=value`. Repeats add up, and the hash is the same in every process and release.

    >>> from shortlist import Learner
    >>> learner = Learner(["news", "sport"], Hashed(2**20), size=1)
    >>> learner.update({"city": "Oslo"}, ["sport"], clicked=["sport"])
    >>> learner.select(["city=Oslo"]).labels
    ['sport']
    """

    __module__ = "shortlist"

    buckets: int = 2**20

    def __post_init__(self) -> None:
        if isinstance(self.buckets, bool) or not hasattr(self.buckets, "__index__"):
            raise TypeError(f"Hashed was given {self.buckets!r}: it takes a number of buckets")
        object.__setattr__(self, "buckets", operator.index(self.buckets))
        if not 1 <= self.buckets <= 2**26:
            raise ValueError(f"Hashed was given {self.buckets} buckets: it takes 1 to 2**26")
