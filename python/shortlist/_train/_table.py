"""Trains on a table of impressions."""

from .._features import recorded_names
from .._learner import Learner
from .._logs import Log, Request, Start, fault
from .._progress import Bar
from .._textio import Messages
from ._trainer import Build, Trainer


def train_on_table(log: Log, model: Learner | None, build: Build, messages: Messages) -> Trainer:
    events = log.events(model)
    start = next(events)
    assert isinstance(start, Start)
    if model is not None and recorded_names(start.features) != recorded_names(model.features):
        model = Learner._owning(model._with_hashed(start.features))
    trainer = Trainer(build(start) if model is None else model)
    event: Request | Start = start
    try:
        if model is not None:
            trainer.set_label_rows(start.labels, start.label_rows)
            trainer.add_labels(start.labels, start.label_rows)
        with Bar(log.length, " decisions") as bar:
            for done, request in enumerate(events, 1):
                assert isinstance(request, Request)
                trainer.learn(event := request)
                if done % 256 == 0:
                    bar(done)
    except ValueError as error:
        raise fault(error, event.line, messages) from None
    return trainer
