"""Names for the types in the public signatures."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any, Literal, TypeAlias

from ._features import Hashed, Text

Id: TypeAlias = int | str
Ids: TypeAlias = Iterable[Id]
Features: TypeAlias = int | Sequence[str] | Mapping[str, type | Text | Sequence[Id]] | Hashed
PositionCosts: TypeAlias = (
    Literal["constant", "linear"] | Callable[[int, int], float] | Sequence[Sequence[float]]
)
Explore: TypeAlias = Literal["optimistic", "sample", "none"]
Of: TypeAlias = Literal["row", "label", "pair"]
Link: TypeAlias = Literal["logistic", "square", "exponential"]

# These come from libraries that need not be installed.
Row: TypeAlias = Any
Matrix: TypeAlias = Any

Labels: TypeAlias = Ids | Mapping[Any, Row]
Pairs: TypeAlias = Matrix | Mapping[Any, Row]
Pins: TypeAlias = Mapping[int, Id]
Values: TypeAlias = str | Mapping[Any, float]
Groups: TypeAlias = str | Mapping[Any, Hashable]
