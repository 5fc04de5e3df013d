"""The catalogue and the examination as they stood when each request was served.

A change is logged at once, but a decision only when it settles. So changes wait here until a
request comes that was served after them.
"""

import math
from collections import deque
from collections.abc import Iterator
from typing import Any

from .._logs import Change, Request, Start
from .._types import Id


class Timeline:
    def __init__(self) -> None:
        self.labels: dict[Id, None] | None = None
        """In label order. None until the log has said."""
        self.examination: Any = None
        self.skips_unknown = False
        """Whether a request's eligible ids could hold some that the catalogue lacked."""
        self._waiting: deque[Start | Change] = deque()

    def add(self, event: Start | Change) -> None:
        self._waiting.append(event)

    def advance(self, request: Request) -> Iterator[Start | Change]:
        """Makes the changes that came before the request, and gives each."""
        while self._waiting and self._came_before(self._waiting[0], request):
            event = self._waiting.popleft()
            self._apply(event)
            yield event

    def _came_before(self, event: Start | Change, request: Request) -> bool:
        if isinstance(event, Start) or request.time is None:
            return True
        time = event.members.get("time")
        if not isinstance(time, int | float):
            return True
        # Clocks can be coarse, or on different machines, but what was shown was in the catalogue.
        if self.labels is not None:
            absent = {id for id in request.shown if id not in self.labels}
            if absent and any(_adds(each, absent) for each in self._waiting):
                return True
        if time == request.time and _removes(event, request.shown):
            return False
        rounds = math.inf if request.rounds is None else request.rounds
        return (time, event.round) <= (request.time, rounds)

    def _apply(self, event: Start | Change) -> None:
        if isinstance(event, Start):
            self.labels = dict.fromkeys(event.labels)
            self._set({"examination": None} | event.options)
        elif event.kind == "set_labels":
            self.labels = dict.fromkeys(event.ids)
        elif event.kind == "set_options":
            self._set(event.members["options"])
        elif self.labels is not None and event.kind == "add_labels":
            self.labels.update(dict.fromkeys(event.ids))
        elif self.labels is not None and event.kind == "remove_labels":
            for id in event.ids:
                self.labels.pop(id, None)

    def _set(self, options: dict[str, Any]) -> None:
        self.examination = options.get("examination", self.examination)
        if "unknown" in options:
            self.skips_unknown = options["unknown"] == "skip"


def _adds(event: Start | Change, ids: set[Id]) -> bool:
    if isinstance(event, Start):
        return not ids.isdisjoint(event.labels)
    return event.kind in ("add_labels", "set_labels") and not ids.isdisjoint(event.ids)


def _removes(change: Change, ids: list[Id]) -> bool:
    if change.kind == "set_labels":
        return not set(ids).issubset(change.ids)
    return change.kind == "remove_labels" and not set(ids).isdisjoint(change.ids)
