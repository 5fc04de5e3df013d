"""Finds which column of a table of impressions is which."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from .._tables import Header, Named, fold
from .._textio import listed

# The likeliest first. Letter case and all but letters and digits are ignored.
USUAL_NAMES = {
    "request": "request_id request req_id req decision_id slate_id search_id query_id qid "
    "impression_id id session_id",
    "label": "label label_id item_id item product_id product article_id article content_id ad_id "
    "doc_id arm action",
    "position": "position pos rank slot",
    "click": "click clicked clicks is_click is_clicked was_clicked reward",
}


@dataclass(frozen=True)
class TableOptions:
    roles: Mapping[str, str | None]
    """The column that the user named for each key of `USUAL_NAMES`, or None."""
    features: Named | None
    ignore: Named
    categories: Named
    text: Named
    decimal: str | None


@dataclass(frozen=True)
class Columns:
    request: int
    label: int
    position: int | None
    click: int
    others: list[int]
    """The columns that may be features."""


def find_columns(header: Header, options: TableOptions) -> Columns:
    roles = {role: header.one(name) for role, name in options.roles.items() if name is not None}
    if len(set(roles.values())) < len(roles):
        raise header.error("one column is given for two roles; give each its own")
    asked = None if options.features is None else header.pick(options.features)
    ignored = set(header.pick(options.ignore, repeats=True))
    for role, names in USUAL_NAMES.items():
        taken = {*roles.values(), *(asked or ()), *ignored}
        free = {_key(name): name for at, name in enumerate(header.names) if at not in taken}
        found = [free[key] for key in map(_key, names.split()) if key in free]
        if role not in roles and found:
            roles[role] = header.one(found[0])
        elif role not in roles and role != "position":
            raise header.error(
                f"no column is named like the {role}; name it with --{role}, choosing from "
                f"{listed(header.names, 12)}"
            )
    if asked is not None and set(asked) & set(roles.values()):
        raise header.error("the request, label, position or click is among --features; take it out")
    candidates = range(len(header.names)) if asked is None else asked
    others = [at for at in candidates if at not in ignored and at not in roles.values()]
    return Columns(roles["request"], roles["label"], roles.get("position"), roles["click"], others)


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", fold(name))
