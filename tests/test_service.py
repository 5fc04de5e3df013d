"""Runs docs/examples/service.py under uvicorn on loopback, with simulated visitors."""

import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import httpx
import numpy as np
import pytest

from examples import EXAMPLES, GROWN, SHRUNK, edited, files
from shortlist import Learner, Ledger
from shortlist._cli import main

pytestmark = pytest.mark.skipif(os.name != "posix", reason="passes a socket to the server")

TASTES = {
    "phone": ["games", "music"],
    "tablet": ["food", "travel"],
    "desktop": ["money", "science"],
}


@contextmanager
def service(folder, save_seconds, examples=EXAMPLES, **more):
    # A small capacity settles decisions by their number, so that no result depends on time.
    settings = {"STATE_FOLDER": str(folder), "CAPACITY": "30", "SAVE_SECONDS": str(save_seconds)}
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        flags = ["--app-dir", examples, "--fd", str(listener.fileno()), "--log-level", "warning"]
        server = subprocess.Popen(
            [sys.executable, "-B", "-m", "uvicorn", "service:app", *flags],
            env=os.environ | settings | more,
            pass_fds=[listener.fileno()],
        )
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    try:
        with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
            yield client, server
        server.terminate()
        server.wait(60)
    finally:
        server.kill()
        server.wait()


def recommend(client, device, age=40):
    response = client.post("/recommend", json={"age": age, "device": device})
    return response.raise_for_status().json()


def click(client, id, label):
    return client.post("/click", json={"id": id, "label": label}).json()["counted"]


def click_rate(client, rng, visitors):
    clicks = 0
    for _ in range(visitors):
        device = list(TASTES)[rng.integers(3)]
        slate = recommend(client, device, int(rng.integers(18, 80)))
        for label in slate["labels"]:
            if rng.random() < (0.7 if label in TASTES[device] else 0.03):
                clicks += click(client, slate["id"], label)
    return clicks / (2 * visitors)


def test_the_click_rate_rises_and_survives_a_shutdown_and_a_kill(tmp_path):
    rng, saved = np.random.default_rng(0), tmp_path / "service.ledger"
    with service(tmp_path, save_seconds=3600) as (client, _):
        assert click_rate(client, rng, 30) < 0.35
        click_rate(client, rng, 250)
        assert click_rate(client, rng, 50) > 0.55
        assert client.post("/recommend", json={"age": 1e300, "device": "tv"}).status_code == 422
        pending, before = recommend(client, "phone"), client.get("/stats").json()

    with service(tmp_path, save_seconds=0.05) as (client, server):
        assert client.get("/stats").json() == before
        assert click(client, pending["id"], pending["labels"][0])
        assert click_rate(client, rng, 30) > 0.55
        before = client.get("/stats").json()
        for _ in range(1200):
            if Ledger.load(saved).stats() == before:
                break
            time.sleep(0.05)
        server.kill()

    with service(tmp_path, save_seconds=3600) as (client, _):
        assert client.get("/stats").json() == before
        assert click_rate(client, rng, 30) > 0.55

    assert main(["train", str(tmp_path / "clicks.jsonl"), "--output", str(tmp_path / "m")]) == 0
    assert Learner.load(tmp_path / "m").to_bytes() == Ledger.load(saved).learner.to_bytes()


def test_input_that_json_allows_and_python_cannot_send_back_is_a_422(tmp_path):
    bodies = {
        "/recommend": [
            '{"age": NaN, "device": "phone"}',
            '{"age": -Infinity, "device": "phone"}',
            '{"age": 30, "device": "\\ud800"}',
            '{"age": 30, "device": "phone", "seen": ["\\udfff"]}',
            '{"age": 30, "device": NaN}',
        ],
        "/click": ['{"id": "\\ud800", "label": "news"}', '{"id": "a", "label": "\\ud800"}'],
    }
    with service(tmp_path, save_seconds=3600) as (client, _):
        for path, some in bodies.items():
            for body in some:
                headers = {"content-type": "application/json"}
                assert client.post(path, content=body, headers=headers).status_code == 422, body


def test_a_second_start_touches_none_of_the_running_services_files(tmp_path):
    for _ in "before its first save", "after it":
        with service(tmp_path, save_seconds=3600) as (client, _):
            recommend(client, "phone")
            before = files(tmp_path)
            with service(tmp_path, save_seconds=0.01) as (_, second):
                assert second.wait(60) != 0
            assert files(tmp_path) == before


def test_a_restart_applies_a_new_schema_and_window_and_refuses_a_lost_column(tmp_path, capfd):
    rng, folder = np.random.default_rng(0), tmp_path / "state"
    with service(folder, 3600) as (client, _):
        click_rate(client, rng, 60)
        pending, before = recommend(client, "watch"), client.get("/stats").json()

    whole = files(folder)
    with service(folder, 3600, edited(tmp_path / "shrunk", SHRUNK)) as (_, server):
        assert server.wait(60) != 0
    assert "'age' is gone" in capfd.readouterr().err
    assert files(folder) == whole

    with service(folder, 3600, edited(tmp_path / "grown", GROWN), WINDOW_SECONDS="900") as running:
        client = running[0]
        assert client.get("/stats").json() == before
        assert click(client, pending["id"], pending["labels"][0])
        assert len(recommend(client, "watch")["labels"]) == 3
        click_rate(client, rng, 40)
        # Only the watch that came before the change.
        assert client.get("/metrics").json()["unmatched_categories"] == {"device": 1}

    ledger = Ledger.load(folder / "service.ledger")
    assert (ledger.window, ledger.learner.rounds) == (900, 72)
    assert ledger.learner.features == {"age": float, "device": [*TASTES, "watch"], "hour": float}
    assert main(["train", str(folder / "clicks.jsonl"), "--output", str(tmp_path / "m")]) == 0
    assert Learner.load(tmp_path / "m").to_bytes() == ledger.learner.to_bytes()
