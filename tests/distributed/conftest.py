import importlib.util
import secrets
import signal
import tempfile

import pytest

# These tests need the extra `ray`.
collect_ignore_glob = [] if importlib.util.find_spec("ray") else ["test_*.py"]


@pytest.fixture(scope="package")
def cluster():
    """Two Ray nodes on loopback, which no other process on this machine will find."""
    import ray
    from ray.cluster_utils import Cluster

    from shortlist.distributed._session import LOCAL_NODE, loopback_only

    on_terminate = signal.getsignal(signal.SIGTERM)
    with (
        # Ray's sockets are in this folder, and pytest's own are too long a path for a socket.
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        pytest.MonkeyPatch.context() as patch,
        loopback_only(),
    ):
        patch.setenv("RAY_TMPDIR", folder)
        patch.setenv("RAY_AUTH_TOKEN", secrets.token_hex(32))
        patch.delenv("RAY_ADDRESS", raising=False)
        nodes = Cluster()
        try:
            for _ in range(2):
                nodes.add_node(**LOCAL_NODE)
            ray.init(address=nodes.address, log_to_driver=False)
            yield nodes
        finally:
            ray.shutdown()
            nodes.shutdown()
            signal.signal(signal.SIGTERM, on_terminate)
