"""A web service that recommends sections of a news site, and learns from the clicks on them.

    uvicorn service:app --app-dir docs/examples

Run it as one process. `docs/production.md` explains it. `cluster.py` is for many workers.
"""

import logging
import os
import threading
import time
import uuid
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Annotated, Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field

from shortlist import Learner, Ledger

FOLDER = Path(os.environ.get("STATE_FOLDER", "state"))
WINDOW = float(os.environ.get("WINDOW_SECONDS", "600"))
CAPACITY = int(os.environ.get("CAPACITY", "1000000"))
SETTLE_EVERY = float(os.environ.get("SETTLE_SECONDS", "1"))
SAVE_EVERY = float(os.environ.get("SAVE_SECONDS", "60"))
SAVED, LOG = FOLDER / "service.ledger", FOLDER / "clicks.jsonl"

SECTIONS = ["news", "sport", "music", "travel", "food", "science", "money", "games"]
FEATURES = {"age": float, "device": ["phone", "tablet", "desktop"]}
SIZE = 2

# The ledger keeps what it is sent for a window, so its size needs a limit. Checking the length also
# refuses text that is not valid Unicode.
Name = Annotated[str, Field(max_length=64)]


class Visitor(BaseModel):
    age: float = Field(ge=0, le=130)
    device: Name
    seen: list[Name] = Field(default=[], max_length=100)

    def row(self) -> dict[str, object]:
        return self.model_dump(exclude={"seen"})


class Click(BaseModel):
    id: Name
    label: Name


def open_ledger() -> Ledger:
    """Goes on from the last save, with whatever has been changed above since then.

    If the service is running already, its log is refused here, before anything is written.
    """
    FOLDER.mkdir(parents=True, exist_ok=True)
    learner = Learner(SECTIONS, FEATURES, size=SIZE, unknown="skip")
    ledger = Ledger.open(SAVED, learner, window=WINDOW, capacity=CAPACITY, log=LOG, settle_limit=0)
    ledger.set_labels(SECTIONS)
    if ledger.learner.options["size"] != SIZE:
        ledger.set_options(size=SIZE)
    return ledger


def save(ledger: Ledger) -> None:
    """The metadata is kept, since `trainer.py` may have left its place in the queue there."""
    ledger.save(SAVED, ledger.metadata)


def maintain(ledger: Ledger, stop: threading.Event) -> None:
    """Learning and saving happen here, so that no request waits for them or fails with them."""
    save_at = time.monotonic() + SAVE_EVERY
    while not stop.wait(min(SETTLE_EVERY, SAVE_EVERY)):
        try:
            ledger.settle()
        except (OSError, MemoryError):
            logging.exception("the decisions that are due stay pending")
        if time.monotonic() >= save_at:
            save_at = time.monotonic() + SAVE_EVERY
            try:
                save(ledger)
            except (OSError, MemoryError):
                logging.exception("the ledger was not saved; its last file is intact")


@asynccontextmanager
async def lifespan(app: FastAPI) -> AsyncIterator[None]:
    app.state.ledger = ledger = open_ledger()
    stop = threading.Event()
    timer = threading.Thread(target=maintain, args=(ledger, stop), daemon=True)
    timer.start()
    try:
        yield
    finally:
        stop.set()
        timer.join()
        save(ledger)


app = FastAPI(lifespan=lifespan)


@app.exception_handler(RequestValidationError)
def refuse(request: Request, error: RequestValidationError) -> JSONResponse:
    """FastAPI's own answer repeats the input, which fails for NaN and for lone surrogates."""
    faults = [{key: fault[key] for key in ("type", "loc", "msg")} for fault in error.errors()]
    return JSONResponse({"detail": faults}, status_code=422)


# These are not async, so they run on FastAPI's threads and a save never blocks the event loop.
@app.post("/recommend")
def recommend(visitor: Visitor) -> dict[str, str | list[str]]:
    id = uuid.uuid4().hex
    slate = app.state.ledger.select(visitor.row(), id=id, exclude=visitor.seen)
    return {"id": id, "labels": slate.labels}


@app.post("/click")
def click(click: Click) -> dict[str, bool]:
    return {"counted": app.state.ledger.click(click.id, click.label)}


@app.get("/stats")
def stats() -> dict[str, int]:
    ledger: Ledger = app.state.ledger
    return ledger.stats()


@app.get("/metrics")
def metrics() -> dict[str, Any]:
    ledger: Ledger = app.state.ledger
    return ledger.metrics()
