"""Requests a second and latency of docs/examples/cluster.py, with and without saves and reloads.

Redis, the trainer, two workers and the load all share this machine, on loopback.
"""

import asyncio
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from shortlist import Learner, Ledger

from ._common import ROOT, table

CONNECTIONS, SECONDS, SAVE_EVERY, CLICK_SHARE = 16, 10.0, 2.0, 0.1
LABELS, EXTRA = 10_000, 60
# Appended to a copy of the service, for a model that takes a while to save and to load.
LARGE = f"""
import random
SECTIONS = [str(label) for label in range({LABELS})]
EXTRA = [f"x{{i}}" for i in range({EXTRA})]
FEATURES |= dict.fromkeys(EXTRA, float)
given = Visitor.row
Visitor.row = lambda self: given(self) | {{name: random.random() for name in EXTRA}}
"""
DEVICES = ["phone", "tablet", "desktop"]


def prepare(folder: Path, large: bool) -> None:
    shutil.copytree(ROOT / "docs" / "examples", folder, dirs_exist_ok=True)
    if not large:
        return
    with open(folder / "service.py", "a") as file:
        file.write(LARGE)
    with open(folder / "worker.py", "a") as file:
        file.write('POLICY["explore"] = "optimistic"\n')
    rng, labels = np.random.default_rng(0), [str(label) for label in range(LABELS)]
    features = {"age": float, "device": DEVICES} | {f"x{i}": float for i in range(EXTRA)}
    learner = Learner(labels, features, size=2, unknown="skip")
    for _ in range(10):
        for shown in np.array_split(rng.permutation(labels), 100):
            row = [rng.uniform(18, 80), DEVICES[rng.integers(3)], *rng.random(EXTRA)]
            learner.update(row, shown.tolist(), rewards=rng.random(len(shown)) < CLICK_SHARE / 2)
    Ledger(learner).save(folder / "service.ledger")


@contextmanager
def running(folder: Path, save_every: float) -> Iterator[int]:
    settings = {"STATE_FOLDER": folder, "HOST": "127.0.0.1", "PORT": 0, "TRAINER_PORT": 0}
    settings |= {"WORKERS": 2, "WINDOW_SECONDS": 1, "SAVE_SECONDS": save_every}
    env = os.environ | {name: str(value) for name, value in settings.items()}
    env.pop("REDIS_URL", None)
    command = [sys.executable, folder / "cluster.py"]
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as process:
        try:
            line = next(line for line in process.stdout or () if line.startswith("Serving on"))
            yield int(line.rpartition(":")[2])
        finally:
            process.terminate()


async def visit(port: int, start: float, end: float, pause: float) -> list[float]:
    """One connection's waits. With a pause, each runs from when its request was due to be sent."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    waits, due, click = [], start + pause * random.random(), None
    while due < end:
        await asyncio.sleep(due - time.perf_counter())
        visitor = {"age": random.uniform(18, 80), "device": random.choice(DEVICES)}
        path, body = ("click", json.dumps(click)) if click else ("recommend", json.dumps(visitor))
        # An HTTP library would take more of the machine than the workers do.
        head = f"Host: localhost\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
        writer.write(f"POST /{path} HTTP/1.1\r\n{head}\r\n\r\n{body}".encode())
        head = (await reader.readuntil(b"\r\n\r\n")).decode().lower()
        if not head.startswith("http/1.1 20"):
            raise RuntimeError(head)
        slate = json.loads(
            await reader.readexactly(int(head.split("content-length:")[1].split()[0]))
        )
        clicks = not click and random.random() < CLICK_SHARE
        click = {"id": slate["id"], "label": slate["labels"][0]} if clicks else None
        waits.append(time.perf_counter() - due)
        due = due + pause if pause else time.perf_counter()
    writer.close()
    return waits


async def load(port: int, seconds: float, rate: float | None = None) -> list[float]:
    start, pause = time.perf_counter(), CONNECTIONS / rate if rate else 0
    visits = (visit(port, start, start + seconds, pause) for _ in range(CONNECTIONS))
    return [wait for waits in await asyncio.gather(*visits) for wait in waits]


def rows(name: str, large: bool) -> Iterator[list[str]]:
    quiet = None
    for save_every in 3600, SAVE_EVERY:
        with tempfile.TemporaryDirectory() as path:
            prepare(folder := Path(path), large)
            with running(folder, save_every) as port:
                # Until both workers are up, one takes every connection.
                for _ in range(3):
                    asyncio.run(load(port, 1.5))
                most = len(asyncio.run(load(port, SECONDS))) / SECONDS
                rate = (quiet[0] if quiet else most) / 3
                waits = 1e3 * np.array(asyncio.run(load(port, SECONDS, rate)))
            size = (folder / "live.model").stat().st_size / 1e6
        median, p99 = np.percentile(waits, [50, 99])
        quiet = quiet or (most, p99)
        yield [
            f"{name}, {size:,.0f} MB" if large else name,
            f"every {SAVE_EVERY:g} s" if save_every == SAVE_EVERY else "none",
            f"{most:,.0f}; {most / quiet[0]:.2f}×",
            f"{rate:,.0f}",
            f"{median:.1f} ms",
            f"{p99:.1f} ms; {p99 / quiet[1]:.1f}×",
            f"{waits.max():,.0f} ms",
        ]


def main() -> None:
    if not shutil.which("redis-server"):
        print("Skipping: there is no redis-server.")
        return
    print(f"{CONNECTIONS} connections for {SECONDS:g} s at full speed, then at a steady rate.\n")
    header = ["model", "saves and reloads", "most requests a second", "steady rate", "p50", "p99"]
    models = {"K 8, d 4": False, f"K {LABELS:,}, d {4 + EXTRA}": True}
    table([*header, "longest"], (row for model in models.items() for row in rows(*model)))
