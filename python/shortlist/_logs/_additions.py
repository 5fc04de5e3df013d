"""Gives a learner the columns that a ledger's learner gained."""

from collections.abc import Mapping
from typing import Any

from .._features import Hashed
from .._learner import Learner
from ._layout import KIND_OF, as_schema


def add_columns(learner: Learner, addition: Mapping[str, Any]) -> None:
    """Passes over those that it has, and categories of a feature that it does without.

    Unnamed ones are told by the `width` that the ledger's features then had.
    """
    of, spec = addition["of"], addition.get("spec")
    own = getattr(learner, KIND_OF[of])
    known = as_schema(own)
    if isinstance(own, Hashed):
        return
    if spec is None:
        if isinstance(listed := known.get(addition["name"]), list):
            have = set(listed)
            if values := [value for value in addition["values"] if value not in have]:
                learner.add_categories(addition["name"], values, of=of)
    elif isinstance(spec, int):
        if not known and (own or 0) < addition["width"]:
            learner.add_features(addition["width"] - (own or 0), of=of)
    elif new := {name: kind for name, kind in as_schema(spec).items() if name not in known}:
        learner.add_features(list(new) if isinstance(spec, list) else new, of=of)
