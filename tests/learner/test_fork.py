"""A forked child works, or is told why it cannot. It never hangs."""

import os

import pytest

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")

START = """
import signal, threading, time
X = np.random.default_rng(0).normal(size=(5000, 30))
learner = Learner(300, 30, size=20)
learner.update_full(X[:20], np.eye(20, 300))

def in_child(*calls):
    if os.fork():
        assert os.wait()[1] == 0
        return
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.alarm(200)
    for call in calls:
        try:
            print(call(), flush=True)
        except RuntimeError as error:
            print("refused" if "forked" in str(error) else error, flush=True)
    os._exit(0)

select = lambda: len(learner.select_many(X[:500], threads=2))
update = lambda: learner.update(X[0], [0], clicked=[]) or learner.rounds
another = lambda: len(Learner(300, 30, size=2).select_many(X, threads=2))
"""


def test_a_loaded_learner_works_in_a_child_after_the_parent_used_threads(in_new_process):
    script = """
learner = Learner.from_bytes(learner.to_bytes())
slates = learner.select_many(X, threads=4)
in_child(lambda: learner.select_many(X, threads=4) == slates, update)
print(learner.rounds)
"""
    assert in_new_process(START + script).split() == ["True", "21", "20"]


def test_children_do_not_repeat_each_others_samples(in_new_process):
    script = """
learner.select(X[0], explore="sample")
for _ in range(3):
    in_child(lambda: learner.select(X[0], explore="sample"))
"""
    assert len(set(in_new_process(START + script).splitlines())) == 3


def test_a_child_forked_during_a_read_can_read_but_not_write(in_new_process):
    script = """
inside, done = threading.Event(), threading.Event()
threading.Thread(target=learner._stream, args=(lambda _: (inside.set(), done.wait()),)).start()
inside.wait()
writer = threading.Thread(target=update)
writer.start()
writer.join(0.1)
in_child(select, update, another)
done.set()
writer.join()
print(learner.rounds)
"""
    assert in_new_process(START + script).split() == ["500", "refused", "5000", "21"]


def test_a_child_forked_during_a_write_is_refused_and_can_use_another_learner(in_new_process):
    script = """
def fork_from_another_thread(*_):
    try:
        learner.rounds
    except RuntimeError:
        thread = threading.Thread(target=in_child, args=(select, update, another))
        thread.start()
        thread.join()
        sys.exit()
    signal.setitimer(signal.ITIMER_REAL, 0.002)

signal.signal(signal.SIGALRM, fork_from_another_thread)
signal.setitimer(signal.ITIMER_REAL, 0.002)
learner.update_full(np.tile(X, (20, 1)), np.zeros((100_000, 300), bool))
"""
    assert in_new_process(START + script).split() == ["refused", "refused", "5000"]


def test_a_child_forked_by_a_handler_finishes_the_batch_that_was_on_threads(in_new_process):
    script = """
parent = os.getpid()

def fork(*_):
    try:
        learner.add_labels([])
        signal.setitimer(signal.ITIMER_REAL, 0.002)
    except RuntimeError:
        if os.fork():
            sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(200)

signal.signal(signal.SIGALRM, fork)
signal.setitimer(signal.ITIMER_REAL, 0.002)
# Only a batch that is long enough runs handlers.
while os.getpid() == parent:
    X = np.tile(X, (2, 1))
    slates = learner.select_many(X, threads=2)
print(len(slates) == len(X), slates[-1] == learner.select(X[-1]))
"""
    assert in_new_process(START + script).split() == ["True", "True"]
