"""A worker: it selects with the last model that was published, and queues what it did.

It holds nothing that is not in the queue, so it may be killed at any time. `cluster.py` starts it.
"""

import asyncio
import json
import logging
import os
import time
import uuid
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from fastapi import FastAPI, HTTPException, Response
from fastapi.exceptions import RequestValidationError
from prometheus_client import CollectorRegistry, Gauge, Histogram, generate_latest, multiprocess
from redis import RedisError
from redis.asyncio import BlockingConnectionPool, Redis
from service import FOLDER, Click, Visitor, refuse

from shortlist import Learner, ModelFileError

MODEL, STREAM = FOLDER / "live.model", "events"
RELOAD_EVERY = float(os.environ.get("RELOAD_SECONDS", "1"))
# A few slates are drawn at random, so that the log can judge any other policy. The propensities of
# a sample take time for every label: with thousands of labels, explore as "optimistic".
POLICY = {"explore": "sample", "epsilon": 0.05}

SECONDS = Histogram("shortlist_request_seconds", "The time to select and to queue", ["kind"])
ROUNDS = Gauge("shortlist_served_rounds", "Of the newest model", multiprocess_mode="mostrecent")


def reload(known: object) -> object:
    """Loads the model unless its file is the known one, and says which it is."""
    status = MODEL.stat()
    if (version := (status.st_ino, status.st_mtime_ns)) != known:
        app.state.learner = Learner.load(MODEL)
        ROUNDS.set(app.state.learner.rounds)
    return version


async def follow(version: object) -> None:
    while True:
        await asyncio.sleep(RELOAD_EVERY)
        try:
            version = await asyncio.to_thread(reload, version)
        except (OSError, MemoryError, ModelFileError):
            logging.exception("the old model stays in use")


@asynccontextmanager
async def lifespan(app: FastAPI) -> AsyncIterator[None]:
    app.state.queue = Redis.from_pool(BlockingConnectionPool.from_url(os.environ["REDIS_URL"]))
    timer = asyncio.create_task(follow(reload(None)))
    yield
    timer.cancel()
    await app.state.queue.aclose()


app = FastAPI(lifespan=lifespan, exception_handlers={RequestValidationError: refuse})


async def send(kind: str, started: float, **arguments: Any) -> None:
    """A request is answered only after this, so a click follows its decision in the queue."""
    try:
        await app.state.queue.xadd(STREAM, {kind: json.dumps(arguments)})
    except RedisError as error:
        raise HTTPException(503, "the queue did not answer: send it again") from error
    SECONDS.labels(kind).observe(time.perf_counter() - started)


@app.post("/recommend")
async def recommend(visitor: Visitor) -> dict[str, str | list[str]]:
    started, id, learner = time.perf_counter(), uuid.uuid4().hex, app.state.learner
    request = {"x": visitor.row(), "exclude": visitor.seen, **POLICY}
    slate = learner.select(**request, propensities=True)
    notes = {
        key: getattr(slate, key).tolist() for key in ("estimates", "propensities", "exposures")
    }
    await send(
        "record", started, id=id, shown=slate.labels, rounds=learner.rounds, **request, **notes
    )
    return {"id": id, "labels": slate.labels}


@app.post("/click", status_code=202)
async def click(click: Click) -> None:
    await send("click", time.perf_counter(), id=click.id, label=click.label)


@app.get("/metrics")
def metrics() -> Response:
    """Those of all the workers on this machine, whichever one answers."""
    multiprocess.MultiProcessCollector(registry := CollectorRegistry())
    return Response(generate_latest(registry), media_type="text/plain; version=0.0.4")
