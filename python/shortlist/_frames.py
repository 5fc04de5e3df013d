"""Tables from pandas, Polars, Arrow and their like, read through Narwhals."""

import copy
import math
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Up to this many rows, pandas takes longer to hand over a column than to box all its values.
_SHORT = 200


def is_table(value: Any) -> bool:
    """Whether it has columns, found without importing any library that it could come from."""
    if isinstance(value, np.ndarray):
        return value.dtype.names is not None and value.ndim == 1
    return hasattr(type(value), "columns")


def is_record(value: Any) -> bool:
    """Whether it is one row of a NumPy array with named fields."""
    is_one = isinstance(value, np.void | np.ndarray) and value.ndim == 0
    return is_one and value.dtype.names is not None


def row_names(value: Any, wanted: Sequence[str] | None) -> list[Any] | None:
    """The names of a record's values, or of a pandas Series' unless they merely count them.

    A named tuple is also a plain sequence, so its names count only if they are the `wanted` ones.
    """
    if is_record(value):
        return list(value.dtype.names)
    if isinstance(value, tuple):
        fields = getattr(value, "_fields", ())
        return list(fields) if fields and wanted and set(fields) == set(wanted) else None
    if not hasattr(type(value), "iloc"):
        return None
    names: list[Any] = value.index.tolist()
    return names if any(isinstance(name, str) for name in names) else None


def row_values(row: Any) -> list[Any]:
    """Those of a tuple, a record or a pandas Series."""
    if isinstance(row, tuple):
        return list(row)
    if is_record(row):
        _check_no_dates("x", row.dtype)
        pairs = zip(row.dtype.names, np.asarray(row).tolist(), strict=True)
        values = ((name, None if row[name] is np.ma.masked else value) for name, value in pairs)
        return [
            (math.nan if value is None else value)
            if row.dtype[name].kind in "biuf"
            else _string_gap(value)
            for name, value in values
        ]
    # In a row of mixed types a missing number is NumPy's NaN, and a missing string is Python's.
    return list(map(_string_gap, row.tolist()) if row.dtype.kind == "O" else row.tolist())


def plain_values(argument: str, array: NDArray[Any]) -> Any:
    """Nested lists of Python's own values, with None where masked."""
    _check_no_dates(argument, array.dtype)
    return array.tolist()


def _check_no_dates(argument: str, dtype: np.dtype[Any]) -> None:
    """NumPy hands over a time in nanoseconds as an int, which would pass for a number."""
    for name in dtype.names or ():
        _check_no_dates(f"the column {name!r} of {argument}", dtype[name])
    if dtype.base.kind in "Mm":
        raise TypeError(
            f"{argument} has the dtype {dtype}: it must be a number, such as the weekday"
        )


def _string_gap(value: Any) -> Any:
    """None for the NaN that pandas 3 gives for a missing string."""
    return None if type(value) is float and math.isnan(value) else value


def column_values(column: Any) -> list[Any]:
    return list(column.to_pylist() if hasattr(column, "to_pylist") else column)


def is_number(value: Any) -> bool:
    """Whether it is a real number, a bool, or None for a missing one."""
    if isinstance(value, np.generic | np.ndarray):
        return value.ndim == 0 and value.dtype.kind in "biuf"
    return value is None or hasattr(value, "__float__")


def as_floats(numbers: Iterable[Any]) -> NDArray[np.float64]:
    """NaN for None, and infinity for an int that is too large: the core says what is wrong."""

    def convert(number: Any) -> float:
        try:
            return math.nan if number is None else float(number)
        except OverflowError:
            return math.inf

    return np.fromiter(map(convert, numbers), np.float64)


def check_names(argument: str, names: Sequence[Any], wanted: Sequence[Any] | None) -> None:
    """Refuse names that repeat or, if some are wanted, are not those in some order."""
    counts = Counter(names)
    if len(counts) < len(names):
        repeated = _listed(name for name, count in counts.items() if count > 1)
        raise ValueError(f"{argument} repeats the columns {repeated}: each must be there once")
    if wanted is None or counts.keys() == (known := set(wanted)):
        return
    missing = _listed(name for name in wanted if name not in counts)
    extra = _listed(name for name in names if name not in known)
    faults = [f"{kind} {some}" for kind, some in [("missing", missing), ("extra", extra)] if some]
    raise ValueError(f"the columns of {argument} are not the learner's: {'; '.join(faults)}")


def _listed(names: Iterable[Any]) -> str:
    found = [repr(name)[:80] for name in names]
    more = f" and {len(found) - 20} more" if len(found) > 20 else ""
    return ", ".join(found[:20]) + more


def _plain_columns(frame: Any, names: Sequence[Any]) -> dict[Any, tuple[bool, list[Any]]]:
    """A pandas table's columns of NumPy's numbers, objects or strings, all read in one call."""
    dtypes = frame.dtypes.tolist()
    is_plain = list(map(_is_plain, dtypes))
    if not any(is_plain):
        return {}
    cells = frame.to_numpy(object)
    columns = np.where(sys.modules["pandas"].isna(cells), np.array(None), cells).T.tolist()
    return {
        name: (dtype.kind != "O", values)
        for name, dtype, values, plain in zip(names, dtypes, columns, is_plain, strict=True)
        if plain
    }


def _is_plain(dtype: Any) -> bool:
    if isinstance(dtype, np.dtype):
        return dtype.kind in "biufO"
    # Categories that are ints would come out as floats if one were missing.
    inner = dtype.categories.dtype if dtype.name == "category" else dtype
    return inner.name in ("str", "string", "object")


class Table:
    """The columns of a table, in an order that can be chosen."""

    def __init__(self, argument: str, native: Any) -> None:
        self._argument, self._native = argument, native
        # The columns that have been read already: whether each is numeric, and its values.
        self._read: dict[Any, tuple[bool, list[Any]]] = {}
        if isinstance(native, np.ndarray):
            _check_no_dates(argument, native.dtype)
            self.names = list(native.dtype.names or ())
            return
        is_pandas = isinstance(native, getattr(sys.modules.get("pandas"), "DataFrame", ()))
        if not is_pandas and hasattr(type(native), "collect"):
            raise TypeError(f"{argument} is a lazy table: collect it first")
        names = native.columns.tolist() if is_pandas else getattr(native, "column_names", None)
        # Narwhals refuses repeated names with an error of its own.
        check_names(argument, list(names or native.columns), None)
        self.names = names if is_pandas and names else list(self._frame.columns)
        if is_pandas and len(native) <= _SHORT:
            self._read = _plain_columns(native, self.names)

    @cached_property
    def _frame(self) -> Any:
        if isinstance(native := self._native, np.ndarray):
            return native
        import narwhals

        if hasattr(native, "to_struct_array") and not hasattr(native, "to_batches"):
            native = narwhals.dependencies.get_pyarrow().table(native)
        return narwhals.from_native(native, eager_only=True)

    @property
    def is_named(self) -> bool:
        """False for the numbers that pandas gives to columns that have no names."""
        return not self.names or self.names != list(range(len(self.names)))

    def is_about(self, labels: Sequence[Any]) -> bool:
        """Whether the columns' names are meant as these ids, rightly or wrongly."""
        names = set(self.names)
        return not names.isdisjoint(labels) if self.is_named else names == set(labels)

    def select(self, names: Sequence[Any]) -> None:
        check_names(self._argument, self.names, names)
        self.names = list(names)

    def __len__(self) -> int:
        return len(self._frame)

    def columns(self, start: int, stop: int) -> list[list[Any]]:
        """Each column's values in these rows."""
        part = copy.copy(self)
        part._frame = self._frame[start:stop]
        return [part._values(name) for name in self.names]

    def numbers(self) -> NDArray[np.float64]:
        matrix = np.empty((len(self._native), len(self.names)))
        for i, name in enumerate(self.names):
            matrix[:, i] = self._numbers(name)
        return matrix

    def rows(self, categorical: Sequence[bool]) -> list[list[Any]]:
        columns = (
            self._values(name) if is_category else self._numbers(name).tolist()
            for name, is_category in zip(self.names, categorical, strict=True)
        )
        return [list(row) for row in zip(*columns, strict=True)]

    def records(self) -> list[dict[str, Any]]:
        records: list[dict[str, Any]] = [{} for _ in range(len(self._native))]
        for name in self.names:
            values = self._unrounded(name) if self._is_numeric(name) else self._values(name)
            for record, value in zip(records, values, strict=True):
                record[name] = value
        return records

    def _unrounded(self, name: Any) -> list[Any]:
        """Floats, unless those would round an id."""
        numbers = self._numbers(name)
        if not (np.abs(numbers) >= 2**53).any():
            return list(numbers.tolist())
        return [math.nan if value is None else value for value in self._values(name)]

    def _is_numeric(self, name: Any) -> bool:
        if name in self._read:
            return self._read[name][0]
        if isinstance(self._frame, np.ndarray):
            return self._frame.dtype[name].kind in "biuf"
        dtype = self._frame.get_column(name).dtype
        return bool(dtype.is_numeric() or dtype.is_boolean())

    def _values(self, name: Any) -> list[Any]:
        """Python's own values, with None for a null."""
        if name in self._read:
            return self._read[name][1]
        if isinstance(self._frame, np.ndarray):
            return list(map(_string_gap, self._frame[name].tolist()))
        column = self._frame.get_column(name)
        pairs = zip(column.to_list(), column.is_null().to_list(), strict=True)
        return [None if null else value for value, null in pairs]

    def _numbers(self, name: Any) -> NDArray[np.float64]:
        """Floats, with NaN for a null."""
        if self._is_numeric(name):
            if name in self._read:
                return np.array(self._values(name), np.float64)
            if isinstance(self._frame, np.ndarray):
                return np.asarray(np.ma.filled(self._frame[name].astype(np.float64), np.nan))
            column = self._frame.get_column(name)
            # NumPy has no integers of 128 bits.
            if not column.null_count() and "128" not in str(column.dtype):
                return np.asarray(column.to_numpy(), np.float64)
        values = self._values(name)
        for row, value in enumerate(values):
            if not is_number(value):
                raise TypeError(
                    f"{self._argument} is {repr(value)[:80]} in row {row}, column {name!r}: it "
                    "must be a number, unless features lists that column's categories"
                )
        return as_floats(values)
