"""What a saved learner lacks of the features that a program now declares."""

import warnings
from dataclasses import dataclass, field
from typing import Any

from ._core import LearnerBase
from ._features import Text
from ._types import Of

_KINDS: dict[Of, str] = {"row": "features", "label": "label_features", "pair": "pair_features"}


@dataclass
class Additions:
    """The arguments of `add_features` and `add_categories`, for one kind of feature."""

    features: Any = None
    categories: dict[str, list[Any]] = field(default_factory=dict)


def additions(saved: LearnerBase, declared: LearnerBase) -> dict[Of, Additions]:
    """A `ValueError` if they differ in more than can be added."""
    found = {}
    for of, kind in _KINDS.items():
        old, new = getattr(saved, kind), getattr(declared, kind)
        try:
            if not old:
                found[of] = Additions(new)
            elif isinstance(old, list | dict) and isinstance(new, list | dict):
                found[of] = _named(old, new)
            elif isinstance(old, int) and isinstance(new, int) and new > old:
                found[of] = Additions(new - old)
            elif old != new:
                raise ValueError(f"they were {_brief(old)} and are now {_brief(new)}")
        except ValueError as error:
            raise ValueError(
                f"the saved learner's {kind} cannot become those given: {error}. Only columns and "
                "categories can be added: undo the change, or start a new ledger"
            ) from None
    return found


def _named(old: Any, new: Any) -> Additions:
    before, after, categories = _schema(old), _schema(new), {}
    for name, kind in before.items():
        if name not in after:
            raise ValueError(f"{name!r} is gone")
        if isinstance(kind, list) and isinstance(after[name], list):
            known, listed = set(kind), set(after[name])
            if gone := [each for each in kind if each not in listed]:
                raise ValueError(f"{name!r} has lost the categories {_brief(gone)}")
            if added := [each for each in after[name] if each not in known]:
                categories[name] = added
        elif kind != after[name]:
            raise ValueError(f"{name!r} was {_kind(kind)} and is now {_kind(after[name])}")
    columns = {name: kind for name, kind in after.items() if name not in before}
    if (order := [*before, *columns]) != list(after):
        # A row with no names would be misread, and a list of names is made for such rows.
        if isinstance(new, list):
            raise ValueError(f"new names go last, so their order must be {_brief(order)}")
        warnings.warn(
            f"the columns keep their saved order, and new ones go last: {_brief(order)}. Declare "
            "them so, or give rows by name",
            stacklevel=4,
        )
    return Additions(list(columns) if isinstance(new, list) else columns, categories)


def _schema(features: Any) -> dict[str, Any]:
    return features if isinstance(features, dict) else dict.fromkeys(features, float)


def _kind(kind: Any) -> str:
    return repr(kind) if isinstance(kind, Text) else "a number" if kind is float else "categories"


def _brief(value: object) -> str:
    text = repr(value).replace(repr(float), "float")
    return text if len(text) <= 200 else f"{text[:200]}..."
