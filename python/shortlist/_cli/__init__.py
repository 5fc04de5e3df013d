"""The command line. Each command is a module with `add_parser(subparsers)` and `run(args)`.

`run` returns the exit status. A `ValueError`, `OSError`, `MemoryError` or `ImportError` that it
raises becomes one line on standard error and the status 2, and each warning becomes one line.
"""

import argparse
import contextlib
import io
import os
import sys
import warnings
from collections.abc import Sequence

from .._core import __version__
from . import evaluate, inspect, simulate, train
from ._console import note, warn
from ._parser import Parser, Subparsers, add_examples

_COMMANDS = [
    simulate,
    train,
    evaluate,
    inspect,
]

_EXAMPLES = """
shortlist simulate                             watch it learn in a synthetic world
shortlist simulate yeast.arff --size 3         try it on fully labelled data
shortlist train clicks.jsonl --output m.model  learn from a click log
shortlist evaluate new.jsonl --model m.model   would it beat what was logged?
shortlist inspect m.model                      see what a model holds
"""

# As a shell reports the death of a process by SIGINT and by SIGPIPE.
_INTERRUPTED, _PIPE_CLOSED = 130, 141


def main(argv: Sequence[str] | None = None) -> int:
    """Runs a command, and returns its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("default", UserWarning)
            warnings.showwarning = lambda message, *place, **more: warn(str(message))
            status = _run(argv)
        print(end="", flush=True)
    except KeyboardInterrupt:
        note("shortlist: interrupted")
        return _INTERRUPTED
    except BrokenPipeError:
        _drop_unwritten_output()
        return _PIPE_CLOSED
    except (ValueError, OSError, MemoryError, ImportError) as error:
        note(f"shortlist: error: {_describe(error)}")
        _drop_unwritten_output()
        return 2
    return status


def _run(argv: Sequence[str] | None) -> int:
    parser = Parser(
        prog="shortlist",
        description="Pick the few labels to show for each request, and learn from their clicks.",
    )
    add_examples(parser, _EXAMPLES)
    parser.add_argument("--version", action="version", version=f"shortlist {__version__}")
    subparsers: Subparsers = parser.add_subparsers(dest="command", metavar="COMMAND")
    runs = {}
    for command in _COMMANDS:
        command.add_parser(subparsers)
        runs[command.__name__.rpartition(".")[2]] = command.run
    try:
        args: argparse.Namespace = parser.parse_args(argv)
    except SystemExit:  # After --help or --version: a mistake is a ValueError.
        return 0
    if args.command is None:
        parser.print_help()
        return 0
    return int(runs[args.command](args))


def _describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    if isinstance(error, MemoryError):
        return f"out of memory: {error}".removesuffix(": ")
    return str(error)


def _drop_unwritten_output() -> None:
    """Python flushes once more as it exits, and would print a traceback if that failed too."""
    try:
        print(end="", flush=True)
    except OSError:
        with contextlib.suppress(OSError), open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), sys.stdout.fileno())
