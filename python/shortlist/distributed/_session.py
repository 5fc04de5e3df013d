"""Joining the Ray at hand, or starting one that stays on this machine."""

import contextlib
import os
import threading
from collections.abc import Iterator, MutableMapping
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

    def __init__(self) -> None:
        with Session._lock:
            if not ray.is_initialized():
                _connect()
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


def _connect() -> None:
    from ray._private import utils

    # The two places in which `ray.init()` looks for a cluster.
    address = os.environ.get("RAY_ADDRESS") or utils.read_ray_address()
    if address and address != "local":
        ray.init()
    else:
        with loopback_only():
            ray.init(address="local", **LOCAL_NODE)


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
