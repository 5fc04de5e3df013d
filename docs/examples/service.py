"""A web service that recommends sections of a news site, and learns from the clicks on them.

    uvicorn service:app --app-dir docs/examples

Run it as one process. `docs/production.md` explains it, and has the set-up for many workers.
"""

import logging
import os
import threading
import uuid
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from fastapi import FastAPI
from pydantic import BaseModel, Field

from shortlist import Learner, Ledger

FOLDER = Path(os.environ.get("STATE_FOLDER", "state"))
WINDOW = float(os.environ.get("WINDOW_SECONDS", "600"))
CAPACITY = int(os.environ.get("CAPACITY", "1000000"))
SAVE_EVERY = float(os.environ.get("SAVE_SECONDS", "60"))
SAVED, LOG = FOLDER / "service.ledger", FOLDER / "clicks.jsonl"

SECTIONS = ["news", "sport", "music", "travel", "food", "science", "money", "games"]
FEATURES = {"age": float, "device": ["phone", "tablet", "desktop"]}


class Visitor(BaseModel):
    age: float = Field(ge=0, le=130)
    device: str
    seen: list[str] = Field(default=[], max_length=100)


class Click(BaseModel):
    # The ledger holds a click on an unknown id for one window, so its size needs a limit.
    id: str = Field(max_length=64)
    label: str = Field(max_length=64)


def open_ledger() -> Ledger:
    FOLDER.mkdir(parents=True, exist_ok=True)
    if SAVED.exists():
        ledger = Ledger.load(SAVED, log=LOG)
        ledger.set_labels(SECTIONS)
        return ledger
    learner = Learner(SECTIONS, FEATURES, size=2, base_rate=0.1, unknown="skip")
    return Ledger(learner, window=WINDOW, capacity=CAPACITY, log=LOG)


def keep_saving(ledger: Ledger, stop: threading.Event) -> None:
    while not stop.wait(SAVE_EVERY):
        try:
            ledger.settle()
            ledger.save(SAVED)
        except OSError:
            logging.exception("the ledger was not saved; its last file is intact")


@asynccontextmanager
async def lifespan(app: FastAPI) -> AsyncIterator[None]:
    app.state.ledger = ledger = open_ledger()
    stop = threading.Event()
    timer = threading.Thread(target=keep_saving, args=(ledger, stop), daemon=True)
    timer.start()
    try:
        yield
    finally:
        stop.set()
        timer.join()
        ledger.save(SAVED)


app = FastAPI(lifespan=lifespan)


# These are not async, so they run on FastAPI's threads and a save never blocks the event loop.
@app.post("/recommend")
def recommend(visitor: Visitor) -> dict[str, str | list[str]]:
    id, x = uuid.uuid4().hex, {"age": visitor.age, "device": visitor.device}
    slate = app.state.ledger.select(x, id=id, exclude=visitor.seen)
    return {"id": id, "labels": slate.labels}


@app.post("/click")
def click(click: Click) -> dict[str, bool]:
    return {"counted": app.state.ledger.click(click.id, click.label)}


@app.get("/stats")
def stats() -> dict[str, int]:
    ledger: Ledger = app.state.ledger
    return ledger.stats()
