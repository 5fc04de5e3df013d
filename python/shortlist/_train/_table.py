"""Trains on a table with one row for each impression, or for each packed slate."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import islice
from typing import TypeVar

from .._learner import Learner
from .._progress import Bar
from .._tables import Decimal, Header, Kind, RowStream
from .._textio import Messages, listed, quote
from ._columns import Columns, TableOptions, find_columns, with_known_names
from ._encoding import Encoding
from ._grouping import grouped
from ._impressions import Impressions
from ._requests import gathered
from ._survey import Survey, batches
from ._trainer import Build, Trainer

_Item = TypeVar("_Item")
_CELLS_AHEAD = 20_000


def train_on_table(
    table: RowStream, options: TableOptions, model: Learner | None, build: Build, messages: Messages
) -> Trainer:
    rest = iter(table.rows)
    first = list(islice(rest, max(100, _CELLS_AHEAD // len(table.names))))
    names, options = with_known_names(table, first, options)
    header = Header(names, messages, table.header_line)
    features = None if model is None else model.features
    needed = features if isinstance(features, list | dict) else ()
    columns = find_columns(header, first, options, needed)

    with ExitStack() as stack:
        columns, rows = stack.enter_context(grouped(columns, names, first, rest, messages))
        _describe(columns, names, messages)
        forced = {
            columns.others.index(at): kind
            for kind, named in [(Kind.CATEGORY, options.categories), (Kind.TEXT, options.text)]
            for at in header.pick(named)
            if at in columns.others
        }
        impressions = Impressions(columns, messages)
        requests = stack.enter_context(gathered(_counting(impressions.read(rows), None, " rows")))
        if not impressions.rows:
            raise messages.error("it has no row with a request and a label; check the export")
        survey = Survey(
            _counting(requests, None, " requests"), [names[at] for at in columns.others]
        )
        # JSON and Parquet write numbers in one way only.
        likely = "." if table.delimiter is None else None
        encoding = Encoding(
            survey,
            features,
            forced,
            Decimal(options.decimal, likely, semicolons=table.delimiter == ";"),
            messages,
            asked=options.features is not None,
            by_row=columns.request is None,
        )
        if model is None:
            size = max(survey.sizes, key=lambda each: (survey.sizes[each], each))
            if columns.request is None and not columns.is_packed:
                size = min(impressions.positions, len(impressions.labels))
            gaps = {"missing": "mean"} if encoding.has_gaps() else {}
            model = build([], encoding.features, {"size": size, **gaps})
        trainer = Trainer(model)
        ids = impressions.ids(next(iter(trainer.labels), None))
        trainer.add_labels(sorted(ids.values()))
        examined = len(model.options.get("examination") or ())
        stream = _counting(requests, survey.sizes.total(), " decisions")
        for batch in batches(stream, len(columns.others)):
            for request, x in zip(batch, encoding.rows(batch), strict=True):
                shown, rewards = impressions.slate(request, ids, examined)
                try:
                    if shown:
                        trainer.learn(x, shown, rewards)
                except ValueError as error:
                    raise messages.error(str(error), request.line) from None
    impressions.report()
    encoding.report()
    return trainer


def _describe(columns: Columns, names: list[str], messages: Messages) -> None:
    roles = {role: getattr(columns, role) for role in ("request", "label", "position", "click")}
    found = [f"{role} {quote(names[at])}" for role, at in roles.items() if at is not None]
    if columns.is_packed:
        found[-1] = f"slates with their clicks {quote(names[columns.label])}"
    elif columns.request is None:
        found.insert(0, "each row is a decision of one label")
    if columns.position is None and (columns.is_packed or columns.request is not None):
        found.append("in the file's order")
    messages.note(", ".join(found))
    if columns.propensities:
        messages.note(f"left out {listed([names[at] for at in columns.propensities])} (propensity)")


def _counting(items: Iterable[_Item], total: int | None, unit: str) -> Iterator[_Item]:
    with Bar(total, unit) as bar:
        for done, item in enumerate(items, 1):
            yield item
            if done % 256 == 0:
                bar(done)
