"""Large arrays as Python values, for the extension."""

from collections.abc import Iterator
from typing import Any

from numpy.typing import NDArray


def items(array: NDArray[Any], piece: int) -> Iterator[Any]:
    """The items of `array.tolist()`, made about `piece` values at a time."""
    step = max(1, piece * len(array) // array.size)
    for start in range(0, len(array), step):
        yield from array[start : start + step].tolist()
