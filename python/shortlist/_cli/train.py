"""`shortlist train`: teaches a learner from a ledger's log, or from a table of impressions."""

import argparse
import json
from collections.abc import Mapping
from functools import partial
from typing import Any

from .._learner import Learner
from .._logs import LedgerLog, LogOptions, Start, add_log_flags, messages_for, open_log
from .._textio import Messages, counted
from .._train._replay import Replay
from .._train._table import train_on_table
from .._train._trainer import Tally, Trainer
from ._console import note, say, table, warn
from ._learner_flags import add_learner_flags, build_learner, flag_of, given_options
from ._outputs import check_outputs
from ._parser import Subparsers, add_command

_EXAMPLES = """
shortlist train clicks.jsonl --output new.model
shortlist train today.jsonl --model yesterday.model --output today.model
shortlist train impressions.csv.gz --output new.model --examination 1,0.7,0.5
shortlist train export.csv --output new.model --request visit --label sku --click bought

A new learner has the options in a ledger's log or, for a table, its commonest
slate size. The learner's flags override these.
"""

_LENGTH = ("size", "miss_cost", "min_size", "max_size", "position_costs")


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
    check_outputs({"--output": args.output}, [path for path in (args.log, args.items) if path])
    model = None if args.model is None else Learner.load(args.model)
    messages = messages_for(args.log)
    trainer = _train(args, model, messages)
    trainer.learner.save(args.output)
    for line in messages.notes:
        note(line)
    for line in dict.fromkeys(messages.warnings):
        warn(line)
    (_print_json if args.json else _print_table)(trainer, args.output)
    return 0


def _train(args: argparse.Namespace, model: Learner | None, messages: Messages) -> Trainer:
    build, options = partial(_build, given_options(args)), LogOptions.of_flags(args)
    with open_log(args.log, options, messages, [] if model is None else [model]) as log:
        if isinstance(log, LedgerLog):
            return Replay(model, build, messages).run(log)
        return train_on_table(log, model, build, messages)


def _build(given: Mapping[str, Any], start: Start) -> Learner:
    """A learner with the options that the user gave, and those of the log that go with them."""
    kept = {name: value for name, value in start.options.items() if value is not None}
    rule = kept.get("rule", "default")
    if given.get("rule", rule) != rule:
        kept = {name: value for name, value in kept.items() if name in (*_LENGTH, "unknown")}
    if "size" in given or ("miss_cost" in given and "size" in kept):
        kept = {name: value for name, value in kept.items() if name not in _LENGTH}
    return build_learner(start.labels, start.features, {**kept, **given, **start.inputs()})


def _print_json(trainer: Trainer, output: str) -> None:
    state = {"labels": len(trainer.labels), "rounds": trainer.learner.rounds, "output": output}
    stretches = {"stretches": [each.figures() for each in trainer.stretches]}
    print(json.dumps(sum(trainer.stretches, Tally()).figures() | state | stretches))


def _print_table(trainer: Trainer, output: str) -> None:
    def row(name: str, tally: Tally) -> list[str]:
        rates = [tally.clicks, tally.loss]
        figures = [f"{each / tally.shown:.4f}" if tally.shown else "-" for each in rates]
        return [name, f"{tally.shown:,}", *figures]

    rows, done = [["decisions", "shown", "click rate", "log-loss"]], 0
    for tally in trainer.stretches:
        rows.append(row(f"{done + 1:,} to {done + tally.decisions:,}", tally))
        done += tally.decisions
    table([*rows, row(f"all {done:,}", sum(trainer.stretches, Tally()))])
    labels, rounds = counted(len(trainer.labels), "label"), counted(trainer.learner.rounds, "round")
    say(f"saved {output}: {labels}, {rounds}")
