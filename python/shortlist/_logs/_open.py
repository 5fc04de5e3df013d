"""Opens a log, and tells a ledger's from a table."""

import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any, Protocol

from .._learner import Learner
from .._tables import Parquet, RowStream, fold, stream_csv, stream_frame, stream_json
from .._textio import Messages, TextFile, is_parquet, is_zip, open_bytes, open_text, text_format
from ._entries import is_log
from ._events import Event
from ._items import read_items
from ._ledger import LedgerLog, Reopen
from ._options import LogOptions
from ._source import is_path
from ._spool import Spool

# An action, its cost and its chance.
_BANDIT_LINE = re.compile(r"^\d+:[-+.\de]+:[.\de-]+ ", re.MULTILINE)


class Log(Protocol):
    length: int
    """How many events there are at most, for a progress bar."""

    def events(self, model: Learner | None = None, *, plain: bool = False) -> Iterator[Event]:
        """With `plain`, a request's row is a dict or a list that a user's function can read."""


@contextmanager
def open_log(
    source: Any,
    options: LogOptions,
    messages: Messages,
    models: Sequence[Learner] = (),
    *,
    propensities: bool = False,
    judging: bool = False,
) -> Iterator[Log]:
    """`models` are those that `events` will be asked about.

    A table's `propensities` are read, and a bad one refused, only if they are asked for, or if the
    log is for `judging` policies. Then its columns that describe labels are looked for too.
    """
    items = None if options.items is None else read_items(options.items, messages, options)
    with ExitStack() as stack:
        if is_path(source):
            opened = stack.enter_context(_open_file(messages, options))
        elif options.encoding is not None:
            raise messages.error("--encoding does not apply to a data frame; leave it out")
        else:
            opened = stream_frame("log", source)
        if items is not None:
            own = set(map(fold, opened.names if isinstance(opened, RowStream) else ()))
            options = options.without([name for name in items.names if fold(name) not in own])
        if not isinstance(opened, RowStream):
            for name in options.of_tables:
                raise messages.error(f"--{name} does not apply to a ledger's log; leave it out")
            yield LedgerLog(opened, items, messages, every_line=options.every_line)
            return
        if options.every_line:
            raise messages.error("--every-line does not apply to a table; leave it out")
        # It needs sqlite3, which Python can be built without.
        from ._table import TableLog

        with tempfile.TemporaryFile() as file:
            spool = Spool(file)
            uses = {"propensities": propensities or judging, "judging": judging}
            yield TableLog(spool, opened, options, items, models, messages, **uses)


@contextmanager
def _open_file(messages: Messages, options: LogOptions) -> Iterator[Reopen | RowStream]:
    encoding = options.encoding
    with open_bytes(messages.file, messages, may_be_cut=True) as (head, stream):
        if is_zip(head):
            raise _not_a_log("NumPy arrays", messages)
        if is_parquet(head):
            if encoding is not None:
                raise messages.error("--encoding does not apply to Parquet; leave it out")
            yield Parquet(stream, messages, options.ignore.names).stream()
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
        elif format == "Vowpal Wabbit" and _BANDIT_LINE.search(text.head):
            raise messages.error(
                "it is a bandit log of Vowpal Wabbit's, which is not read; write a table with the "
                "columns label, click and propensity, and one for each feature"
            )
        else:
            raise _not_a_log(f"rows in the format of {format}", messages)


@contextmanager
def _rereadable(text: TextFile, encoding: str | None) -> Iterator[Reopen]:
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
