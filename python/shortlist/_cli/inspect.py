"""`shortlist inspect`: what a saved model is, and what it has learned."""

import argparse
import contextlib
import heapq
import json
import os
from typing import Any

import numpy as np

from .._errors import ModelFileError
from .._features import Hashed
from .._learner import Learner
from .._ledger import Ledger
from .._log import options_to_json
from .._report._study import shortened
from .._textio import counted, listed, quote
from ._console import say, table
from ._parser import Subparsers, add_command, positive

_EXAMPLES = """
shortlist inspect visits.model                 options, size, and labels by shows
shortlist inspect visits.model --top 20 --weights 5
shortlist inspect visits.model --label sport   one label, wherever it ranks
shortlist inspect visits.model --json
"""


def add_parser(subparsers: Subparsers) -> None:
    summary = "show a saved model's options, size, labels and strongest weights"
    add = add_command(subparsers, "inspect", summary, _EXAMPLES).add_argument
    add("model", metavar="MODEL", help="a file from --save, train, Learner.save or Ledger.save")
    add("--top", type=positive, default=5, metavar="N", help="labels from each end (default: 5)")
    add("--label", action="append", metavar="ID", help="show this label instead; may be repeated")
    add("--weights", type=positive, default=3, metavar="N", help="for each label (default: 3)")
    add("--json", action="store_true", help="print one JSON object")


def run(args: argparse.Namespace) -> int:
    learner = _load(args.model)
    labels, shows, clicks, features = (
        learner.labels,
        learner.shows,
        learner.clicks,
        learner.features,
    )
    is_named = _kind(features) == "named"

    def entry(position: int) -> dict[str, Any]:
        return {
            "label": labels[position],
            "shows": int(shows[position]),
            "clicks": float(clicks[position]),
            "weights": _strongest(learner, labels[position], args.weights) if is_named else None,
        }

    if args.label:
        groups = {"chosen": [_position(label, labels) for label in args.label]}
    else:
        order = np.argsort(-shows, kind="stable")
        least = order[max(args.top, len(order) - args.top) :]
        groups = {"most_shown": order[: args.top].tolist(), "least_shown": least.tolist()}
    entries = {group: [entry(at) for at in positions] for group, positions in groups.items()}
    facts = {
        "rule": learner.rule,
        "rounds": learner.rounds,
        "labels": len(labels),
        "never_shown": int((shows == 0).sum()),
        "features": _count(features),
        "feature_kind": _kind(features),
        "label_features": _described(learner.label_features),
        "pair_features": _described(learner.pair_features),
        "shows": int(shows.sum()),
        "clicks": float(clicks.sum()),
        "nbytes": learner.nbytes,
        "file_bytes": os.path.getsize(args.model),
        "options": learner.options,
    }
    if args.json:
        print(json.dumps(facts | entries | {"options": options_to_json(learner.options)}, indent=2))
    else:
        _print_facts(args.model, facts)
        _print_labels(entries)
    return 0


def _load(path: str) -> Learner:
    try:
        return Learner.load(path)
    except ModelFileError:
        # A pipe has been read already, and opening it again would wait for ever.
        if os.path.isfile(path):
            with contextlib.suppress(ModelFileError):
                return Ledger.load(path).learner
        raise


def _count(features: Any) -> int:
    if isinstance(features, Hashed):
        return features.buckets
    return features if isinstance(features, int) else len(features)


def _kind(features: Any) -> str:
    if isinstance(features, Hashed):
        return "hashed"
    return "numbered" if isinstance(features, int) else "named"


def _described(features: Any) -> dict[str, Any] | None:
    if features is None:
        return None
    names = list(features) if _kind(features) == "named" else None
    return {"count": _count(features), "kind": _kind(features), "names": names}


def _strongest(learner: Learner, label: Any, most: int) -> list[Any]:
    _intercept, *weights = learner.weights(label).items()
    strongest = heapq.nlargest(most, weights, key=lambda pair: abs(pair[1]))
    return [{"feature": name, "weight": weight} for name, weight in strongest if weight]


def _position(label: str, labels: list[Any]) -> int:
    try:
        return labels.index(int(label) if labels and isinstance(labels[0], int) else label)
    except ValueError:
        raise ValueError(f"--label {quote(label)} is not one of the model's labels") from None


def _print_facts(path: str, facts: dict[str, Any]) -> None:
    options = [
        f"{name} {'(a table)' if name == 'position_costs' and isinstance(value, list) else value}"
        for name, value in facts["options"].items()
        if value is not None
    ]
    rate = f", a rate of {facts['clicks'] / facts['shows']:.3f}" if facts["shows"] else ""
    disk = f", {_bytes(facts['file_bytes'])} on disk" if facts["file_bytes"] else ""
    lines = {
        "rule": facts["rule"],
        "rounds": f"{facts['rounds']:,}",
        "labels": f"{facts['labels']:,}, of which {facts['never_shown']:,} were never shown",
        "features": f"{facts['features']:,}, {facts['feature_kind']}",
        **{
            kind: f"{each['count']:,}, {each['kind']}"
            + (f": {listed(each['names'])}" if each["names"] else "")
            for kind, name in [("of labels", "label_features"), ("of pairs", "pair_features")]
            if (each := facts[name]) is not None
        },
        "clicks": f"{_amount(facts['clicks'])} in {counted(facts['shows'], 'show')}{rate}",
        "size": f"{_bytes(facts['nbytes'])} in memory{disk}",
    }
    say(path, bold=True)
    for name, line in lines.items():
        say(f"{name:<10}{line}")
    for at in range(0, len(options), 3):
        some = ", ".join(shortened(each, 60) for each in options[at : at + 3])
        say(f"{'' if at else 'options':<10}{some}")


def _print_labels(groups: dict[str, list[dict[str, Any]]]) -> None:
    weighted = any(entry["weights"] for entries in groups.values() for entry in entries)
    headings = ["shows", "clicks", "rate", "strongest weights" if weighted else ""]
    for group, entries in groups.items():
        if entries:
            say()
            rows = [row for entry in entries for row in _rows(entry)]
            table([[group.replace("_", " "), *headings], *rows], left=(0, 4))
    if weighted:
        say()
        say("Weights apply to scaled features. A positive one makes a click likelier.")


def _rows(entry: dict[str, Any]) -> list[list[str]]:
    """A label's row, and one more for each weight after the first."""
    shows, clicks = entry["shows"], entry["clicks"]
    rate = f"{clicks / shows:.3f}" if shows else "-"
    first, *others = [
        f"{each['weight']:+.2f} {shortened(each['feature'], 40)}" for each in entry["weights"] or []
    ] or [""]
    counts = [shortened(entry["label"], 32), f"{shows:,}", _amount(clicks), rate]
    return [[*counts, first], *(["", "", "", "", weight] for weight in others)]


def _amount(clicks: float) -> str:
    """Rewards need not be whole."""
    return f"{clicks:,.1f}".removesuffix(".0")


def _bytes(count: float) -> str:
    for unit in ("B", "kB", "MB"):
        if count < 999.5:
            return f"{count:.3g} {unit}"
        count /= 1000
    return f"{count:,.1f} GB"
