"""The kinds of feature that have no type of Python's own."""

import operator
from collections.abc import Iterable
from dataclasses import dataclass, field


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
    # Of a model that was trained on a file: the names under which a whole number is an id, as its
    # digits would be; those under which a string is split into words; and those under which it
    # spells a number.
    _ids: tuple[str, ...] = field(default=(), kw_only=True, repr=False, compare=False)
    _text: tuple[str, ...] = field(default=(), kw_only=True, repr=False, compare=False)
    _spelt: tuple[str, ...] = field(default=(), kw_only=True, repr=False, compare=False)

    def __post_init__(self) -> None:
        _check_buckets(self)


def recorded_names(features: object) -> set[str]:
    """The columns of its files whose kind a hashed model knows."""
    if not isinstance(features, Hashed):
        return set()
    return {*features._ids, *features._text, *features._spelt}


@dataclass(frozen=True)
class Text:
    """A schema's column of free text, whose words are counted in `buckets` hashed columns.

    A value is a string, which is split into words with no regard to case, or a list of words.
    `buckets` is by default 2**20 in `features`, and 1,024 in label and pair features.

    >>> from shortlist import Learner
    >>> learner = Learner(["news", "sport"], {"query": Text(), "age": float}, size=1)
    >>> learner.update({"query": "Cup final, live", "age": 31}, ["sport"], clicked=["sport"])
    >>> learner.select({"query": "the cup final", "age": 40}).labels
    ['sport']
    """

    __module__ = "shortlist"

    buckets: int | None = None

    def __post_init__(self) -> None:
        if self.buckets is not None:
            _check_buckets(self)


class IdCategories(list[int | str]):
    """A schema's categories, among which a whole number and its digits are the same."""


class SpeltName(str):
    """The name of a number that a string may spell, as it did in the model's file."""

    __slots__ = ()
    mark = "."


class _CommaSpeltName(SpeltName):
    __slots__ = ()
    mark = ","


def spelt_name(name: str, mark: str | None) -> str:
    """The name, carrying the decimal mark if there is one."""
    return name if mark is None else _CommaSpeltName(name) if mark == "," else SpeltName(name)


def marks_of(names: Iterable[str]) -> dict[str, str]:
    return {name: name.mark for name in names if isinstance(name, SpeltName)}


def _check_buckets(features: Hashed | Text) -> None:
    kind, buckets = type(features).__name__, features.buckets
    if buckets is None or isinstance(buckets, bool) or not hasattr(buckets, "__index__"):
        raise TypeError(f"{kind} was given {buckets!r}: it takes a number of buckets")
    buckets = operator.index(buckets)
    if not 1 <= buckets <= 2**26:
        raise ValueError(f"{kind} was given {buckets} buckets: it takes 1 to 2**26")
    object.__setattr__(features, "buckets", buckets)
