"""Reads a ledger's log, or a table of impressions from a file or a data frame, as events.

    options = LogOptions.of(keywords)        # or, after add_log_flags: LogOptions.of_flags(args)
    messages = messages_for(source)          # gathers notes and warnings, and makes errors
    with open_log(source, options, messages, [model], judging=True) as log:
        follower = Follower(model)
        for event in log.events(model):
            match event:
                case Start():
                    follower.add_labels(event.labels, event.label_rows)
                case Change():
                    follower.change(event)
                case Request():
                    model.select(event.row, eligible=event.eligible, exclude=event.exclude)
                    follower.learn(event)

`events(model)` gives every row in a form that this model takes, or says why it cannot. With None,
the rows are for the learner that the last `Start` describes, which its `build` makes. `events` may
be called any number of times, and the streams may be read side by side: they have the same events
in the same order, and differ only in their rows and in the type of a table's labels.

A table gives one `Start` and then requests. A ledger's log has a `Start` wherever the ledger opened
it, unless that line was cut off. Memory is bounded, apart from the labels and `items`.
"""

from ._events import Change, Event, Request, Start
from ._follower import Follower
from ._items import Items, item_table
from ._layout import layouts, layouts_of
from ._ledger import FAULTS, LedgerLog, fault
from ._logged_rows import brief
from ._open import Log, open_log
from ._options import LogOptions, add_log_flags
from ._source import messages_for

__all__ = [
    "FAULTS",
    "Change",
    "Event",
    "Follower",
    "Items",
    "LedgerLog",
    "Log",
    "LogOptions",
    "Request",
    "Start",
    "add_log_flags",
    "brief",
    "fault",
    "item_table",
    "layouts",
    "layouts_of",
    "messages_for",
    "open_log",
]
