"""What each column of a logged row stands for."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping
from typing import Any

from .._features import Hashed, Text
from .._learner import Learner
from .._log import FEATURE_KINDS, features_from_json

KIND_OF = dict(zip(("row", "label", "pair"), FEATURE_KINDS, strict=True))
"""The learner's argument for each value of an addition's `of`."""


class Layout:
    """The `first` features of one kind, and then the columns that were added to them.

    A named column is known by its feature and a part of that: a category, a bucket, or 0.
    """

    def __init__(self, first: Any) -> None:
        self.first, self.width = first, 0
        self.kinds: dict[str, Any] = {}
        self.runs: list[tuple[str, range | list[Any]]] = []
        self._starts: list[int] = []
        self._categories: dict[tuple[str, Any], int] = {}
        self._ranges: dict[str, int] = {}
        if isinstance(first, Hashed):
            self.width = first.buckets
        elif first is not None:
            self._add_features(first)

    @property
    def is_absent(self) -> bool:
        return self.first is None and not self.width

    @property
    def was_gained(self) -> bool:
        """Whether there were none at first, and are now."""
        return self.first is None and self.width > 0

    @property
    def is_named(self) -> bool:
        return bool(self.runs) or not self.width

    @property
    def features(self) -> Any:
        """As a learner would give them."""
        if isinstance(self.first, Hashed):
            return self.first
        return self.kinds or (None if self.is_absent else self.width)

    def add(self, addition: Mapping[str, Any]) -> None:
        if "spec" in addition:
            self._add_features(addition["spec"])
        else:
            name, values = addition["name"], list(addition["values"])
            self.kinds[name] = [*self.kinds[name], *values]
            self._add_run(name, values)

    def meaning(self, column: int) -> tuple[str, Any]:
        if not 0 <= column < self.width:
            raise ValueError(f"a row has column {column}, which the log's features do not")
        run = bisect_right(self._starts, column) - 1
        name, parts = self.runs[run]
        return name, parts[column - self._starts[run]]

    def find(self, name: str, part: Any) -> int | None:
        start = self._ranges.get(name)
        return self._categories.get((name, part)) if start is None else int(start + part)

    def _add_features(self, features: Any) -> None:
        if isinstance(features, int):
            self.width += features
            return
        for name, kind in as_schema(features).items():
            self.kinds[name] = kind
            if isinstance(kind, Text):
                self._add_run(name, range(kind.buckets or 0))
            else:
                self._add_run(name, range(1) if kind is float else list(kind))

    def _add_run(self, name: str, parts: range | list[Any]) -> None:
        if isinstance(parts, range):
            self._ranges[name] = self.width
        else:
            self._categories |= {(name, part): at for at, part in enumerate(parts, self.width)}
        self.runs.append((name, parts))
        self._starts.append(self.width)
        self.width += len(parts)


def as_schema(features: Any) -> dict[str, Any]:
    """Empty for features that have no names."""
    if isinstance(features, list):
        return dict.fromkeys(features, float)
    return features if isinstance(features, dict) else {}


def layouts(first: Iterable[Any], additions: Iterable[Mapping[str, Any]]) -> dict[str, Layout]:
    """One for each of `FEATURE_KINDS`."""
    found = dict(zip(FEATURE_KINDS, map(Layout, first), strict=True))
    for addition in additions:
        found[KIND_OF[addition["of"]]].add(addition)
    return found


def layouts_of(learner: Learner) -> dict[str, Layout]:
    return layouts(*learner._history())


def added_names(learner: Learner | None, kind: str) -> set[str]:
    """The features of this kind that a row may leave out."""
    if learner is None:
        return set()
    layout = layouts_of(learner)[kind]
    return layout.kinds.keys() - as_schema(layout.first).keys()


def read_addition(members: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments of a logged `add_features` or `add_categories`."""
    if members["of"] not in KIND_OF:
        raise ValueError(f"its 'of' must be one of {', '.join(KIND_OF)}; correct it")
    if "spec" in members:
        return {"of": members["of"], "spec": features_from_json(members["spec"])}
    return {name: members[name] for name in ("of", "name", "values")}
