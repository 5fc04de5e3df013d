"""The wording that reports share with the readers."""

from .._textio import counted, printable

__all__ = ["counted", "printable"]
