"""Estimates from a log what another policy would have earned."""

from ._call import evaluate
from ._figures import Estimate
from ._result import Evaluation

__all__ = ["Estimate", "Evaluation", "evaluate"]
