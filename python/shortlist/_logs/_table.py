"""The events of a table with one row for each impression, or for each packed slate."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, TypeVar

from .._learner import Learner
from .._progress import Bar
from .._tables import Decimal, Header, RowStream
from .._textio import Messages, listed, quote
from .._types import Id
from ._columns import Columns, find_columns, with_known_names
from ._encoding import Encoding, forced_kinds
from ._events import Event, Request, Start
from ._grouping import grouped
from ._ids import ids_of
from ._impressions import Impressions
from ._items import Items
from ._layout import added_names
from ._of_labels import LabelColumns
from ._options import LogOptions
from ._requests import Impression, Rows, gathered
from ._spool import Spool
from ._survey import Survey

_Item = TypeVar("_Item")
_CELLS_AHEAD = 20_000
_CELLS_AT_ONCE = 50_000
# Text never holds a NUL once decoded.
_CELL = "\0"


class TableLog:
    """Reads the whole table into an empty `spool`."""

    def __init__(
        self,
        spool: Spool,
        table: RowStream,
        options: LogOptions,
        items: Items | None,
        models: Sequence[Learner],
        messages: Messages,
        *,
        propensities: bool,
        judging: bool,
    ) -> None:
        rest = iter(table.rows)
        first = list(islice(rest, max(100, _CELLS_AHEAD // len(table.names))))
        names, options = with_known_names(table, first, options)
        header = Header(names, messages, table.header_line)
        needed = (_names(models, kind) for kind in ("features", "pair_features"))
        columns = find_columns(header, first, options, *needed)
        self._options, self._items, self._messages, self._header = options, items, messages, header
        # JSON and Parquet write numbers in one way only.
        likely = "." if table.delimiter is None else None
        self._decimal = Decimal(options.decimal, likely, semicolons=table.delimiter == ";")
        self._spool, self._is_text, self._judging = spool, table.delimiter is not None, judging

        with grouped(columns, names, first, rest, messages) as (columns, rows):
            _describe(columns, names, messages, propensities=propensities)
            self._columns = columns
            self._has_strings = table.is_frame and columns.label in table.strings
            self._survey = Survey([names[at] for at in columns.others])
            self._pair_survey = Survey([names[at] for at in columns.pairs])
            self._sizes: Counter[int] = Counter()
            self._impressions = Impressions(columns, messages, propensities=propensities)
            parts = _counting(self._impressions.read(rows), " rows")
            if columns.request is None:
                self._keep(part for _, part in parts)
            else:
                with gathered(parts) as requests:
                    self._keep(_counting(requests, " requests"))
        samples = (*self._survey.samples, *self._pair_survey.samples)
        for sample, at in zip(samples, (*columns.others, *columns.pairs), strict=True):
            sample.has_strings = at in table.strings
        if not self._impressions.rows:
            raise messages.error("it has no row with a request and a label; check the export")
        self.length = 1 + self._sizes.total()

    def events(self, model: Learner | None = None, *, plain: bool = False) -> Iterator[Event]:
        columns, impressions = self._columns, self._impressions.for_another_pass()
        encoding = self._encoding(self._survey, columns.others, model, "features")
        pairs = None
        if bool(columns.pairs) if model is None else model.pair_features is not None:
            pairs = self._encoding(self._pair_survey, columns.pairs, model, "pair_features")
        start, ids = self._start(model, encoding, pairs)
        yield start
        has_some = has_all = False
        for lines, packed, shown in self._spool:
            rows = encoding.rows(lines, _Unpacked(packed))
            slates = [impressions.slate(each, ids) for each in shown]
            pair_rows = None if pairs is None else _pair_rows(pairs, slates)
            for line, row, slate in zip(lines, rows, slates, strict=True):
                if not slate:
                    continue
                positions, labels, rewards, chances, _, _ = zip(*slate, strict=True)
                has_some, has_all = has_some or any(chances), has_all or all(chances)
                yield Request(
                    line,
                    row,
                    [ids[label] for label in labels],
                    positions,
                    list(rewards),
                    None if None in chances else list(chances),
                    None,
                    None if pair_rows is None else list(islice(pair_rows, len(slate))),
                )
        if self._judging and has_some and not has_all:
            raise self._messages.error(
                "no request has a propensity in each of its rows; log one for every label shown, "
                "or take out the positions that have none"
            )
        impressions.report()
        encoding.report()
        if pairs is not None:
            pairs.report()

    def _keep(self, requests: Iterable[Rows]) -> None:
        stream, survey = iter(requests), self._survey
        of_labels = LabelColumns(len(survey.samples))
        while batch := list(islice(stream, max(32, _CELLS_AT_ONCE // (len(survey.samples) + 20)))):
            lines, shown, cells, varying = zip(*batch, strict=True)
            self._sizes.update(
                len(each) if len(each) < 2 else len({one[1] for one in each}) for each in shown
            )
            for at in chain.from_iterable(varying):
                survey.samples[at].varying += 1
            for each, row in zip(shown, cells, strict=True) if self._judging else ():
                if len(each) == 1:
                    of_labels.add(each[0][1], row)
            by_column = list(zip(*cells, strict=True))
            survey.add(lines, by_column)
            if self._columns.pairs:
                self._pair_survey.add(*_pair_cells(shown))
            self._spool.add((lines, list(map(_CELL.join, by_column)), shown))
        survey.slates = self._sizes.total() - self._sizes[1]
        for at in of_labels.found():
            survey.samples[at].follows_label = True

    def _encoding(
        self, survey: Survey, places: list[int], model: Learner | None, kind: str
    ) -> Encoding:
        features = None if model is None else getattr(model, kind)
        return Encoding(
            survey,
            # A policy that needs no columns can be judged on any table.
            [] if self._judging and features == 0 else features,
            forced_kinds(self._header, places, self._options),
            self._decimal,
            self._messages,
            kind=kind,
            asked=kind != "features" or self._options.features is not None,
            by_row=self._columns.request is None,
            added=added_names(model, kind),
            is_text=self._is_text,
        )

    def _start(
        self, model: Learner | None, encoding: Encoding, pairs: Encoding | None
    ) -> tuple[Start, dict[str, Id]]:
        labels, columns = self._impressions.labels, self._columns
        items = self._items if model is None or model.label_features is not None else None
        known = next(iter(() if model is None else model.labels), "" if self._has_strings else None)
        ids = ids_of([*labels, *(() if items is None else items.labels)], known, self._messages)
        size = max(self._sizes, key=lambda each: (self._sizes[each], each))
        positions = self._impressions.positions
        places = {at - positions.first: place for at, place in positions.places().items()}
        has_slates = columns.request is not None or columns.is_packed
        if not has_slates:
            size = min(max(places.values(), default=positions.last) + 1, len(labels))
        start = Start(None, sorted(set(ids.values())), encoding.features, {"size": size})
        start.has_slates, start.of_labels = has_slates, encoding.of_labels()
        if any(at != place for at, place in places.items()):
            start.places = places
        has_gaps = encoding.has_gaps()
        if pairs is not None:
            start.pair_features, has_gaps = pairs.features, has_gaps or pairs.has_gaps()
        if items is not None:
            rows = items.rows_for(model, encoding.columns_met(self._sizes.total()))
            rows.check_overlap([ids[label] for label in labels if label in ids])
            start.label_features, start.label_rows = rows.features, rows.of(start.labels)
            has_gaps = has_gaps or rows.has_gaps
            rows.report()
        if has_gaps:
            start.options["missing"] = "mean"
        return start, ids


class _Unpacked:
    """Columns of cells, each split only when it is asked for."""

    def __init__(self, packed: list[str]) -> None:
        self._packed = packed

    def __getitem__(self, at: int) -> list[str]:
        return self._packed[at].split(_CELL)


def _pair_cells(slates: Iterable[list[Impression]]) -> tuple[list[int], list[list[str]]]:
    shown = list(chain.from_iterable(slates))
    columns = zip(*(each[5] or () for each in shown), strict=True)
    return [each[4] for each in shown], list(map(list, columns))


def _pair_rows(encoding: Encoding, slates: list[list[Impression]]) -> Iterator[Any]:
    lines, columns = _pair_cells(slates)
    return iter(encoding.rows(lines, columns) if lines else ())


def _names(models: Sequence[Learner], kind: str) -> list[str]:
    features = (getattr(model, kind) for model in models)
    return [name for each in features if isinstance(each, list | dict) for name in each]


def _describe(
    columns: Columns, names: list[str], messages: Messages, *, propensities: bool
) -> None:
    roles = {role: getattr(columns, role) for role in ("request", "label", "position", "click")}
    found = [f"{role} {quote(names[at])}" for role, at in roles.items() if at is not None]
    if columns.is_packed:
        found[-1] = f"slates with their clicks {quote(names[columns.label])}"
    elif columns.request is None:
        found.insert(0, "each row is a decision of one label")
    if columns.position is None and (columns.is_packed or columns.request is not None):
        found.append("in the file's order")
    if (used := columns.propensity if propensities else None) is not None:
        found.append(f"propensity {quote(names[used])}")
    messages.note(", ".join(found))
    if unused := [names[at] for at in columns.propensities if at != used]:
        messages.note(f"left out {listed(unused)} (propensity)")


def _counting(items: Iterable[_Item], unit: str) -> Iterator[_Item]:
    with Bar(None, unit) as bar:
        for done, item in enumerate(items, 1):
            yield item
            if done % 256 == 0:
                bar(done)
