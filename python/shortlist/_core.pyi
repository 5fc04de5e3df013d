from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

__all__ = ["__version__", "read_arff", "read_libsvm", "token_columns"]

__version__: str

_SparseRows: TypeAlias = tuple[NDArray[np.float64], NDArray[np.int32], NDArray[np.int64]]

def read_arff(chunks: Iterable[str]) -> dict[str, Any]: ...
def read_libsvm(
    chunks: Iterable[str], labels: int | None
) -> list[tuple[_SparseRows, int, int]]: ...
def token_columns(tokens: Sequence[str], buckets: int) -> NDArray[np.uint32]: ...
