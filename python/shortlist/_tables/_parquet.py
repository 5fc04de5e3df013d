"""Reads Parquet through pyarrow, as the cells that the same table would have in a text file."""

import json
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import IO, Any

import numpy as np

from .._errors import DataFileError
from .._textio import Messages, option, quote
from ._cells import fold, tidy
from ._stream import RowStream
from ._structures import SPARSE_CURE, SPARSE_VECTOR
from ._table import CELL, Column, Table

_CELLS_AT_ONCE = 500_000


class Parquet:
    """The columns' `names`, which of them hold `strings`, and each row's number and cells.

    A struct's fields are columns, as `a.b`, unless it is named in `whole`. A list is a cell of
    JSON. The cells of an `ignored` column are not read.
    """

    def __init__(
        self,
        stream: IO[bytes],
        messages: Messages,
        ignored: Collection[str] = (),
        whole: str | None = None,
    ) -> None:
        try:
            import pyarrow
            import pyarrow.compute
            import pyarrow.parquet
        except ImportError:
            raise ImportError(
                "Parquet needs pyarrow, which is the extra 'parquet': pip install pyarrow"
            ) from None
        self._arrow, self._messages = pyarrow, messages
        self._ignored, self._whole = set(map(fold, ignored)), whole and fold(whole)
        messages.unit = "row"
        with self._reading():
            self._file = pyarrow.parquet.ParquetFile(stream)
            schema = self._file.schema_arrow
            empty = [pyarrow.nulls(0, field.type) for field in schema]
            leaves = list(self._leaves(schema.names, empty))
        self.names = [name for name, _ in leaves]
        types = (getattr(values.type, "value_type", values.type) for _, values in leaves)
        self.strings = {at for at, kind in enumerate(types) if "string" in str(kind)}
        if not self.names:
            raise messages.error("it has no columns; check the export that wrote it")

    def __iter__(self) -> Iterator[tuple[int, list[str]]]:
        rows = (
            list(cells)
            for batch in self._batches()
            for cells in zip(*(packed.split(CELL) for packed in batch), strict=True)
        )
        return enumerate(rows, 1)

    def stream(self) -> RowStream:
        return RowStream(self.names, self, strings=self.strings)

    def table(self) -> Table:
        columns = [Column(name) for name in self.names]
        for at in self.strings:
            columns[at].has_strings = True
        count = 0
        for batch in self._batches():
            count += batch[0].count(CELL) + 1
            for column, packed in zip(columns, batch, strict=True):
                column.extend_packed(packed)
        return Table("Parquet", columns, np.arange(1, count + 1, dtype=np.int64), None)

    def _batches(self) -> Iterator[list[str]]:
        with self._reading():
            size = max(64, min(8192, _CELLS_AT_ONCE // len(self.names)))
            for batch in self._file.iter_batches(size, use_threads=False):
                if batch.num_rows:
                    leaves = self._leaves(batch.schema.names, batch.columns)
                    yield [self._packed(name, values) for name, values in leaves]

    def _leaves(self, names: list[str], arrays: list[Any]) -> Iterator[tuple[str, Any]]:
        for name, values in zip(names, arrays, strict=True):
            if isinstance(values, self._arrow.ExtensionArray) and values.type.num_fields:
                values = values.storage
            if self._arrow.types.is_struct(values.type) and fold(name) != self._whole:
                parts = [f"{name}.{field.name}" for field in values.type]
                yield from self._leaves(parts, values.flatten())
            elif not name.startswith("__index_level_"):  # The unnamed index of pandas.
                yield tidy(name), values

    def _packed(self, name: str, values: Any) -> str:
        arrow, key = self._arrow, fold(name)
        if key in self._ignored or key.partition(".")[0] in self._ignored:
            return CELL * (len(values) - 1)
        stem, _, field = name.rpartition(".")
        is_vector = field == "indices" and all(f"{stem}.{it}" in self.names for it in SPARSE_VECTOR)
        if is_vector and values.null_count < len(values):
            raise self._messages.error(
                f"column {quote(stem)} {SPARSE_CURE}, or drop it with {option('ignore', stem)}"
            )
        if isinstance(values, arrow.ExtensionArray) or arrow.types.is_nested(values.type):
            is_map = arrow.types.is_map(values.type)
            return CELL.join(_cell(value, is_map) for value in values.to_pylist())
        if arrow.types.is_floating(values.type):
            values = values.cast(arrow.float64())
        try:
            texts = values.cast(arrow.large_string()).fill_null("null")
        except arrow.ArrowException:
            raise self._messages.error(
                f"column {quote(name)} holds {values.type}, not numbers or text; drop it with "
                f"{option('ignore', name)}"
            ) from None
        texts = arrow.compute.replace_substring(texts, CELL, "")
        whole = arrow.LargeListArray.from_arrays([0, len(texts)], texts)
        joint = arrow.scalar(CELL, arrow.large_string())
        return str(arrow.compute.binary_join(whole, joint)[0].as_py())

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (MemoryError, DataFileError):
            raise
        except (self._arrow.ArrowException, OSError, ValueError, TypeError) as error:
            raise self._messages.error(
                f"it is Parquet that is damaged or cut short ({str(error)[:200]}); copy the file "
                "again"
            ) from None


def _cell(value: Any, is_map: bool) -> str:
    if value is None or isinstance(value, list | dict):
        return json.dumps(dict(value) if is_map and value else value, default=_plain)
    return str(_plain(value)).replace(CELL, "")


def _plain(value: Any) -> Any:
    """What JSON has no type for: bytes are text, and a decimal is a number."""
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return float(value) if hasattr(value, "as_tuple") else str(value)
