"""A log or a table of items is given as a path, or as a data frame."""

import os
from typing import Any

from .._frames import is_table
from .._textio import Messages


def is_path(source: Any) -> bool:
    return isinstance(source, str | bytes | os.PathLike)


def messages_for(source: Any, argument: str = "log", *, in_python: bool = False) -> Messages:
    """`in_python`, the messages name keywords in place of flags."""
    if is_path(source):
        return Messages(os.path.expanduser(os.fsdecode(source)), in_python=in_python)
    if not is_table(source):
        raise TypeError(
            f"{argument} is of type {type(source).__name__}: it must be a path or a data frame"
        )
    return Messages(argument, unit="row", in_python=in_python)
