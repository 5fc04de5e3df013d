"""Names for the types in the public signatures."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeAlias

from numpy.typing import NDArray

from ._features import Hashed

Id: TypeAlias = int | str
Ids: TypeAlias = Iterable[Id]

# With a default, a bare `Learner` is a whole annotation. Python has those only from 3.13 on.
if TYPE_CHECKING:
    from typing_extensions import TypeVar

    IdT = TypeVar("IdT", bound=Id, default=Any)
    IdT_co = TypeVar("IdT_co", bound=Id, default=Any, covariant=True)
else:
    from typing import TypeVar

    IdT = TypeVar("IdT", bound=Id)
    IdT_co = TypeVar("IdT_co", bound=Id, covariant=True)


class NotText(Protocol[IdT_co]):
    """Any collection of ids but a str, whose `__contains__` takes only another str."""

    def __iter__(self) -> Iterator[IdT_co]: ...
    def __contains__(self, value: object, /) -> bool: ...


class Count(Protocol[IdT_co]):
    """An int, from which a type checker infers that the ids are ints."""

    def bit_length(self) -> IdT_co: ...


Some: TypeAlias = NotText[IdT] | Iterator[IdT] | NDArray[Any]
# A schema in a constant is a dict[str, object], so its values are checked only when it is used.
Features: TypeAlias = int | Sequence[str] | Mapping[str, object] | Hashed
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
Pins: TypeAlias = Mapping[int, IdT]
Values: TypeAlias = str | Mapping[Any, float]
Groups: TypeAlias = str | Mapping[Any, Hashable]
