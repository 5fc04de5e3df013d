"""Starts a Redis, the trainer and the workers on this machine, and restarts any that ends.

    python docs/examples/cluster.py

It stands in for systemd or Kubernetes. `docs/production.md` explains it.
"""

import fcntl
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from redis import Redis, RedisError

HERE, FOLDER = Path(__file__).parent, Path(os.environ.get("STATE_FOLDER", "state"))
HOST, PORT = os.environ.get("HOST", "127.0.0.1"), int(os.environ.get("PORT", "8000"))
WORKERS = os.environ.get("WORKERS", "2")


class Program:
    def __init__(self, *command: object, fds: list[int], **settings: str) -> None:
        words, env = [str(word) for word in command], os.environ | settings
        self.start = lambda: subprocess.Popen(words, env=env, pass_fds=fds)
        self.process = self.start()

    def wait_until(self, is_ready: Callable[[], bool]) -> None:
        while not is_ready():
            if self.process.poll() is not None:
                sys.exit(f"{self.process.args} did not start")
            time.sleep(0.05)

    def stop(self) -> None:
        self.process.terminate()
        self.process.wait()


def redis_answers() -> bool:
    try:
        return bool(Redis.from_url(os.environ["REDIS_URL"]).ping())
    except RedisError:
        return False


def main(stack: ExitStack) -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    # Redis does not lock its files. Each program inherits this lock, in case it outlives us.
    lock, programs = os.open(FOLDER, os.O_RDONLY), []
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        sys.exit(f"{FOLDER} is in use: stop the programs that have it, or set STATE_FOLDER")
    listener = stack.enter_context(socket.create_server((HOST, PORT)))
    # With several workers, uvicorn leaves this off, and each answer then waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def start(*command: object, fds: tuple[int, ...] = (), **settings: str) -> Program:
        programs.append(program := Program(*command, fds=[lock, *fds], **settings))
        stack.callback(program.stop)
        return program

    if "REDIS_URL" not in os.environ:
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        os.environ["REDIS_URL"] = f"redis://127.0.0.1:{port}"
        flags = ["--dir", FOLDER, "--appendonly", "yes", "--save", "", "--loglevel", "warning"]
        start("redis-server", "--bind", "127.0.0.1", "--port", port, *flags).wait_until(
            redis_answers
        )

    # The workers may send features that the last model lacks, so they wait for a new one.
    (FOLDER / "live.model").unlink(missing_ok=True)
    start(sys.executable, HERE / "trainer.py").wait_until((FOLDER / "live.model").exists)

    fd, shared = listener.fileno(), stack.enter_context(tempfile.TemporaryDirectory())
    flags = ["--app-dir", HERE, "--fd", fd, "--workers", WORKERS, "--log-level", "warning"]
    start(
        sys.executable,
        "-m",
        "uvicorn",
        "worker:app",
        *flags,
        fds=(fd,),
        PROMETHEUS_MULTIPROC_DIR=shared,
    )
    print(f"Serving on http://{HOST}:{listener.getsockname()[1]}", flush=True)
    while True:
        time.sleep(0.5)
        for program in programs:
            if program.process.poll() is not None:
                program.process = program.start()


if __name__ == "__main__":
    for each in signal.SIGINT, signal.SIGTERM:
        signal.signal(each, lambda *_: sys.exit())
    with ExitStack() as stack:
        main(stack)
