"""Joining a running Ray, or starting one that stays on this machine."""

import contextlib
import logging
import os
import threading
from collections.abc import Iterator, MutableMapping
from concurrent.futures import Future, wait
from typing import Any

import ray

# Shards need no accelerator, and Ray asks a metadata server about any TPU that it finds.
LOCAL_NODE: dict[str, Any] = {
    "include_dashboard": False,
    "object_store_memory": 256 << 20,
    "num_gpus": 0,
    "resources": {"TPU": 0},
}


class Session:
    """One learner's use of Ray. A Ray that was started for learners stops with the last of them."""

    _lock = threading.Lock()
    _started: tuple[str, str] | None = None
    _users = 0
    _release = threading.Event()

    def __init__(self) -> None:
        with Session._lock:
            if not ray.is_initialized():
                Session._release.set()
                Session._release = threading.Event()
                _connect(Session._release)
                Session._started, Session._users = _identity(), 0
            self._identity, self._process = _identity(), os.getpid()
            Session._users += self._identity == Session._started

    def is_alive(self) -> bool:
        """Ray would start itself again, knowing none of the actors, if it were used when not."""
        return self._process == os.getpid() and self._identity == _identity()

    def leave(self) -> None:
        with Session._lock:
            if self._identity == Session._started and self.is_alive():
                Session._users -= 1
                if not Session._users:
                    ray.shutdown()
                    Session._release.set()


@contextlib.contextmanager
def loopback_only() -> Iterator[None]:
    """Ray nodes that are started within this listen on loopback, and call no other address.

    Ray has no public switch for two of the ways in which it would. It finds its own address by
    routing to a public one, unless it is told that it is on a system without clusters. And even
    with the dashboard and usage statistics off, it starts the dashboard's process, which asks
    the cloud providers' metadata servers where it is.
    """
    # Imported late, so that a program that starts Ray itself depends on none of its internals.
    from ray._private import node, ray_constants

    environment = {"RAY_USAGE_STATS_ENABLED": "0", ray_constants.ENABLE_RAY_CLUSTERS_ENV_VAR: "0"}
    start_api_server = node.Node.start_api_server
    with (
        _overriding(os.environ, environment),
        _overriding(vars(ray_constants), {"ENABLE_RAY_CLUSTER": 0}),
    ):
        node.Node.start_api_server = lambda *_, **__: None  # type: ignore[method-assign]
        try:
            yield
        finally:
            node.Node.start_api_server = start_api_server  # type: ignore[method-assign]


def _connect(release: threading.Event) -> None:
    from ray._private import utils

    # The two places in which `ray.init()` looks for a cluster.
    address = os.environ.get("RAY_ADDRESS") or utils.read_ray_address()
    if address and address != "local":
        with _keeping_signal_handlers():
            ray.init()
    else:
        _start_local(release)


def _start_local(release: threading.Event) -> None:
    """Starts Ray from a thread that lasts until `release` is set.

    Linux kills Ray's processes when the thread that started them ends, and the caller's may end
    long before its learner does.
    """
    started: Future[None] = Future()

    def run() -> None:
        if not started.set_running_or_notify_cancel():
            return
        try:
            with loopback_only(), _keeping_signal_handlers():
                ray.init(address="local", **LOCAL_NODE)
        except BaseException as error:
            started.set_exception(error)
        else:
            started.set_result(None)
            release.wait()

    try:
        threading.Thread(target=run, name="shortlist-ray", daemon=True).start()
        started.result()
    except BaseException:
        # After Ctrl-C the start goes on, and only a Ray that has started can be stopped.
        if not started.cancel():
            wait([started])
            ray.shutdown()
        release.set()
        raise


@contextlib.contextmanager
def _keeping_signal_handlers() -> Iterator[None]:
    """Within this, `ray.init` leaves SIGTERM to the program.

    It would set one handler in Python, and another in C++ that prints a stack trace and that
    `ray.shutdown` replaces with the default action. Only the main thread could put them back.
    """
    from ray._private import ray_constants, utils

    def is_wanted(record: logging.LogRecord) -> bool:
        return not str(record.msg).startswith("SIGTERM handler is not set")

    logger = logging.getLogger("ray._private.worker")
    with (
        _overriding(vars(utils), {"set_sigterm_handler": lambda handler: None}),
        _overriding(vars(ray_constants), {"RAY_DISABLE_FAILURE_SIGNAL_HANDLER": True}),
    ):
        logger.addFilter(is_wanted)
        try:
            yield
        finally:
            logger.removeFilter(is_wanted)


def _identity() -> tuple[str, str] | None:
    if not ray.is_initialized():
        return None
    context = ray.get_runtime_context()
    return context.get_node_id(), context.get_job_id()


@contextlib.contextmanager
def _overriding(settings: MutableMapping[str, Any], values: dict[str, Any]) -> Iterator[None]:
    before = {name: settings[name] for name in values if name in settings}
    settings.update(values)
    try:
        yield
    finally:
        for name in values.keys() - before.keys():
            del settings[name]
        settings.update(before)
