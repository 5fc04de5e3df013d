"""Runs docs/examples/cluster.py on loopback, with a Redis of its own, and kills its parts."""

import json
import os
import shutil
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import httpx
import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families
from redis import Redis

from examples import EXAMPLES, GROWN, SHRUNK, edited, files
from shortlist import Learner, Ledger, evaluate
from shortlist._cli import main

pytestmark = pytest.mark.skipif(
    os.name != "posix" or not shutil.which("redis-server"),
    reason="there is no redis-server: install it, as with `apt-get install redis-server`",
)

WINDOW = 1.0


def until(condition):
    """Its first true result. Only a hang reaches the limit."""
    end = time.monotonic() + 120
    while time.monotonic() < end:
        with suppress(httpx.TransportError, psutil.NoSuchProcess):
            if result := condition():
                return result
        time.sleep(0.02)
    pytest.fail("waited in vain")


class Cluster:
    def __init__(self, folder, examples, window, save):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.trainer_port = free.getsockname()[1]
        settings = {"STATE_FOLDER": folder, "PORT": 0, "TRAINER_PORT": self.trainer_port}
        settings |= {"WINDOW_SECONDS": window, "SAVE_SECONDS": save, "RELOAD_SECONDS": 0.1}
        settings |= {"PYTHONDONTWRITEBYTECODE": 1, "HOST": "127.0.0.1", "WORKERS": 2}
        env = os.environ | {name: str(value) for name, value in settings.items()}
        env.pop("REDIS_URL", None)
        command = [sys.executable, examples / "cluster.py"]
        self.process = psutil.Popen(command, env=env, stdout=subprocess.PIPE, text=True)
        self.client = httpx.Client(timeout=60, trust_env=False)

    def parts(self, word):
        """The live programs that it started, with this in their command."""
        children = self.process.children(recursive=True)
        return [it for it in children if it.status() != "zombie" and word in str(it.cmdline())]

    def part(self, word):
        return until(lambda: self.parts(word))[0]

    def post(self, path, **body):
        """Sends it again until it is acknowledged, as a careful client would."""
        return until(lambda: (it := self.client.post(path, json=body)).status_code != 503 and it)

    def metrics(self, url="/metrics"):
        families = text_string_to_metric_families(self.client.get(url).text)
        samples = (sample for family in families for sample in family.samples)
        return {" ".join([it.name, *it.labels.values()]): it.value for it in samples}

    def trainer_metrics(self):
        return self.metrics(f"http://127.0.0.1:{self.trainer_port}/metrics")

    def drain(self, ledger):
        """Waits until all that was sent has been learned and saved."""
        now = time.time()
        until(lambda: self.trainer_metrics()["shortlist_read_timestamp_seconds"] > now + WINDOW)
        now = time.time()
        until(lambda: self.trainer_metrics()["shortlist_published_timestamp_seconds"] > now)
        return until(lambda: (it := Ledger.load(ledger)).stats()["pending"] == 0 and it)


@contextmanager
def cluster(folder, examples=EXAMPLES, window=WINDOW, save=0.5):
    it = Cluster(folder, examples, window, save)
    try:
        lines = (line for line in it.process.stdout if line.startswith("Serving on"))
        it.client.base_url = next(lines, "").rpartition(" ")[2].strip()
        yield it
    finally:
        parts = it.process.children(recursive=True) if it.process.poll() is None else []
        with suppress(psutil.NoSuchProcess, psutil.TimeoutExpired):
            it.process.terminate()
            it.process.wait(60)
        for left in [it.process, *parts]:
            with suppress(psutil.NoSuchProcess):
                left.kill()
        it.process.stdout.close()
        it.client.close()


class Visitors:
    """Each clicks on a slate a few requests after it got it, and sometimes twice."""

    def __init__(self, running):
        self.running, self.stop = running, threading.Event()
        self.acknowledged, self.in_time = set(), set()

    def visit(self):
        slates = []
        while not self.stop.wait(0.005):
            asked = time.time()
            slate = self.running.post("/recommend", age=40, device="phone").json()
            slates.append((asked, slate["id"], slate["labels"][0]))
            if len(slates) > 3:
                asked, id, label = slates.pop(0)
                for _ in range(1 + (id < "4")):
                    assert self.running.post("/click", id=id, label=label).status_code == 202
                self.acknowledged.add((id, label))
                # On a busy machine, a click may truly come after its window.
                if time.time() - asked < WINDOW - 0.01:
                    self.in_time.add((id, label))

    def wait_for(self, clicks):
        goal = len(self.in_time) + clicks
        until(lambda: len(self.in_time) >= goal)


def kept_decisions(log):
    """The log's decisions, less those that a restart went back on."""
    kept = []
    for line in map(json.loads, log.read_text().splitlines()):
        if line["type"] == "start":
            del kept[line["round"] :]
        elif line["type"] == "decision":
            kept.append(line)
    return kept


def test_every_acknowledged_click_is_learned_once_whatever_is_killed(tmp_path):
    saved, log = tmp_path / "service.ledger", tmp_path / "clicks.jsonl"

    def stop_with_unsaved_learning(trainer):
        trainer.suspend()
        until(lambda: trainer.status() == "stopped")
        ledger = Ledger.load(saved)
        logged = log.read_text().count('"type":"decision"')
        if ledger.stats()["pending"] and 0 < ledger.learner.rounds < logged:
            return True
        trainer.resume()

    with cluster(tmp_path) as running, ThreadPoolExecutor(2) as pool:
        visitors, trainer = Visitors(running), running.part("trainer.py")
        queue = Redis.from_url(trainer.environ()["REDIS_URL"])
        visits = [pool.submit(visitors.visit) for _ in range(2)]
        try:
            until(lambda: stop_with_unsaved_learning(trainer))
            # The next trainer finds several batches of events, and windows that closed long ago.
            back_at = time.time() + WINDOW
            visitors.wait_for(150)
            running.part("spawn_main").kill()
            until(lambda: time.time() > back_at)
            trainer.kill()
            visitors.wait_for(30)
            until(lambda: running.trainer_metrics()["shortlist_read_timestamp_seconds"] > back_at)
            running.part("redis-server").kill()
            visitors.wait_for(30)
        finally:
            visitors.stop.set()
        for visit in visits:
            visit.result()
        queue.xadd("events", {"record": '{"x": {"height": 2}, "shown": [], "id": "stray"}'})
        ledger = running.drain(saved)
        rounds, stats = ledger.learner.rounds, ledger.stats()

        until(lambda: running.metrics()["shortlist_served_rounds"] == rounds)
        until(lambda: queue.xlen("events") == 1)
        counted = running.metrics()["shortlist_request_seconds_count click"]
        assert counted >= len(visitors.acknowledged)
        published = running.trainer_metrics()
        assert published["shortlist_clicks_total"] == stats["clicks"]
        assert published["shortlist_refused_events_total"] == 1
        rates = ledger.metrics()["click_rate_by_position"]
        assert published["shortlist_recent_click_rate_by_position 0"] == rates[0] > 0 == rates[1]
        body, headers = '{"age": NaN, "device": "tv"}', {"content-type": "application/json"}
        assert running.client.post("/recommend", content=body, headers=headers).status_code == 422

        with cluster(tmp_path) as second:
            assert second.process.wait(60) != 0
        assert (tmp_path / "live.model").read_bytes() == ledger.learner.to_bytes()

    decisions = kept_decisions(log)
    learned = [(it["id"], label) for it in decisions for label in it["clicked"]]
    assert visitors.in_time <= set(learned) <= visitors.acknowledged
    assert len(set(learned)) == len(learned) == stats["clicks"] == ledger.learner.clicks.sum()
    assert len({it["id"] for it in decisions}) == len(decisions) == rounds
    assert all(len(it["propensities"]) == 2 and it["epsilon"] > 0 for it in decisions)
    assert stats["repeated_clicks"] > 0 == stats["unmatched_clicks"] + stats["held_clicks"]
    assert log.read_text().count('"type":"decision"') > rounds

    assert main(["train", str(log), "--output", str(tmp_path / "rebuilt")]) == 0
    assert Learner.load(tmp_path / "rebuilt").to_bytes() == ledger.learner.to_bytes()
    learner = ledger.learner
    with pytest.warns(UserWarning, match="restart"):
        result = evaluate(Learner(learner.labels, learner.features, size=2), log)
    assert (result.requests, result.logged.value) == (rounds, pytest.approx(len(learned) / rounds))


def test_a_restart_applies_a_new_schema_and_window_and_refuses_a_lost_column(tmp_path, capfd):
    folder = tmp_path / "state"
    with cluster(folder, window=600) as running:
        slate = running.post("/recommend", age=40, device="phone").json()
        running.post("/click", id=slate["id"], label=slate["labels"][0])
        until(lambda: Ledger.load(folder / "service.ledger").stats()["clicks"])
        # This one is only in the queue.
        (trainer := running.part("trainer.py")).suspend()
        running.post("/recommend", age=40, device="phone")
        trainer.kill()

    whole = files(folder)
    with cluster(folder, edited(tmp_path / "shrunk", SHRUNK)) as running:
        assert running.process.wait(60) != 0
    assert "'age' is gone" in capfd.readouterr().err
    assert files(folder).items() <= whole.items()

    with cluster(folder, edited(tmp_path / "grown", GROWN)) as running:
        assert len(running.post("/recommend", age=40, device="watch").json()["labels"]) == 3
        ledger = running.drain(folder / "service.ledger")
    learner = ledger.learner
    assert (learner.rounds, learner.shows.sum(), ledger.window) == (3, 7, WINDOW)
    assert learner.clicks[learner.labels.index(slate["labels"][0])] == 1
    assert list(learner.features) == ["age", "device", "hour"]
    assert ledger.metrics()["unmatched_categories"] == {}


def test_a_stop_saves_all_that_was_acknowledged(tmp_path):
    with cluster(tmp_path, window=600, save=600) as running:
        slate = running.post("/recommend", age=40, device="phone").json()
        running.post("/click", id=slate["id"], label=slate["labels"][0])
    stats = Ledger.load(tmp_path / "service.ledger").stats()
    assert (stats["pending"], stats["clicks"]) == (1, 1)
