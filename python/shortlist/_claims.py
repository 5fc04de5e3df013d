"""Keeps a log to one process.

The lock is `flock`, on a descriptor that serves nothing else. A POSIX record lock would end as soon
as the process closed any other handle on the file. Ledgers within a process share one claim.
"""

import errno
import os
import sys
import threading
import weakref


class Claim:
    """The lock on a file, which lasts until this is collected or the process ends."""

    def __init__(self, descriptor: int) -> None:
        self.close = weakref.finalize(self, os.close, descriptor)
        # A handler that runs at exit may still write to the log.
        self.close.atexit = False


_claims: weakref.WeakValueDictionary[tuple[int, int], Claim] = weakref.WeakValueDictionary()
_guard = threading.RLock()


def claim(path: str) -> Claim:
    """This process's claim on a file. It is a `BlockingIOError` if another process has one."""
    with _guard:
        descriptor = os.open(path, os.O_WRONLY | os.O_APPEND)
        new, status = Claim(descriptor), os.fstat(descriptor)
        if (held := _claims.get((status.st_dev, status.st_ino))) is not None:
            return held
        if sys.platform != "win32":
            import fcntl

            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                new.close()
                reason = "Another process's ledger has this log open: stop it, or give another log"
                raise BlockingIOError(errno.EAGAIN, reason, path) from None
            except OSError as error:
                # Some network file systems have no locks, and a log is still of use on them.
                if error.errno not in (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP):
                    raise
        _claims[status.st_dev, status.st_ino] = new
        return new


def _leave_to_parent() -> None:
    """A child that kept the descriptors would hold the logs after its parent had ended."""
    global _guard
    _guard = threading.RLock()
    for each in list(_claims.values()):
        each.close()
    _claims.clear()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_leave_to_parent)
