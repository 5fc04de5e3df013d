"""Runs docs/examples/service.py under uvicorn on loopback, with simulated visitors."""

import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import numpy as np
import pytest

from shortlist import Learner, Ledger
from shortlist._cli import main

pytestmark = pytest.mark.skipif(os.name != "posix", reason="passes a socket to the server")

EXAMPLES = Path(__file__).parents[1] / "docs" / "examples"
TASTES = {
    "phone": ["games", "music"],
    "tablet": ["food", "travel"],
    "desktop": ["money", "science"],
}


@contextmanager
def service(folder, save_seconds):
    # A small capacity settles decisions by their number, so that no result depends on time.
    settings = {"STATE_FOLDER": str(folder), "CAPACITY": "30", "SAVE_SECONDS": str(save_seconds)}
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        flags = ["--app-dir", EXAMPLES, "--fd", str(listener.fileno()), "--log-level", "warning"]
        server = subprocess.Popen(
            [sys.executable, "-B", "-m", "uvicorn", "service:app", *flags],
            env=os.environ | settings,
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
    def files():
        return {path.name: path.read_bytes() for path in tmp_path.iterdir()}

    for _ in "before its first save", "after it":
        with service(tmp_path, save_seconds=3600) as (client, _):
            recommend(client, "phone")
            before = files()
            with service(tmp_path, save_seconds=0.01) as (_, second):
                assert second.wait(60) != 0
            assert files() == before
