"""Turns any row or matrix into one of the plain forms that the extension reads.

A plain row is a list, a dict, a float64 array or a one-row `Sparse`. A plain matrix is an aligned
array in C order, a `Sparse`, or a list of rows. Values are checked later, by the core.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, compress
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from . import _frames
from ._features import marks_of

if TYPE_CHECKING:
    from ._file_rows import Columns

_UNCLEAR_INDEX = (
    "could be ids or only old row numbers: give it a name if it holds the ids, or else use "
    "reset_index(drop=True)"
)


class Sparse(NamedTuple):
    """Compressed sparse rows."""

    indptr: NDArray[np.int64]
    indices: NDArray[np.int64]
    data: NDArray[np.float64]
    columns: int


class _HasLabels(Protocol):
    @property
    def labels(self) -> list[Any]: ...


@dataclass(frozen=True)
class Layout:
    """A learner's features, as far as they decide how input is read."""

    width: int
    names: tuple[str, ...] | None
    categorical: Sequence[bool]
    hashed: bool
    counts: Sequence[int] = ()
    """How many features there were before each addition, and are now."""
    widths: Sequence[int] = ()
    """Likewise, how many columns."""
    recorded: Sequence[str] = ()
    """The names that a hashed learner knows to hold ids or text."""
    spelt: Sequence[str] = ()
    """The names under which a string spells a number."""

    def is_matrix(self, x: Any) -> bool:
        if _is_sparse(x):
            # SciPy's older classes have no 1-D form, so their rows are 1 × d.
            return len(x.shape) == 2 and not (x.shape[0] == 1 and _is_spmatrix(x))
        if _is_sequence(x):
            return bool(x) and _is_row(x[0]) and not self._starts_with_a_list(x)
        if _is_column_of_rows(x):
            return True
        return bool(getattr(x, "ndim", 1) > 1 or _frames.is_table(x))

    def row(self, x: Any) -> Any:
        # SciPy's dok classes are also dicts.
        if _is_sparse(x):
            return _sparse("x", x)
        if isinstance(x, Mapping):
            return dict(x)
        if _frames.is_table(x):
            raise ValueError("x is a table: give one of its rows, or use the call for many rows")
        if self.names is not None or self.hashed:
            names = _frames.row_names(x, self._wanted(getattr(x, "_fields", ())))
            if names is not None:
                _frames.check_names("x", names, None)
                row = dict(zip(names, _frames.row_values(x), strict=True))
                if self.names is not None and row.keys() != set(self._wanted(names)):
                    self._check_keys("x", row)
                return row
        if self.hashed and isinstance(x, set | frozenset):
            return list(x)
        if _is_sequence(x):
            return list(x)
        if _frames.is_record(x):
            return _frames.row_values(x)
        array = _array("x", x, 1, "a row: a list, an array, a dict, a Series or a sparse row")
        if array.dtype.kind in "OUT" or self._has_categories(len(array)) or not array.size:
            return _frames.plain_values("x", array)
        return _floats("x", array)

    def matrix(self, X: Any) -> Any:
        if _is_sparse(X):
            return _sparse_matrix("X", X)
        if _frames.is_table(X):
            return self._table(_frames.Table("X", X))
        if _is_sequence(X):
            if X and not isinstance(X[0], str) and not _is_row(X[0]):
                raise ValueError("X is a single row: it must be a matrix, or a list of rows")
            return list(X)
        if _is_column_of_rows(X):
            return _frames.column_values(X)
        array = _array("X", X, 2, "a matrix: a 2-D array, a list of rows or a table")
        if array.dtype.kind in "OUT" or self._has_categories(array.shape[1]):
            return _frames.plain_values("X", array)
        return _borrowable("X", array)

    def beside(self, X: Any, ids: list[Any] | None) -> Any:
        """Label or pair rows, as `matrix` takes them.

        A pandas table that is indexed by `ids` is put in their order, and the values of a single
        feature need not be in rows of their own.
        """
        if ids is not None:
            X = _in_order_of(ids, X)
        if _is_sparse(X) or _frames.is_table(X) or not self.is_single:
            return X
        if len(getattr(X, "shape", ())) == 1:
            if getattr(X.dtype, "kind", "O") in "biuf" and not any(self.categorical):
                return np.asanyarray(X)[:, None]
            X = _frames.column_values(X)
        return [self.single(value) for value in X] if _is_sequence(X) else X

    @property
    def is_single(self) -> bool:
        """Whether there is or once was only one feature."""
        return 1 in self.counts

    def single(self, value: Any) -> Any:
        """The row of a single feature, given that row or only its value."""
        is_list = any(self.categorical[:1]) and not self._may_be_a_row(value)
        return [value] if is_list or not _is_row(value) else value

    def index(self, X: Any) -> list[Any] | None:
        """The ids by which a pandas table is indexed, if it is."""
        if _names_ids(X.index):
            return list(X.index.tolist())
        if X.index.is_unique and X.index.tolist() != list(range(len(X))):
            raise ValueError(f"the index of X {_UNCLEAR_INDEX}")
        return None

    def _starts_with_a_list(self, x: Sequence[Any]) -> bool:
        """Whether it is one row whose first value lists categories or words. A list that can also
        be read as a matrix is one."""
        if len(x) not in self.counts or not any(self.categorical[:1]):
            return False
        if any(_is_row(value) for value, may in zip(x, self.categorical, strict=False) if not may):
            return False
        return not all(map(self._may_be_a_row, x))

    def _may_be_a_row(self, x: Any) -> bool:
        if not _is_sequence(x) and not (isinstance(x, np.ndarray) and x.ndim == 1):
            return _is_row(x) and not isinstance(x, set | frozenset)
        is_encoded = len(x) in self.widths and not any(isinstance(value, str) for value in x)
        return is_encoded or len(x) in self.counts

    def respelt(self, row: dict[Any, Any]) -> dict[Any, Any] | None:
        """The row as shortlist would have read it from a file; None if that is no different."""
        return None if self._file_columns is None else self._file_columns.respelt(row)

    @cached_property
    def _file_columns(self) -> "Columns | None":
        from ._file_rows import Columns

        marks = marks_of(self.spelt)
        if self.names is None:
            return Columns(self.recorded, None, marks) if self.recorded or self.spelt else None
        words = set(compress(self.names, self.categorical))
        return Columns(words, set(self.names) - words, marks)

    def _check_keys(self, argument: str, row: dict[Any, Any]) -> None:
        """Every feature must be there: whole, in parts, or encoded as in `region=north`."""
        keys, names = list(self.respelt(row) or row), set(self.names or ())
        words = list(compress(self.names or (), self.categorical))
        encoded = tuple(name + mark for name in words for mark in "=#")
        parts = {key for key in keys if str(key).startswith(encoded) and key not in names}
        wholes = (n for n in words if any(key.startswith((f"{n}=", f"{n}#")) for key in parts))
        found = [*(key for key in keys if key not in parts), *wholes]
        _frames.check_names(argument, found, self._wanted(found))

    def _has_categories(self, values: int) -> bool:
        """Whether a row of this many values holds categories that are yet to be encoded."""
        return values in self.counts and any(self.categorical[:values])

    def _wanted(self, given: Sequence[Any]) -> Any:
        """The learner's names, less any that were added to it and are not among those given."""
        if self.names is None or len(self.counts) < 2:
            return self.names
        first, added = self.names[: self.counts[0]], self.names[self.counts[0] :]
        return (*first, *(name for name in added if name in given))

    def _table(self, table: _frames.Table) -> Any:
        if self.hashed:
            return table.records()
        is_named = self.names is not None and table.is_named
        try:
            if is_named:
                wanted = self._wanted(table.names)
                table.select(wanted)
                if len(wanted) not in self.counts or wanted != (self.names or ())[: len(wanted)]:
                    return table.records()
                # Without their names, so many values might be taken for an earlier row's columns.
                if len(wanted) in self.widths[:-1] and self._has_categories(len(wanted)):
                    return table.records()
            if self._has_categories(len(table.names)):
                rows = table.rows(self.categorical[: len(table.names)])
                # Only a row with names can be respelt.
                return table.records() if is_named and _has_lists(rows) else rows
            return table.numbers()
        except (TypeError, ValueError):
            records = table.records() if is_named else []
            if not records:
                raise
            if set(table.names) != set(self._wanted(table.names)):
                self._check_keys("X", records[0])
            elif not any(map(self.respelt, records)):
                raise
            return records


def by_label(name: str, Y: Any, learner: _HasLabels) -> Any:
    """A plain matrix with a column for each label. A table with their ids is matched by them."""
    if _is_sparse(Y):
        return _sparse_matrix(name, Y)
    if _frames.is_table(Y):
        table = _frames.Table(name, Y)
        labels = learner.labels
        if table.is_about(labels):
            table.select(labels)
        return table.numbers()
    if isinstance(Y, list | tuple) and not Y:
        return np.empty((0, len(learner.labels)))
    return _borrowable(name, _array(name, Y, 2, "a matrix with a column for each label"))


def _has_lists(rows: list[list[Any]]) -> bool:
    return not set(map(type, chain.from_iterable(rows))) <= {str, int, float, bool, type(None)}


def _names_ids(index: Any) -> bool:
    """Whether a pandas index may hold ids. Whole numbers with no name may only count the rows."""
    return bool(index.is_unique and (index.name is not None or index.inferred_type == "string"))


def _in_order_of(ids: list[Any], X: Any) -> Any:
    """A pandas table's rows for some ids. If its index has none of them, they go by position."""
    index = X.index.tolist()
    held = set(index) if X.index.is_unique else set()
    if index == ids or held.isdisjoint(ids):
        return X
    if _names_ids(X.index):
        for label in ids:
            if label not in held:
                raise ValueError(f"the index of X has no row for the label {repr(label)[:80]}")
        return X.loc[ids]
    if held == set(ids) and index != list(range(len(index))):
        raise ValueError(f"the index of X {_UNCLEAR_INDEX}")
    return X


def _is_sequence(x: Any) -> bool:
    # A memoryview may have two dimensions, and is read as an array.
    return isinstance(x, Sequence) and not isinstance(x, str | bytes | bytearray | memoryview)


def _is_row(x: Any) -> bool:
    if isinstance(x, str | bytes) or (isinstance(x, np.ndarray) and x.ndim == 0):
        return _frames.is_record(x)
    return hasattr(x, "__len__") or _is_sparse(x)


def _is_column_of_rows(x: Any) -> bool:
    """Whether it is a Series or a 1-D array, each of whose values is a whole row."""
    if hasattr(x, "to_pylist") and not _frames.is_table(x):
        return len(x) > 0 and _is_row(x[0].as_py())
    if len(getattr(x, "shape", ())) != 1 or _frames.is_table(x) or _is_sparse(x):
        return False
    # A Series with names is one row, even if its first value is a list of tokens.
    return len(x) > 0 and _is_row(next(iter(x))) and _frames.row_names(x, None) is None


def _is_sparse(x: Any) -> bool:
    kind = type(x)
    return kind is Sparse or hasattr(kind, "tocsr") or hasattr(kind, "to_scipy")


def _is_spmatrix(x: Any) -> bool:
    return any(kind.__name__ == "spmatrix" for kind in type(x).__mro__)


def _sparse_matrix(name: str, X: Any) -> Sparse:
    if not isinstance(X, Sparse) and len(X.shape) != 2:
        raise ValueError(f"{name} has the shape {X.shape}: it must have two dimensions")
    return _sparse(name, X)


def _sparse(name: str, x: Any) -> Sparse:
    if isinstance(x, Sparse):
        return x
    if len(x.shape) > 2:
        raise ValueError(f"{name} has the shape {x.shape}, which is too many dimensions")
    csr = x.tocsr() if hasattr(x, "tocsr") else x
    indptr, indices = (
        np.require(part, np.int64, ("C", "A", "E")) for part in (csr.indptr, csr.indices)
    )
    return Sparse(indptr, indices, _floats(name, np.asarray(csr.data)), x.shape[-1])


def _array(name: str, value: Any, dimensions: int, right: str) -> NDArray[Any]:
    if isinstance(value, np.ma.MaskedArray):
        if value.dtype.kind in "biuf":
            value = np.where(np.ma.getmaskarray(value), np.nan, value.data)
        else:
            value = np.array(_frames.plain_values(name, value), object)
    try:
        array = np.asarray(value)
    except ValueError:
        raise ValueError(f"{name} has rows of different lengths: it must be {right}") from None
    if array.ndim == 0:
        raise TypeError(f"{name} is of type {type(value).__name__}: it must be {right}")
    if array.ndim != dimensions:
        raise ValueError(f"{name} has the shape {array.shape}: it must be {right}")
    return array


def _floats(name: str, array: NDArray[Any]) -> NDArray[np.float64]:
    if array.dtype.kind == "O":
        for place, value in np.ndenumerate(array):
            if not _frames.is_number(value):
                raise TypeError(f"{name}{list(place)} is {repr(value)[:80]}: it must be a number")
        return _frames.as_floats(array.ravel()).reshape(array.shape)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"{name} has the dtype {array.dtype}: it must hold real numbers or bools")
    with np.errstate(over="ignore"):
        return np.require(array, np.float64, ("C", "A", "E"))


def _borrowable(name: str, array: NDArray[Any]) -> NDArray[Any]:
    if array.dtype == np.bool_:
        array = array.view(np.uint8)
    if array.dtype in (np.uint8, np.float32):
        return np.require(array, array.dtype, ("C", "A", "E"))
    return _floats(name, array)
