"""Reads tables, and says what their cells mean."""

from ._arguments import Count, Named, check_spelling, check_text, read_named
from ._cells import (
    TICKS,
    decimal_mark,
    fold,
    is_date,
    is_missing,
    is_missing_number,
    is_value,
    number,
    tidy,
    truth,
)
from ._csv import read_csv
from ._header import Header
from ._json import read_json
from ._numbers import MAX_VALUE, Decimal, Refuse, read_numbers
from ._rows import Rows
from ._table import ITEM, Column, Table
from ._words import MOST_CATEGORIES, categories, missing_words, split_words

__all__ = [
    "ITEM",
    "MAX_VALUE",
    "MOST_CATEGORIES",
    "TICKS",
    "Column",
    "Count",
    "Decimal",
    "Header",
    "Named",
    "Refuse",
    "Rows",
    "Table",
    "categories",
    "check_spelling",
    "check_text",
    "decimal_mark",
    "fold",
    "is_date",
    "is_missing",
    "is_missing_number",
    "is_value",
    "missing_words",
    "number",
    "read_csv",
    "read_json",
    "read_named",
    "read_numbers",
    "split_words",
    "tidy",
    "truth",
]
