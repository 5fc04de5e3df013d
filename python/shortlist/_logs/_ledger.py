"""The events of a ledger's log."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, suppress
from functools import cache
from itertools import islice
from typing import Any, TypeAlias

from .._errors import DataFileError
from .._learner import Learner
from .._log import FEATURE_KINDS, features_from_json, logged_options
from .._textio import Messages, TextFile, counted
from .._types import Id, Row
from ._entries import FORMAT, Entry, entries
from ._events import Change, Event, Request, Start
from ._items import ItemRows, Items
from ._layout import KIND_OF, Layout, layouts, layouts_of, read_addition
from ._logged_rows import Convert, as_logged, converter, plainly
from ._restarts import Checksum, Restarts

Reopen: TypeAlias = Callable[[], AbstractContextManager[TextFile]]

_CATALOGUE = {"start": "labels", "add_labels": "ids", "remove_labels": "ids", "set_labels": "ids"}
"""The member that names labels, in each kind of line that sets the catalogue."""
_ADDITIONS = ("add_features", "add_categories")


class LedgerLog:
    def __init__(
        self, reopen: Reopen, items: Items | None, messages: Messages, *, every_line: bool
    ) -> None:
        self._reopen, self._items, self._messages = reopen, items, messages
        self.every_line = every_line
        with reopen() as text:
            self._restarts = Restarts(text)
        self.length = self._restarts.lines

    def events(
        self,
        model: Learner | None = None,
        *,
        plain: bool = False,
        checksum: Checksum = lambda: None,
    ) -> Iterator[Event]:
        """Without a `checksum`, a change between a save and a crash is taken to have been saved."""
        messages, lost = self._messages, 0
        reader = _Reader(model, self._items, cache(self._last_layouts), plain=plain)
        with self._reopen() as text:
            # A running ledger may have added lines since the first pass.
            for line, entry in entries(enumerate(islice(text.lines(), self.length), 1), messages):
                if not self.every_line and self._restarts.lose(line, entry, checksum):
                    lost += entry["type"] != "start"
                    continue
                try:
                    event = reader.read(line, entry)
                except FAULTS as error:
                    raise fault(error, line, messages) from None
                yield event
        if lost:
            messages.warn(
                f"left out {counted(lost, 'line')} that the ledger lost when it restarted from an "
                "earlier state; if several ledgers wrote this log, give --every-line"
            )
        reader.report()

    def labels(self) -> set[Id]:
        """Those that the ledger's catalogue held at any time."""
        changes = (it for it in self._entries_with('_labels"') if it["type"] in _CATALOGUE)
        return {id for entry in changes for id in entry[_CATALOGUE[entry["type"]]]}

    def _last_layouts(self) -> dict[str, Layout]:
        """The features that the log ends with, as far as it says."""
        found = layouts([None] * len(FEATURE_KINDS), ())
        with suppress(*FAULTS):
            for entry in self._entries_with('"add_'):
                if entry["type"] == "start":
                    first = (features_from_json(entry.get(kind)) for kind in FEATURE_KINDS)
                    found = layouts(first, map(read_addition, entry.get("additions") or ()))
                elif entry["type"] in _ADDITIONS:
                    addition = read_addition(entry)
                    found[KIND_OF[addition["of"]]].add(addition)
        return found

    def _entries_with(self, word: str) -> Iterator[Entry]:
        """Start lines, and any with this word. Decisions are not worth parsing."""
        with self._reopen() as text:
            for line, content in enumerate(islice(text.lines(), self.length), 1):
                if word in content or FORMAT in content:
                    # `events` reports the faults.
                    with suppress(DataFileError):
                        yield from (entry for _, entry in entries([(line, content)], Messages("")))


FAULTS = (ValueError, TypeError, LookupError, OverflowError)
"""What a line with a wrong member can raise."""


def fault(error: Exception, line: int | None, messages: Messages) -> Exception:
    if isinstance(error, DataFileError):
        return error
    return messages.error(f"it lacks {error}" if isinstance(error, KeyError) else str(error), line)


class _Reader:
    """Makes an event of each line, with rows for the model if there is one."""

    def __init__(
        self,
        model: Learner | None,
        items: Items | None,
        last_layouts: Callable[[], dict[str, Layout]],
        *,
        plain: bool,
    ) -> None:
        self._model, self._items, self._plain = model, items, plain
        self._last_layouts = last_layouts
        self._item_rows: ItemRows | None = None
        self._logged: dict[str, Layout] | None = None
        # With no start line, the log's features can only be taken for the model's.
        self._convert: dict[str, Convert | None] = {
            kind: as_logged if model is None or getattr(model, kind) is not None else None
            for kind in FEATURE_KINDS
        }
        self._is_stale = False
        """Whether the log's features, and so perhaps the model's, changed on the line before."""

    def read(self, line: int, entry: Entry) -> Event:
        kind = entry["type"]
        if kind == "start":
            return self._start(line, entry)
        if self._is_stale:
            self._match_features()
            self._is_stale = False
        if kind == "decision":
            return self._request(line, entry)
        if kind in _ADDITIONS:
            addition = self._add(entry)
            if self._items is not None and addition["of"] == "label":
                # The items' features stand in for the log's, so there is nothing to add.
                addition = {"of": "label", "spec": []}
            return Change(line, entry["round"], kind, [], None, addition)
        ids = entry["ids"] if "label" in kind else []
        rows = None if kind == "remove_labels" else self._label_rows(ids, entry, "rows")
        return Change(line, entry["round"], kind, ids, rows, entry)

    def report(self) -> None:
        if self._item_rows is not None:
            self._item_rows.report()

    def _start(self, line: int, entry: Entry) -> Start:
        logged = {kind: features_from_json(entry.get(kind)) for kind in FEATURE_KINDS}
        logged["features"] = features_from_json(entry["features"])
        self._logged = layouts(logged.values(), ())
        additions = [self._add(each) for each in entry.get("additions") or ()]
        self._match_features()
        self._is_stale = True
        options = logged_options(entry) | {"rule": entry["rule"]}
        label_rows = self._label_rows(entry["labels"], entry, "label_rows")
        if self._item_rows is not None:
            logged["label_features"] = self._item_rows.features
            additions = [each for each in additions if each["of"] != "label"]
            options["sharing"] = None
            # A label that comes later may have no item.
            if options.get("scaling") == "auto":
                options["missing"] = "mean"
        return Start(
            line,
            entry["labels"],
            options=options,
            label_rows=label_rows,
            round=entry["round"],
            checksum=entry["checksum"],
            decay_frees_cells=entry.get("decay_frees_cells") is True,
            additions=additions,
            **logged,
        )

    def _add(self, members: Entry) -> dict[str, Any]:
        addition = read_addition(members)
        if self._logged is None:
            if self._model is None:
                return addition
            self._logged = layouts_of(self._model)
        layout, self._is_stale = self._logged[KIND_OF[addition["of"]]], True
        layout.add(addition)
        return addition | {"width": layout.width}

    def _match_features(self) -> None:
        assert self._logged is not None
        wanted = self._logged if self._model is None else layouts_of(self._model)
        for kind, logged in self._logged.items():
            self._convert[kind] = self._converter(kind, logged, wanted[kind])

    def _converter(self, kind: str, logged: Layout, wanted: Layout) -> Convert | None:
        if wanted.is_absent or (kind == "label_features" and logged.is_absent):
            return None
        if self._plain and kind == "features":
            return plainly(logged)
        what = kind.replace("_", " ")
        with suppress(ValueError):
            return converter(logged, wanted, what)
        # The model has rows of its own for the labels that it knows.
        if kind == "label_features":
            return None
        return converter(logged, wanted, what, self._last_layouts()[kind])

    def _label_rows(self, ids: list[Id], entry: Entry, member: str) -> list[Row] | None:
        if not ids and member == "rows":
            return None
        if self._items is None or (self._model is not None and self._model.label_features is None):
            return self._rows("label_features", entry.get(member), len(ids), member)
        if self._item_rows is None:
            self._item_rows = self._items.rows_for(self._model)
            self._item_rows.check_overlap(ids)
        return self._item_rows.of(ids)

    def _rows(self, kind: str, rows: Any, count: int | None, member: str) -> list[Row] | None:
        convert = self._convert[kind]
        if rows is None or convert is None:
            return None
        if not isinstance(rows, list) or count not in (None, len(rows)):
            raise ValueError(f"its {member!r} must be a list with a row for each label; correct it")
        return list(map(convert, rows))

    def _request(self, line: int, entry: Entry) -> Request:
        shown, clicked, get = entry["shown"], set(entry["clicked"]), entry.get
        if stray := clicked.difference(shown):
            raise ValueError(f"{stray.pop()!r} is clicked but not shown; correct it")
        eligible = get("eligible")
        return Request(
            line,
            (self._convert["features"] or as_logged)(entry["row"]),
            shown,
            range(len(shown)),
            _chances(entry, "rewards") or [float(id in clicked) for id in shown],
            _chances(entry, "propensities"),
            _chances(entry, "exposures"),
            self._rows("pair_features", get("pairs"), len(shown), "pairs"),
            eligible,
            get("exclude"),
            self._rows(
                "pair_features",
                get("eligible_pairs"),
                None if eligible is None else len(eligible),
                "eligible_pairs",
            ),
            get("size"),
            get("explore"),
            get("epsilon"),
            entry["removed"],
            entry["round"],
            get("time"),
            get("rounds"),
            bool(get("rules")),
            self._logged is not None
            and self._logged["pair_features"].first is None
            and not get("pairs"),
        )


def _chances(entry: Entry, member: str) -> list[float] | None:
    values = entry.get(member)
    if values is None:
        return None
    is_list = isinstance(values, list) and len(values) == len(entry["shown"])
    # Rounding can take a sum of chances just past 1.
    if not is_list or not all(
        type(each) in (int, float) and 0 <= each <= 1 + 1e-9 for each in values
    ):
        raise ValueError(
            f"its {member!r} must be a number from 0 to 1 for each label shown; correct it"
        )
    return list(map(float, values))
