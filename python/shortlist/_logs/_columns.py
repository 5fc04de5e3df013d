"""Finds which column of a table of impressions is which."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from .._tables import Header, Named, Row, RowStream, fold, is_date, is_packed_slate, is_structure
from .._textio import listed, quote
from ._options import USUAL_NAMES, LogOptions

# The layout of Microsoft's MIND, which has no header.
_MIND = ["impression_id", "user_id", "time", "history", "impressions"]
_PROPENSITY = re.compile(
    r"(?:inverse|inv|log|logged|logging|action|item|position|slate|policy|behaviou?r|estimated)*"
    r"(?:propensit|pscore).*|(?:action|logging|logged|selection)prob(?:ability)?"
)
_VAGUE = ("prob", "probability")
_DERIVED = re.compile(r"inv|log(?!g)|.*(?:weight|log$|inverse)")


@dataclass(frozen=True)
class Columns:
    request: int | None
    """None where each row is a request."""
    label: int
    position: int | None
    click: int | None
    """None where the label's column packs whole slates with their clicks."""
    propensity: int | None
    propensities: list[int]
    """All that are named like one, of which none is a feature."""
    pairs: list[int]
    others: list[int]
    """The columns that may be features."""
    candidates: list[int]
    """Those named like a request, the likeliest first, unless the user chose one."""

    @property
    def is_packed(self) -> bool:
        return self.click is None


def with_known_names(
    table: RowStream, first: list[Row], options: LogOptions
) -> tuple[list[str], LogOptions]:
    """The columns' names. MIND's are supplied, and its history is a list of words."""
    is_mind = (
        not (table.has_header or options.roles["click"])
        and len(table.names) == len(_MIND)
        and bool(first)
    )
    if not (is_mind and is_date(first[0][1][2]) and any(" " in row[4].strip() for _, row in first)):
        return table.names, options
    if "history" not in map(fold, options.categories.names):
        options = replace(options, text=Named((*options.text.names, "history")))
    return _MIND, options


def find_columns(
    header: Header,
    first: list[Row],
    options: LogOptions,
    needed: Collection[str],
    needed_pairs: Collection[str],
) -> Columns:
    """`first` are the first rows. `needed` and `needed_pairs` are the features of some models."""
    roles = {role: header.one(name) for role, name in options.roles.items() if name is not None}
    if len(set(roles.values())) < len(roles):
        raise header.error("one column is given for two roles; give each its own")
    asked = None if options.features is None else header.pick(options.features)
    ignored = set(header.pick(options.ignore, repeats=True))
    kept = {at for name in needed for at in header.matches(name)}
    stems = [name if header.matches(name) else name.rpartition(".")[0] for name in needed_pairs]
    pairs = [*header.pick(options.pairs), *(at for stem in stems for at in header.matches(stem))]
    pairs = list(dict.fromkeys(pairs))
    candidates: list[int] = []
    for role, names in USUAL_NAMES.items():
        taken = {*roles.values(), *(asked or ()), *ignored}
        taken |= {*kept, *pairs} if role == "propensity" else set()
        free = {name_key(name): name for at, name in enumerate(header.names) if at not in taken}
        found = [free[key] for key in map(name_key, names.split()) if key in free]
        if role not in roles and found:
            roles[role] = header.one(found[0])
            if role == "request":
                candidates = [header.matches(name)[0] for name in found]

    if "click" not in roles:
        free_columns = [at for at in range(len(header.names)) if at not in ignored]
        chosen = [roles["label"]] if options.roles["label"] else free_columns
        packed = [at for at in chosen if _packs_slates([cells[at] for _, cells in first])]
        if not packed:
            raise header.error(
                _lacking([r for r in ("label", "click") if r not in roles], header, first)
            )
        if options.roles["position"]:
            raise header.error("--position does not apply to packed slates; leave it out")
        roles["label"], candidates = packed[-1], []
        roles.pop("position", None)
    elif "label" not in roles:
        raise header.error(_lacking(["label"], header, first))

    propensities = [
        at
        for at, name in enumerate(header.names)
        if at == roles.get("propensity")
        or (_PROPENSITY.fullmatch(name_key(name)) and at not in {*kept, *pairs, *roles.values()})
    ]
    if asked is not None and set(asked) & set(propensities):
        name = header.names[min(set(asked) & set(propensities))]
        raise header.error(
            f"{quote(name)} is a propensity, which is not known when a slate is chosen; take it "
            "out of --features"
        )
    named = [header.names[at] for at in header.pick(options.pairs)]
    if not options.roles["propensity"]:
        for name in filter(lambda name: _PROPENSITY.fullmatch(name_key(name)), named):
            raise header.error(
                f"{quote(name)} is a propensity, which is not known when a slate is chosen; take "
                "it out of --pairs, or name the true one with --propensity"
            )
    if asked is not None and set(asked) & set(roles.values()):
        raise header.error("the request, label, position or click is among --features; take it out")
    if clash := set(pairs) & {*roles.values(), *(asked or ())}:
        raise header.error(
            f"{quote(header.names[min(clash)])} is a pair feature and has another use too; give "
            "it one"
        )
    if pairs and "click" not in roles:
        raise header.error("packed slates have no pair features; write a row for each label shown")
    plain = [
        at
        for at in propensities
        if at not in ignored and not _DERIVED.match(name_key(header.names[at]))
    ]
    # A bare probability may be a ranker's score.
    plain.sort(key=lambda at: name_key(header.names[at]) in _VAGUE)
    propensity = roles.get("propensity")
    is_vague = propensity is None or name_key(header.names[propensity]) in _VAGUE
    if plain and is_vague and not options.roles["propensity"]:
        propensity = plain[0]
    taken = {*ignored, *roles.values(), *propensities, *pairs}
    others = [
        at for at in (range(len(header.names)) if asked is None else asked) if at not in taken
    ]
    # The ids of packed slates start again in each of MIND's files, and a row is whole without one.
    request = roles.get("request") if "click" in roles or options.roles["request"] else None
    return Columns(
        request,
        roles["label"],
        roles.get("position"),
        roles.get("click"),
        propensity,
        propensities,
        pairs,
        others,
        candidates,
    )


def is_row_id(name: str) -> bool:
    """Whether this name for a request is as often that of a row."""
    return name_key(name) in ("id", "impressionid")


def _packs_slates(cells: Sequence[str]) -> bool:
    """A slate of one, such as `N2-1`, could be any code."""
    single = sum(cell.strip().endswith(("-0", "-1")) for cell in cells)
    return any(map(is_packed_slate, cells)) and 2 * single > len(cells)


def _lacking(roles: list[str], header: Header, first: list[Row]) -> str:
    if header.names == _MIND:
        return "its slates have no clicks, as in N2-1 N3-0; give a file that has them"
    has_lists = any(is_structure(cell) for _, cells in first[:1] for cell in cells)
    flags = " and ".join(f"--{role}" for role in roles)
    return (
        f"no column is named like the {' or the '.join(roles)}; name "
        f"{'it' if len(roles) == 1 else 'them'} with {flags}, from {listed(header.names, 12)}"
        + (", after writing a row for each label if they are in a list" if has_lists else "")
    )


def name_key(name: str) -> str:
    return re.sub(r"[\W_]", "", fold(name))
