"""argparse, with one-line errors and with examples in its help."""

import argparse
import re
import textwrap
from typing import Any, NoReturn, TypeAlias

Subparsers: TypeAlias = "argparse._SubParsersAction[Parser]"

_NUMBERS = re.compile(r"[\d.][\d.,eE+-]*")


class Parser(argparse.ArgumentParser):
    """A flag in `several` takes all the numbers after it. `nargs="+"` would also take a file."""

    def __init__(self, **options: Any) -> None:
        options.setdefault("formatter_class", argparse.RawDescriptionHelpFormatter)
        # An abbreviation that works today would be broken by a later option.
        super().__init__(allow_abbrev=False, **options)
        self.several: set[str] = set()

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        if args is not None:
            joined: list[str] = []
            for word in args:
                if len(joined) > 1 and joined[-2] in self.several and _NUMBERS.fullmatch(word):
                    joined[-1] = f"{joined[-1].rstrip(',')},{word}"
                else:
                    joined.append(word)
            args = joined
        return super().parse_known_args(args, namespace)

    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message} (see `{self.prog} --help`)")


def add_examples(parser: Parser, examples: str) -> None:
    parser.epilog = "examples:\n" + textwrap.indent(examples.strip("\n"), "  ")


def add_command(subparsers: Subparsers, name: str, summary: str, examples: str) -> Parser:
    """The parser of a command. `summary` starts in lower case, and has no full stop."""
    description = textwrap.fill(f"{summary[0].upper()}{summary[1:]}.", 79)
    parser = subparsers.add_parser(name, help=summary, description=description)
    add_examples(parser, examples)
    return parser


def natural(text: str) -> int:
    """An argument's `type`, for a whole number from 0."""
    return _whole(text, 0)


def positive(text: str) -> int:
    """An argument's `type`, for a whole number from 1."""
    return _whole(text, 1)


def number(text: str) -> float:
    """An argument's `type`, for any number."""
    try:
        return float(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number") from None


def numbers(text: str) -> list[float]:
    """An argument's `type`, for numbers with commas between them."""
    return [number(each) for each in text.split(",")]


def chances_or_fit(text: str) -> list[float] | str:
    """An argument's `type`, for `numbers` or the word `fit`."""
    return text if text == "fit" else numbers(text)


def _whole(text: str, least: int) -> int:
    try:
        value = int(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number") from None
    if not least <= value < 2**63:
        raise argparse.ArgumentTypeError(f"{value} must be at least {least}, and below 2**63")
    return value
