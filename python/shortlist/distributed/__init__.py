"""A learner whose labels are spread over Ray actors. It needs the extra `ray`."""

try:
    import ray as _ray  # noqa: F401
except ModuleNotFoundError as _error:
    if _error.name != "ray":
        raise
    raise ModuleNotFoundError(
        'shortlist.distributed needs Ray: run pip install ".[ray]" in a clone of shortlist',
        name="ray",
    ) from None

from ._group import ShardError
from ._sharded import ShardedLearner

__all__ = ["ShardError", "ShardedLearner"]
