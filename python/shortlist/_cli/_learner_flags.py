"""The learner's options as flags."""

import argparse
import re
from collections.abc import Collection, Mapping
from typing import Any

from .._learner import Learner
from .._types import Features, Some
from ._parser import Parser, chances_or_fit, natural, number, numbers, positive


def _flag(summary: str, metavar: str | None = None, **more: Any) -> dict[str, Any]:
    return {"help": summary, "metavar": metavar, **more}


def _switch(summary: str) -> dict[str, Any]:
    return {"help": summary, "action": argparse.BooleanOptionalAction}


_SHARED = {
    "size": _flag("show the top S labels", "S", type=positive),
    "miss_cost": _flag(
        "choose each slate's length: a label left out costs A, and a wrong one 1 - A",
        "A",
        type=number,
    ),
    "min_size": _flag("with --miss-cost, the shortest slate", "N", type=natural),
    "max_size": _flag("with --miss-cost, the longest slate", "N", type=positive),
    "position_costs": _flag(
        "with --miss-cost, whether a wrong label costs less further down",
        choices=["constant", "linear"],
    ),
    "rule": _flag("how to learn (default: default)", choices=["default", "paper"]),
    "scaling": _flag(
        "how to scale rows (default: auto, or unit for the paper's rule)",
        choices=["auto", "unit", "none"],
    ),
    "covariance": _flag("diagonal is smaller and faster", choices=["auto", "full", "diagonal"]),
    "unknown": _flag("what to do with a label that the model lacks", choices=["error", "skip"]),
}
_BY_RULE = {
    "default": {
        "exploration": _flag("how much to favour untried labels; 0 for none", "E", type=number),
        "prior_variance": _flag("how large weights may be, at first", "V", type=number),
        "base_rate": _flag("a new label's click rate; it turns sharing off", "P", type=number),
        "sharing": _switch("whether labels share a model"),
        "growth": _flag("how fast a neglected label's width grows", "G", type=number),
        "sampling": _flag(
            "where --explore sample draws a score", choices=["centred", "optimistic"]
        ),
        "rescale": _switch("whether a column may be scaled anew after the warm-up"),
        "missing": _flag("what to do with a missing feature", choices=["error", "mean"]),
        "examination": _flag(
            "the chance that each position is looked at, as in 1,0.7,0.5; or fit, to estimate "
            "that from a log with propensities",
            "P,P",
            type=chances_or_fit,
        ),
    },
    "paper": {
        "link": _flag("(default: logistic)", choices=["logistic", "square", "exponential"]),
        "radius": _flag("the bound on true margins, or inf (default: 1)", "R", type=number),
        "curvature": _flag("with --radius inf, what divides a step; try 0.1", "C", type=number),
        "norm_bound": _flag("a bound on the length of true weights", "U", type=number),
        "delta": _flag("the chance that the proven width fails (default: 0.05)", "D", type=number),
        "alpha": _flag("a practical width in its place; try 0.25", "ALPHA", type=number),
        "project": _flag("which labels to project (default: all)", choices=["all", "shown"]),
    },
}
_GROUPS = {
    "the learner": _SHARED,
    "the default rule": _BY_RULE["default"],
    "with --rule paper": _BY_RULE["paper"],
}
_NAMES = [name for flags in _GROUPS.values() for name in flags]


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


def add_learner_flags(
    parser: Parser, *, several: Collection[str] = (), without: Collection[str] = ()
) -> None:
    """Adds a flag for each option. Those in `several` take a list of numbers."""
    for title, flags in _GROUPS.items():
        group = parser.add_argument_group(title)
        for name, flag in flags.items():
            if name in several:
                summary = f"{flag['help']}. Several values are compared"
                flag = flag | {"help": summary, "type": numbers, "action": "extend"}
                flag["metavar"] += " ..."
                parser.several.add(flag_of(name))
            if name not in without:
                group.add_argument(flag_of(name), **flag)


def given_options(args: argparse.Namespace) -> dict[str, Any]:
    """The options that the user gave, `rule` among them, by their names in Python."""
    return {name: value for name in _NAMES if (value := getattr(args, name, None)) is not None}


def build_learner(
    labels: int | Some[Any], features: Features, options: Mapping[str, Any]
) -> Learner:
    """A learner with such options. The paper's rule scales rows to unit length by default."""
    keywords = dict(options)
    rule = keywords.pop("rule", "default")
    for name, flag in [("label_features", "--items"), ("pair_features", "--pairs")]:
        if name in keywords and (rule == "paper" or keywords.get("sharing") is False):
            rival = "--rule paper" if rule == "paper" else "--no-sharing"
            raise ValueError(f"{rival} has each label learn alone, so it cannot go with {flag}")
    for other, flags in _BY_RULE.items():
        for name in flags:
            if other != rule and name in keywords:
                raise ValueError(f"{flag_of(name)} goes with --rule {other}, not --rule {rule}")
    try:
        if rule == "paper":
            return Learner.paper(labels, features, **{"scaling": "unit", **keywords})
        return Learner(labels, features, **keywords)
    except ValueError as error:
        # Most names with no underscore are plain words, except as a message's subject.
        names = "|".join(name if "_" in name or name == "size" else f"^{name}" for name in _NAMES)
        spelt = re.sub(rf"(?<![\w'\"])({names})(?![\w=])", lambda m: flag_of(m[1]), str(error))
        raise ValueError(spelt) from None
