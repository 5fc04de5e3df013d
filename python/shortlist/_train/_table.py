"""Trains on a table with one row for each impression."""

from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

from .._learner import Learner
from .._progress import Bar
from .._tables import Decimal, Header, Rows
from .._textio import TextFile, quote
from ._columns import TableOptions, find_columns
from ._encoding import Encoding
from ._impressions import Impressions
from ._requests import gathered
from ._survey import Survey, batches
from ._trainer import Build, Trainer

_Item = TypeVar("_Item")


def train_on_table(
    text: TextFile, options: TableOptions, model: Learner | None, build: Build
) -> Trainer:
    messages = text.messages
    rows = Rows(text, [name for name in options.roles.values() if name], may_be_cut=True)
    header = Header(rows.names, messages, rows.layout.first_line)
    columns = find_columns(header, options)
    roles = {role: getattr(columns, role) for role in options.roles}
    found = [f"{role} {quote(rows.names[at])}" for role, at in roles.items() if at is not None]
    messages.note(", ".join(found) + (", in the file's order" if columns.position is None else ""))
    forced = {
        columns.others.index(at): kind
        for kind, named in [("categories", options.categories), ("text", options.text)]
        for at in header.pick(named)
        if at in columns.others
    }

    impressions = Impressions(columns, messages)
    with gathered(_counting(impressions.read(rows), None, " rows")) as requests:
        if not impressions.rows:
            raise messages.error("it has no row with a request and a label; check the export")
        survey = Survey(
            _counting(requests, None, " requests"), [rows.names[at] for at in columns.others]
        )
        encoding = Encoding(
            survey,
            None if model is None else model.features,
            forced,
            Decimal(options.decimal, semicolons=rows.layout.delimiter == ";"),
            messages,
            asked=options.features is not None,
        )
        if model is None:
            usual: dict[str, Any] = {"size": max(survey.sizes, key=lambda s: (survey.sizes[s], s))}
            gaps = {"missing": "mean"} if encoding.has_gaps() else {}
            model = build([], encoding.features, usual | gaps)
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


def _counting(items: Iterable[_Item], total: int | None, unit: str) -> Iterator[_Item]:
    with Bar(total, unit) as bar:
        for done, item in enumerate(items, 1):
            yield item
            if done % 256 == 0:
                bar(done)
