"""`shortlist train`: teaches a learner from a ledger's log, or from a table of impressions."""

import argparse
import json
from typing import Any

from .._learner import Learner
from .._logs import LogOptions, add_log_flags, messages_for
from .._textio import counted
from .._train import Training, run_training
from ._console import say, table, tell
from ._learner_flags import add_learner_flags, build_learner, flag_of, given_options
from ._outputs import check_outputs
from ._parser import Subparsers, add_command

_EXAMPLES = """
shortlist train clicks.jsonl --output new.model
shortlist train today.jsonl --model yesterday.model --output today.model
shortlist train impressions.csv.gz --output new.model --examination 1,0.7,0.5
shortlist train impressions.parquet --output new.model --items films.csv
shortlist train export.csv --output new.model --request visit --label sku --click bought

A new learner has the options in a ledger's log or, for a table, its commonest
slate size. The learner's flags override these.
"""


def add_parser(subparsers: Subparsers) -> None:
    summary = "learn from a Ledger's log, or from a table with one row for each impression"
    parser = add_command(subparsers, "train", summary, _EXAMPLES)
    parser.usage = "%(prog)s LOG --output MODEL [--model START] [options]"
    add = parser.add_argument
    add("--output", required=True, metavar="MODEL", help="where to save the learner")
    add("--model", metavar="START", help="go on from this model, which --output may replace")
    add("--json", action="store_true", help="print one JSON object in place of the table")
    add_log_flags(parser)
    add_learner_flags(parser)


def run(args: argparse.Namespace) -> int:
    given = given_options(args)
    if given and args.model is not None:
        raise ValueError(f"{flag_of(next(iter(given)))} cannot go with --model, which has its own")
    check_outputs({"--output": args.output}, [args.log, args.items])
    model = None if args.model is None else Learner.load(args.model)
    options, messages = LogOptions.of_flags(args), messages_for(args.log)
    trainer = run_training(args.log, options, model, given, build_learner, messages)
    result = Training._of(trainer, messages.notes)
    result.learner.save(args.output)
    tell(messages)
    if args.json:
        print(json.dumps(result.to_dict() | {"output": args.output}))
    else:
        _print_table(result.to_dict(), args.output)
    return 0


def _print_table(whole: dict[str, Any], output: str) -> None:
    def row(name: str, figures: dict[str, Any]) -> list[str]:
        if not (shown := figures["shown"]):
            return [name, "0", "-", "-", "-"]
        rates = [figures["clicks"] / shown, figures["log_loss"], figures["constant_log_loss"]]
        return [name, f"{shown:,}", *(f"{each:.4f}" for each in rates)]

    rows, done = [["decisions", "shown", "click rate", "log-loss", "a constant's"]], 0
    for figures in whole["stretches"]:
        rows.append(row(f"{done + 1:,} to {done + figures['decisions']:,}", figures))
        done += figures["decisions"]
    table([*rows, row(f"all {done:,}", whole)])
    say(f"saved {output}: {counted(whole['labels'], 'label')}, {counted(whole['rounds'], 'round')}")
