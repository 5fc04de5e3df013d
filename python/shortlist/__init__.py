"""Pick the few labels to show for each request, and learn from clicks on those alone."""

from collections.abc import Sequence as _Sequence

from ._core import Slate, Slates, __version__
from ._errors import DataFileError, ModelFileError
from ._hashed import Hashed
from ._learner import Learner

_Sequence.register(Slate)
_Sequence.register(Slates)

__all__ = [
    "DataFileError",
    "Hashed",
    "Learner",
    "ModelFileError",
    "Slate",
    "Slates",
    "__version__",
]
