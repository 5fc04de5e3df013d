"""The border with the parsers that are written in Rust."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from .._textio import Messages


@contextmanager
def parsing(messages: Messages) -> Iterator[None]:
    """Gives a parser's `ValueError(problem, line)` the name of its file."""
    try:
        yield
    except ValueError as error:
        if len(error.args) != 2:
            raise
        raise messages.error(*error.args) from None
