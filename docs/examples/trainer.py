"""The one trainer: it learns from the queue, and publishes the model. `cluster.py` starts it.

Its place in the queue is saved in one file with all that it has learned, and the queue is trimmed
only up to that place. So it may be killed at any time, and no event is lost or learned twice.
"""

import json
import logging
import os
import signal
import threading
import time
from collections.abc import Iterator

from prometheus_client import REGISTRY, Counter, Gauge, start_http_server
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from redis import Redis
from service import FOLDER, SAVE_EVERY, SAVED, open_ledger

MODEL, STREAM, BATCH = FOLDER / "live.model", "events", 100

READ_UP_TO = Gauge("shortlist_read_timestamp_seconds", "All earlier events have been read")
SAVED_AT = Gauge("shortlist_published_timestamp_seconds", "When the model was last published")
REFUSED = Counter("shortlist_refused_events", "Events that the ledger could not take")

ledger, queue = open_ledger(), Redis.from_url(os.environ["REDIS_URL"], decode_responses=True)


class LedgerCollector(Collector):
    def collect(self) -> Iterator[Metric]:
        for name, value in ledger.stats().items():
            is_size = name in ("pending", "held_clicks", "remembered")
            family = GaugeMetricFamily if is_size else CounterMetricFamily
            yield family(f"shortlist_{name}", "See Ledger.stats", value)
        for name, value in ledger.metrics().items():
            family = GaugeMetricFamily(f"shortlist_recent_{name}", "See Ledger.metrics")
            if isinstance(value, list | dict):
                label = "position" if isinstance(value, list) else "feature"
                for key, each in enumerate(value) if isinstance(value, list) else value.items():
                    family.add_sample(family.name, {label: str(key)}, each)
            elif value is not None:
                family.add_metric([], value)
            yield family


def read(offset: str) -> str:
    """Takes the next events, settles the windows that they close, and gives the new offset.

    Time is Redis's, with which it begins each event's id. That never runs back along the queue,
    whatever the workers' clocks say, and it is the same when an event is read again or late.
    """
    seconds, microseconds = queue.time()
    found = queue.xread({STREAM: offset}, count=BATCH, block=100)
    events = found[0][1] if found else []
    for offset, event in events:
        at = int(offset.partition("-")[0]) / 1000
        try:
            [(kind, arguments)] = event.items()
            {"record": ledger.record, "click": ledger.click}[kind](**json.loads(arguments), at=at)
        except (ValueError, TypeError, KeyError):
            REFUSED.inc()
            logging.exception("the event %s is passed over", offset)
    # With nothing left to read, all that came before the read has been seen.
    now = at if events else (1000 * seconds + microseconds // 1000) / 1000
    ledger.settle(now)
    READ_UP_TO.set(now)
    return offset


def publish(offset: str) -> None:
    ledger.save(SAVED, {"offset": offset})
    ledger.learner.save(MODEL)
    queue.xtrim(STREAM, minid=offset, approximate=False)
    SAVED_AT.set_to_current_time()


if __name__ == "__main__":
    REGISTRY.register(LedgerCollector())
    start_http_server(
        int(os.environ.get("TRAINER_PORT", "8001")), os.environ.get("HOST", "127.0.0.1")
    )
    offset = (ledger.metadata or {"offset": "0-0"})["offset"]
    stop = threading.Event()
    for each in signal.SIGINT, signal.SIGTERM:
        signal.signal(each, lambda *_: stop.set())
    while not stop.is_set():
        publish(offset)
        publish_at = time.monotonic() + SAVE_EVERY
        while time.monotonic() < publish_at and not stop.is_set():
            offset = read(offset)
    # What is left in the queue would be out of reach of `service.py`.
    give_up_at, before = time.monotonic() + 5, None
    while offset != before and time.monotonic() < give_up_at:
        before, offset = offset, read(offset)
    publish(offset)
