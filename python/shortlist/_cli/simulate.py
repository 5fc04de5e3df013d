"""`shortlist simulate`."""

import argparse

from .._simulate import simulate
from ..datasets import load, synthetic
from ._console import say
from ._learner_flags import add_learner_flags, build_learner, given_options
from ._parser import Subparsers, add_command


def add_parser(subparsers: Subparsers) -> None:
    parser = add_command(subparsers, "simulate", "replay labelled rows", "shortlist simulate")
    parser.add_argument("file", nargs="?", metavar="FILE")
    add_learner_flags(parser)


def run(args: argparse.Namespace) -> int:
    data = synthetic(20_000, 50, 16) if args.file is None else load(args.file)
    options = given_options(args) or {"size": 3}
    learner = build_learner(data.label_names, data.X.shape[1], options)
    say(repr(simulate(learner, data.X, data.Y, shuffle=0, probabilities=data.probabilities)))
    return 0
