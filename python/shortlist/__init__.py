"""Pick the few labels to show for each request, and learn from clicks on those alone."""

from collections.abc import Sequence as _Sequence
from importlib import import_module as _import_module
from typing import TYPE_CHECKING as _TYPE_CHECKING

from ._core import Slate, Slates, __version__
from ._errors import DataFileError, ModelFileError
from ._evaluate import Estimate, Evaluation, evaluate
from ._explanation import Explanation
from ._features import Hashed, Text
from ._learner import Learner
from ._ledger import Ledger
from ._report import Report
from ._simulate import simulate

_Sequence.register(Slate)
_Sequence.register(Slates)

__all__ = [
    "DataFileError",
    "Estimate",
    "Evaluation",
    "Explanation",
    "Hashed",
    "Learner",
    "Ledger",
    "ModelFileError",
    "Report",
    "Slate",
    "Slates",
    "Text",
    "__version__",
    "evaluate",
    "simulate",
    "train",
]

# These are imported when first used, so that a server does not pay for them.
_LAZY = ("datasets", "theory")

if _TYPE_CHECKING:
    from . import datasets as datasets
    from . import distributed as distributed
    from . import theory as theory
    from ._train import train
else:

    def __getattr__(name: str) -> object:
        # `dir` leaves this one out, so that tools that walk a module do not import Ray.
        if name in _LAZY or name == "distributed":
            return _import_module(f".{name}", __name__)
        if name == "train":
            return _import_module("._train", __name__).train
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *_LAZY, *__all__})
