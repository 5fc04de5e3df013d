"""Importing, starting, joining and closing."""

import contextlib
import copy
import json
import os
import subprocess
import sys
import tempfile
import textwrap

import psutil
import pytest

from shortlist.distributed import ShardedLearner

from .twins import locations


def run(program, environment=None):
    command = [sys.executable, "-c", textwrap.dedent(program)]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()[-1]


def run_without_a_cluster(program):
    """The program's learners start a local Ray, which no other process will find."""
    clean = {name: value for name, value in os.environ.items() if not name.startswith("RAY_")}
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        return run(program, clean | {"RAY_TMPDIR": folder, "RAY_AUTH_TOKEN": os.urandom(32).hex()})


def test_importing_shortlist_does_not_import_ray():
    program = """
        import inspect, sys, shortlist
        inspect.getmembers(shortlist)
        print("ray" in sys.modules)
    """
    assert run(program) == "False"


def test_a_missing_extra_is_one_line_with_the_command():
    program = """
        import sys
        sys.modules["ray"] = None
        try:
            import shortlist.distributed
        except ImportError as error:
            print(error)
    """
    assert run(program).startswith('shortlist.distributed needs Ray: run pip install ".[ray]"')


def test_a_local_ray_stays_on_loopback_and_stops_with_the_last_learner():
    program = """
        import os, psutil, ray, shortlist
        build = lambda: shortlist.distributed.ShardedLearner(3, 0, size=1, shards=1)
        with build() as first:
            build().close()
            assert len(first.select([])) == 1
            started = psutil.Process().children(recursive=True)
            [raylet] = [process for process in started if process.name() == "raylet"]
            assert raylet.environ()["RAY_USAGE_STATS_ENABLED"] == "0"
            addresses = set()
            for process in started:
                try:
                    assert not any(word.endswith("dashboard.py") for word in process.cmdline())
                    for socket in process.net_connections():
                        addresses |= {end.ip for end in (socket.laddr, socket.raddr) if end}
                except psutil.NoSuchProcess:
                    pass
            assert addresses and addresses <= {"127.0.0.1", "::ffff:127.0.0.1", "::1"}, addresses
        assert "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER" not in os.environ
        _, left = psutil.wait_procs(started, timeout=60)
        print(ray.is_initialized(), [p for p in left if p.status() != psutil.STATUS_ZOMBIE])
    """
    assert run_without_a_cluster(program) == "False []"


# It prints how many of three signals its handler had, and what was written to stderr meanwhile.
SIGTERM_PROGRAM = """
    import os, signal, tempfile
    from concurrent.futures import ThreadPoolExecutor
    from shortlist.distributed import ShardedLearner

    received = []
    signal.signal(signal.SIGTERM, lambda *_: received.append(1))

    def terminate():
        with tempfile.TemporaryFile() as file:
            stderr = os.dup(2)
            os.dup2(file.fileno(), 2)
            signal.raise_signal(signal.SIGTERM)
            os.dup2(stderr, 2)
            file.seek(0)
            return file.read()

    build = lambda: ShardedLearner(3, 0, size=1, shards=1)
    with ThreadPoolExecutor() as pool, {build} as learner:
        written = terminate() + terminate()
        assert len(learner.select([])) == 1
    written += terminate()
    print(len(received), written)
"""


@pytest.mark.parametrize("build", ["build()", "pool.submit(build).result()"])
def test_starting_a_local_ray_leaves_the_programs_sigterm_handler(build):
    assert run_without_a_cluster(SIGTERM_PROGRAM.format(build=build)) == "3 b''"


def test_joining_a_cluster_leaves_the_programs_sigterm_handler(cluster):
    program = SIGTERM_PROGRAM.format(build="build()")
    assert run(program, os.environ | {"RAY_ADDRESS": cluster.address}) == "3 b''"


def test_a_local_ray_outlives_the_thread_that_built_the_learner_but_not_the_process():
    program = """
        import json, os, psutil, threading, time
        from shortlist.distributed import ShardedLearner
        built = []
        thread = threading.Thread(
            target=lambda: built.append(ShardedLearner(3, 0, size=1, shards=1))
        )
        thread.start()
        thread.join()
        # The kernel signals a thread's children only once the thread has really gone.
        while thread.native_id in [each.id for each in psutil.Process().threads()]:
            time.sleep(0.01)
        started = psutil.Process().children()
        [raylet] = [process for process in started if process.name() == "raylet"]
        assert raylet.status() != psutil.STATUS_ZOMBIE
        built[0].update([], [2], clicked=[2])
        assert built[0].select([], explore="none").labels == [2]
        others = raylet.children()
        print(json.dumps([[p.pid for p in some] for some in (started, others)]), flush=True)
        os._exit(0)
    """
    started, others = map(running, json.loads(run_without_a_cluster(program)))
    # Ray's agents would linger for a minute after their raylet.
    for process in others:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()
    _, left = psutil.wait_procs(started, timeout=60)
    assert not running(process.pid for process in left)


def running(pids):
    processes = []
    for pid in pids:
        with contextlib.suppress(psutil.NoSuchProcess):
            if (process := psutil.Process(pid)).status() != psutil.STATUS_ZOMBIE:
                processes.append(process)
    return processes


def test_ctrl_c_while_a_local_ray_starts_leaves_none_running():
    program = """
        import psutil, ray, signal, threading
        from shortlist.distributed import ShardedLearner
        init = ray.init

        def interrupted(**options):
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            init(**options)

        signal.signal(signal.SIGINT, signal.default_int_handler)
        ray.init = interrupted
        try:
            ShardedLearner(3, 0, size=1, shards=1)
        except KeyboardInterrupt:
            for thread in threading.enumerate():
                if thread.name.startswith("shortlist"):
                    thread.join()
            print(ray.is_initialized(), psutil.Process().children())
    """
    assert run_without_a_cluster(program) == "False []"


def test_it_joins_a_running_cluster_and_notices_a_shutdown(cluster):
    program = """
        import ray
        from shortlist.distributed import ShardedLearner, ShardError
        with ShardedLearner(3, 0, size=1, shards=1) as learner:
            address = ray.get_runtime_context().gcs_address
            ray.shutdown()
            try:
                learner.select([])
            except ShardError as error:
                print(address, ray.is_initialized(), error)
    """
    said = run(program, os.environ | {"RAY_ADDRESS": cluster.address})
    assert said.startswith(f"{cluster.address} False the shards are gone")


def test_closing_stops_the_actors_and_leaves_the_users_ray(cluster):
    import ray

    with ShardedLearner(3, 0, size=1, shards=2) as learner:
        processes = [psutil.Process(process) for _, process in locations(learner)]
        assert repr(learner) == "<ShardedLearner: default rule, 3 labels on 2 shards, 0 rounds>"
        with pytest.raises(TypeError, match="to_learner"):
            copy.copy(learner)
        with pytest.raises(ValueError, match="no checkpoint_dir"):
            learner.checkpoint()
        with pytest.raises(RuntimeError, match="already in a call"):
            learner.update_many([[]], (learner.select([]) for _ in range(1)), clicked=[[]])
    learner.close()
    _, left = psutil.wait_procs(processes, timeout=60)
    assert all(process.status() == psutil.STATUS_ZOMBIE for process in left)
    assert ray.is_initialized()
    with pytest.raises(ValueError, match="closed"):
        learner.update([], [0], clicked=[])


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"shards": 0}, ValueError, "shards is 0: it must be from 1 to 4,096"),
        ({"shards": -1}, ValueError, "shards is -1"),
        ({"shards": 10**9}, ValueError, "from 1 to 4,096"),
        ({"shards": 2.0}, TypeError, "shards is 2.0"),
        ({"shards": True}, TypeError, "shards is True"),
        ({"size": 0}, ValueError, "size is 0"),
        ({"sise": 1}, TypeError, "sise"),
        ({"checkpoint_dir": 7}, TypeError, "checkpoint_dir is 7"),
        ({"checkpoint_dir": ""}, ValueError, "checkpoint_dir is empty"),
        ({"checkpoint_every": 5}, ValueError, "no effect without checkpoint_dir"),
        ({"checkpoint_dir": "new", "checkpoint_every": 0}, ValueError, "at least 1"),
        ({"checkpoint_dir": "new", "checkpoint_every": 1.5}, TypeError, "must be an int"),
        ({"actor_options": {"max_concurrency": 2}}, ValueError, "'max_concurrency'"),
        ({"actor_options": [1]}, TypeError, "must be a dict"),
    ],
)
def test_a_bad_option_is_refused_before_ray_is_used(monkeypatch, options, error, message):
    monkeypatch.setattr("shortlist.distributed._group.Session", pytest.fail)
    with pytest.raises(error, match=message):
        ShardedLearner(3, 1, **{"size": 1, "shards": 1} | options)
