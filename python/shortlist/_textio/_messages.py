"""What a reader tells its user: errors, warnings and notes, each one printable line."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from .._errors import DataFileError

# What is quoted or is a command stays as it is. `option` has spelt some flags both ways.
_FLAG = re.compile(
    r"(?P<quoted>(?<!\w)'[^']*'|`[^`]*`)|--\S+ (?:'[^']*'|\S+) \((?P<both>.*?) in Python\)"
    r"|(?<![\w-])--(?P<name>[a-z][a-z-]*)(?: (?P<value>'[^']*'))?"
)


@dataclass
class Messages:
    """The messages about one file."""

    file: str
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    is_cut: bool = False
    """Whether the file has been found to end too soon."""
    caveat: str | None = None
    """A guess about the whole file, which could be the cause of any error."""
    unit: str = "line"
    """What places in the file are counted in."""
    in_python: bool = False
    """Whether the caller gave keywords, so that a cure should not name flags."""

    def error(self, problem: str, line: int | None = None) -> DataFileError:
        """An error to raise. `problem` ends with the cure."""
        place = self.file if line is None else f"{self.file}, {self.unit} {line}"
        caveat = "" if self.caveat is None else f" ({self.caveat})"
        return DataFileError(printable(f"{place}: {self._spelt(problem + caveat)}"))

    def warn(self, problem: str) -> None:
        self.warnings.append(printable(f"{self.file}: {self._spelt(problem)}"))

    def note(self, remark: str) -> None:
        if printable(remark) not in self.notes:
            self.notes.append(printable(remark))

    def _spelt(self, problem: str) -> str:
        return _FLAG.sub(_as_keyword, problem) if self.in_python else problem


def _as_keyword(flag: re.Match[str]) -> str:
    if flag["quoted"] or flag["both"]:
        return flag["quoted"] or flag["both"]
    return f"{flag['name'].replace('-', '_')}={flag['value'] or ''}"


def printable(text: str) -> str:
    """The text with line breaks, terminal codes and other unseen characters escaped."""
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in text)


def quote(text: str) -> str:
    return repr(text if len(text) <= 40 else text[:40] + "...")


def listed(names: Sequence[str], most: int = 4) -> str:
    shown = ", ".join(map(quote, names[:most]))
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def option(name: str, value: str) -> str:
    """An option as the command line and as Python spell it, since either may be the caller."""
    value = value if len(value) <= 60 else value[:60] + "..."
    bare = value.replace(":", "").replace(",", "").replace("_", "").isalnum()
    return f"--{name} {value if bare else repr(value)} ({name}={value!r} in Python)"
