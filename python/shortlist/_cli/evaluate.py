"""`shortlist evaluate`: says from a log whether a model would beat the policy that was logged."""

import argparse
import json
import os
import textwrap

from .._evaluate._run import judge_all
from .._evaluate._settings import Settings
from .._evaluate._words import CAPTION, Comparison
from .._files import replacing
from .._logs import LogOptions, add_log_flags, messages_for
from .._report._extra import require_matplotlib
from .._textio import counted
from ._console import note, say, table, warn
from ._outputs import check_outputs
from ._parser import Subparsers, add_command, number, numbers

_EXAMPLES = """
shortlist evaluate tuesday.jsonl --model monday.model
shortlist evaluate tuesday.jsonl --model a.model --model b.model --html verdict.html
shortlist evaluate impressions.csv --model new.model --propensity pscore --json

The log must have explored, and hold propensities. A Ledger's does if it served
with select(x, epsilon=0.05, propensities=True). Train the models on another log.
"""
_COLUMNS = 88


def add_parser(subparsers: Subparsers) -> None:
    summary = "estimate from a log whether a model would beat the policy that was logged"
    parser = add_command(subparsers, "evaluate", summary, _EXAMPLES)
    parser.usage = "%(prog)s LOG --model MODEL [--model OTHER ...] [options]"
    parser.several.add("--examination")
    add = parser.add_argument
    add("--model", required=True, action="append", help="a saved learner; repeat it for several")
    add(
        "--explore",
        choices=["none", "optimistic", "sample"],
        default="none",
        help="how the models would explore (default: none)",
    )
    add(
        "--epsilon",
        type=number,
        default=0.0,
        metavar="CHANCE",
        help="how often they would show a uniform slate (default: 0)",
    )
    add(
        "--examination",
        type=numbers,
        metavar="CHANCES",
        help="the chance of a look at each position, as in 1,0.7,0.5",
    )
    add("--learn", action="store_true", help="let a copy learn each request after being scored")
    add(
        "--confidence",
        type=number,
        default=0.95,
        metavar="LEVEL",
        help="of the intervals (default: 0.95)",
    )
    add("--json", action="store_true", help="print one JSON object in place of the tables")
    add("--html", metavar="FILE", help="write the tables and the intervals, drawn, as one page")
    add_log_flags(parser)


def run(args: argparse.Namespace) -> int:
    settings = Settings.checked(
        args.explore, args.epsilon, args.examination, args.learn, args.confidence
    )
    options, messages = LogOptions.of_flags(args), messages_for(args.log)
    check_outputs({"--html": args.html}, [args.log, args.items, *args.model])
    if args.html is not None:
        require_matplotlib()
    models = {path: path for path in args.model}
    results = judge_all(models, args.log, options, settings, messages)

    warnings = list(dict.fromkeys(messages.warnings))
    comparison = Comparison(os.path.basename(args.log), results, warnings)
    if args.html is not None:
        from .._evaluate._page import page

        content = page(comparison)
        with replacing(args.html) as file:
            file.write(content.encode())
    for line in messages.notes:
        note(line)
    for line in warnings:
        warn(line)
    if args.json:
        figures = {name: result.to_dict() for name, result in results.items()}
        print(json.dumps(figures if len(args.model) > 1 else figures[args.model[0]], indent=2))
    else:
        _print_tables(comparison)
    return 0


def _print_tables(comparison: Comparison) -> None:
    say(f"{comparison.title}: {counted(comparison.first.requests, 'request')}", bold=True)
    say()
    table(comparison.verdicts(), left=(0, 5))
    say()
    table(comparison.grounds())
    say()
    for sentence in comparison.sentences():
        say(sentence)
    say()
    for line in textwrap.wrap(CAPTION, _COLUMNS):
        say(line)
