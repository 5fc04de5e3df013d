"""Reads tables, and says what their cells mean."""

from ._arguments import Count, Named, check_spelling, check_text, read_named
from ._cells import (
    TICKS,
    decimal_mark,
    fold,
    is_date,
    is_missing,
    is_missing_number,
    is_packed_slate,
    is_value,
    number,
    tidy,
    truth,
)
from ._csv import read_csv
from ._frame import stream_frame
from ._header import Header
from ._json import read_json
from ._kinds import (
    MOST_CATEGORIES,
    Kind,
    hashed_features,
    is_id_name,
    kind_of,
    kind_of_words,
    schema_categories,
)
from ._numbers import MAX_VALUE, Decimal, Refuse, mark_of, plain_numbers, read_numbers, spelling
from ._parquet import Parquet
from ._printed import INTERVAL, STRING, Unreadable, is_structure
from ._rows import Block, Row, Rows
from ._stream import RowStream, spooled, stream_csv, stream_json
from ._structures import (
    holds_structures,
    is_from_r,
    names_in,
    read_list,
    read_vector,
    structure_in,
    vector_length,
)
from ._table import ITEM, Column, Table
from ._words import categories, missing_words

__all__ = [
    "INTERVAL",
    "ITEM",
    "MAX_VALUE",
    "MOST_CATEGORIES",
    "STRING",
    "TICKS",
    "Block",
    "Column",
    "Count",
    "Decimal",
    "Header",
    "Kind",
    "Named",
    "Parquet",
    "Refuse",
    "Row",
    "RowStream",
    "Rows",
    "Table",
    "Unreadable",
    "categories",
    "check_spelling",
    "check_text",
    "decimal_mark",
    "fold",
    "hashed_features",
    "holds_structures",
    "is_date",
    "is_from_r",
    "is_id_name",
    "is_missing",
    "is_missing_number",
    "is_packed_slate",
    "is_structure",
    "is_value",
    "kind_of",
    "kind_of_words",
    "mark_of",
    "missing_words",
    "names_in",
    "number",
    "plain_numbers",
    "read_csv",
    "read_json",
    "read_list",
    "read_named",
    "read_numbers",
    "read_vector",
    "schema_categories",
    "spelling",
    "spooled",
    "stream_csv",
    "stream_frame",
    "stream_json",
    "structure_in",
    "tidy",
    "truth",
    "vector_length",
]
