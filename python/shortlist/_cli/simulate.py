"""`shortlist simulate`: replays fully labelled rows, and reports how the learner did."""

import argparse
import logging
import math
import os
from dataclasses import replace
from typing import Any

import numpy as np

from .._files import replacing
from .._log import options_to_json
from .._logs import Items, LogOptions, item_table
from .._report._extra import require_matplotlib
from .._report._study import Study
from .._tables import Header, RowStream, read_named
from .._textio import Messages, counted
from ..datasets import Dataset, SparseMatrix, load, synthetic
from ._console import note, tell, warn
from ._learner_flags import add_learner_flags, given_options
from ._outputs import check_outputs
from ._parser import Subparsers, add_command, natural, positive
from ._results import print_json, print_table
from ._trials import SWEEPABLE, Plan, Trials

_DESCRIPTION = """\
Replay fully labelled rows, telling the learner only about the labels that it
shows. Without --size or --miss-cost, the size is the mean number of labels in a
row, rounded up.
"""

_EXAMPLES = """
shortlist simulate                        a built-in synthetic world
shortlist simulate yeast.arff --size 3    rank three labels for each row
shortlist simulate visits.csv --tags read --ignore id --save visits.model
shortlist simulate visits.csv --tags read --items topics.csv
shortlist simulate songs.csv --labels last:6 --compare --html report.html
shortlist simulate yeast.arff --exploration 0 0.35 0.7 1.4 --repeats 10
shortlist simulate yeast.arff --miss-cost 0.3 0.5 0.7 0.9 --plot costs.png
shortlist simulate yeast.arff --rule paper --alpha 0.25 --json
"""

_READING = {
    "labels": ("COLUMNS", "the 0/1 columns that are labels: a,b,c, first:6, last:6 or a Mulan XML"),
    "tags": ("COLUMN", "or the one column that lists each row's labels, as in news|sport"),
    "ignore": ("COLUMNS", "columns to drop, as in id,url"),
    "decimal": ("MARK", "the decimal mark, . or , where the numbers leave it open"),
    "encoding": ("NAME", "if the text is not UTF-8, UTF-16, UTF-32 or Windows-1252"),
}


def add_parser(subparsers: Subparsers) -> None:
    summary = "replay fully labelled rows, revealing only the labels shown"
    parser = add_command(subparsers, "simulate", summary, _EXAMPLES)
    parser.usage = "%(prog)s [FILE] [--size S | --miss-cost A] [options]"
    parser.description = _DESCRIPTION
    formats = "CSV, TSV, Parquet, JSON Lines, ARFF, LIBSVM, .npz, fastText or Vowpal Wabbit"
    parser.add_argument("file", nargs="?", metavar="FILE", help=formats)
    parser.add_argument(
        "--items", metavar="FILE", help="a table with a row of features for each label"
    )
    parser.add_argument(
        "--categories", metavar="COLUMNS", help="columns of --items to read as categories"
    )

    add = parser.add_argument_group("reading FILE").add_argument
    for name, (metavar, summary) in _READING.items():
        add(f"--{name}", metavar=metavar, help=summary)

    add = parser.add_argument_group("the run").add_argument
    add("--seed", type=natural, metavar="N", help="of the shuffle (default: 0)")
    add("--no-shuffle", action="store_true", help="keep the file's order")
    add("--repeats", type=positive, default=1, metavar="N", help="mean and spread over N shuffles")
    add("--delay", type=natural, default=0, metavar="N", help="feedback comes N rounds late")
    ways = ["optimistic", "sample", "none"]
    add("--explore", choices=ways, default=ways[0], help="how to explore (default: optimistic)")
    add("--compare", action="store_true", help="also run with no exploration, and full feedback")

    add = parser.add_argument_group("output").add_argument
    add("--json", action="store_true", help="print one JSON object in place of the table")
    add("--plot", metavar="FILE", help="draw the curves, as .png, .svg or .pdf")
    add("--html", metavar="FILE", help="write the table and the plots as one page")
    add("--save", metavar="MODEL", help="save the learner that the first shuffle trained")
    add_learner_flags(parser, several=SWEEPABLE, without=["unknown", "missing", "examination"])


def run(args: argparse.Namespace) -> int:
    plan = _plan(args)
    _check_outputs(args, plan)
    if args.items is None:
        data = _read(args, None)
    else:
        messages = Messages(args.items)
        table = item_table(messages, args.encoding)
        data = _read(args, Header(table.names, messages, None))
        plan = replace(plan, items=_items(args, table, messages, data))
    if "size" in plan.options and args.size is None:
        plan = replace(plan, options={**plan.options, "size": _usual_size(data)})
    if plan.options.get("size", 0) >= data.Y.shape[1]:
        warn(f"a slate of {plan.options['size']} holds every label, so only its order is learned")
    if args.rule == "paper" and args.alpha is None:
        note("the paper's proven width learns very slowly: try --alpha 0.25")

    trials = Trials(plan, data, keep=args.save is not None)
    series = trials.run()
    title = "A synthetic world" if args.file is None else os.path.basename(args.file)
    study = Study(title, _facts(plan, data), series)
    if not all(report.mean_size for each in study.learners for report in each.reports):
        warn("some runs showed no label at all: raise --miss-cost, or give --min-size 1")
    # Neither a closed pipe nor a full disk loses the other's part of a long run.
    try:
        if args.json:
            counts = {"labels": data.Y.shape[1], "features": data.X.shape[1]}
            options = options_to_json(trials.options)
            print_json(study, counts | {"repeats": args.repeats, "options": options})
        else:
            print_table(study)
        print(end="", flush=True)
    finally:
        if trials.learner is not None:
            trials.learner.save(args.save)
        _draw(args, study)
    return 0


def _plan(args: argparse.Namespace) -> Plan:
    """With neither a size nor a cost, the size is 1 until the data are read."""
    options = given_options(args)
    for name in options.keys() & SWEEPABLE:
        options[name] = list(dict.fromkeys(options[name]))
    if "miss_cost" not in options:
        options.setdefault("size", 1)
    if args.no_shuffle and (args.seed is not None or args.repeats > 1):
        raise ValueError(
            "--seed and --repeats choose shuffles, so they cannot go with --no-shuffle"
        )
    if args.explore == "none" and "exploration" in options:
        raise ValueError("--exploration has no effect beside --explore none")
    first = args.seed or 0
    if first + args.repeats >= 2**63:
        raise ValueError("--seed and --repeats must add up to less than 2**63")
    shuffles = [None] if args.no_shuffle else range(first, first + args.repeats)
    plan = Plan(options, shuffles, args.delay, args.explore, args.compare)
    plan.check()
    return plan


def _check_outputs(args: argparse.Namespace, plan: Plan) -> None:
    if args.save is not None and any(len(plan.values(name)) > 1 for name in SWEEPABLE):
        raise ValueError("--save keeps one learner: give --miss-cost and --exploration one value")
    outputs = {"--save": args.save, "--plot": args.plot, "--html": args.html}
    check_outputs(
        outputs, [args.file, args.items, args.labels if os.path.isfile(args.labels or "") else None]
    )
    if args.plot is not None or args.html is not None:
        # Matplotlib logs about its caches, which is not the user's concern here.
        logging.getLogger("matplotlib").setLevel(logging.ERROR)
        require_matplotlib()
    if args.plot is not None:
        from .._report._figure import format_of

        format_of(args.plot)


def _read(args: argparse.Namespace, of_items: Header | None) -> Dataset:
    reading = {name: value for name in _READING if (value := getattr(args, name)) is not None}
    if args.categories is not None and args.items is None:
        raise ValueError("--categories names columns of --items, but none is given")
    if args.ignore is not None and of_items is not None:
        named = read_named("ignore", args.ignore)
        optional = frozenset(filter(of_items.matches, named.names))
        reading["ignore"] = replace(named, optional=optional)
    if args.file is None:
        if reading:
            raise ValueError(f"--{next(iter(reading))} says how to read a FILE, but none is given")
        return synthetic(50_000, 100, 20, intercept_mean=-5)
    data = load(args.file, **reading)
    for line in filter(None, data.notes):
        note(line)
    return data


def _items(
    args: argparse.Namespace, table: RowStream, messages: Messages, data: Dataset
) -> dict[str, Any]:
    labels = list(data.label_names)
    flags = ("ignore", "categories", "decimal", "encoding")
    options = LogOptions.of({name: getattr(args, name) for name in flags})
    items = Items(table, messages, options, labels)
    Header(items.names, messages, None).pick(options.categories)
    met = len(np.unique(data.X.indices)) if isinstance(data.X, SparseMatrix) else data.X.shape[1]
    rows = items.rows_for(None, met)
    rows.check_overlap(labels)
    arguments = {"label_features": rows.features, "label_rows": rows.of(labels)}
    rows.report()
    tell(messages)
    return arguments | ({"missing": "mean"} if rows.has_gaps else {})


def _usual_size(data: Dataset) -> int:
    values = data.Y.data if isinstance(data.Y, SparseMatrix) else data.Y
    return max(math.ceil(np.count_nonzero(values) / max(data.Y.shape[0], 1)), 1)


def _facts(plan: Plan, data: Dataset) -> list[str]:
    (rows, features), labels = data.X.shape, data.Y.shape[1]
    shape = f"{counted(rows, 'row')}, {counted(features, 'feature')}, {counted(labels, 'label')}"
    if plan.items:
        shape += " with features"
    options = dict(plan.options)
    rule = "The paper's rule" if options.pop("rule", None) == "paper" else "The default rule"
    options |= {"delay": plan.delay} if plan.delay else {}
    options |= {"explore": plan.explore} if plan.explore != "optimistic" else {}
    given = ", ".join(
        f"{name} {'/'.join(f'{each:g}' for each in value) if name in SWEEPABLE else value}"
        for name, value in options.items()
    )
    return [shape, f"{rule} with {given}"]


def _draw(args: argparse.Namespace, study: Study) -> None:
    if args.plot is not None:
        from .._report._figure import draw, save

        save(draw(study), args.plot)
    if args.html is not None:
        from .._report._page import page

        text = page(study)
        with replacing(args.html) as file:
            file.write(text.encode())
