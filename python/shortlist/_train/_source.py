"""Opens what is to be learned from, and tells a ledger's log from a table."""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from typing import TypeAlias

from .._tables import Parquet, RowStream, stream_csv, stream_json
from .._textio import Messages, TextFile, is_parquet, is_zip, open_bytes, open_text, text_format
from ._columns import TableOptions
from ._entries import is_log

Log: TypeAlias = Callable[[], AbstractContextManager[TextFile]]
"""Opens a ledger's log, as often as need be."""


@contextmanager
def open_source(
    messages: Messages, encoding: str | None, options: TableOptions
) -> Iterator[Log | RowStream]:
    with open_bytes(messages.file, messages, may_be_cut=True) as (head, stream):
        if is_zip(head):
            raise _not_a_log("NumPy arrays", messages)
        if is_parquet(head):
            if encoding is not None:
                raise messages.error("--encoding does not apply to Parquet; leave it out")
            parquet = Parquet(stream, messages, options.ignore.names)
            yield RowStream(parquet.names, parquet)
            return
        text = TextFile(stream, messages, encoding, may_be_cut=True)
        if is_log(text.head):
            with _rereadable(text, encoding) as log:
                yield log
            return
        named = [name for name in options.roles.values() if name]
        format = text_format(text, has_columns=bool(named))
        if format == "JSON":
            with stream_json(text) as rows:
                yield rows
        elif format == "table" or (named and format == "LIBSVM"):
            yield stream_csv(text, named)
        else:
            raise _not_a_log(f"rows in the format of {format}", messages)


@contextmanager
def _rereadable(text: TextFile, encoding: str | None) -> Iterator[Log]:
    """The file itself, or a copy of what comes down a pipe."""
    messages = text.messages
    if os.path.isfile(messages.file):
        yield partial(open_text, messages.file, messages, encoding, may_be_cut=True)
        return
    with tempfile.TemporaryDirectory() as folder:
        with open(os.path.join(folder, "log"), "w", encoding="utf-8") as copy:
            copy.writelines(text.chunks())
        yield partial(open_text, copy.name, messages, "utf-8")


def _not_a_log(content: str, messages: Messages) -> ValueError:
    return messages.error(
        f"it holds {content}, not impressions; learn from fully labelled rows with "
        "`shortlist simulate FILE --save MODEL`"
    )
