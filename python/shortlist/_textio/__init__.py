"""Opens a file as bytes or as text, and words what a reader says of it."""

from ._bytes import is_parquet, is_zip, open_bytes, unpacking
from ._format import text_format
from ._messages import Messages, counted, listed, option, printable, quote
from ._text import LONGEST_LINE, TextFile, count_lines, open_text

__all__ = [
    "LONGEST_LINE",
    "Messages",
    "TextFile",
    "count_lines",
    "counted",
    "is_parquet",
    "is_zip",
    "listed",
    "open_bytes",
    "open_text",
    "option",
    "printable",
    "quote",
    "text_format",
    "unpacking",
]
