"""Teaches a learner from a ledger's log or from a table of impressions."""

from ._api import Training, train
from ._run import run_training

__all__ = ["Training", "run_training", "train"]
