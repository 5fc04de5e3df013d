"""An allocation that cannot be met is a MemoryError, and the learner goes on."""

import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs RLIMIT_AS")

# The process may grow by 60 MB after the set-up.
SCRIPT = """
import itertools, resource
{setup}
before = learner.to_bytes()
size = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (size + 60 * 2**20, resource.RLIM_INFINITY))
try:
    {call}
except MemoryError:
    resource.setrlimit(resource.RLIMIT_AS, (resource.RLIM_INFINITY,) * 2)
    print(learner.to_bytes() == before)
"""
SMALL = "learner = Learner(3, 2, size=2)"
LEDGER = SMALL + "; ledger = Ledger(learner)"
MANY = "learner = Learner(100_000, 1, size=100_000); X = np.ones((100_000, 1))"
WIDE = "learner = Learner(1000, 1000, size=1, covariance='full'{}); x = np.ones(1000)"
FROZEN = WIDE.format(", scaling='unit'")
TRAINED = FROZEN + "; learner.update(x, range(30), clicked=[])"
CASES = {
    "labels": (SMALL, "Learner(10**7, 2, size=1)"),
    "ids": (SMALL, "learner.add_labels(range(3, 10**7))"),
    "ids in an array": (SMALL + "; ids = np.arange(3, 10**7)", "learner.add_labels(ids)"),
    "a new catalogue": (SMALL + "; ids = list(range(2_000_000))", "learner.set_labels(ids)"),
    "endless ids": (SMALL, "learner.select_many([[0, 0]], exclude=itertools.repeat(0))"),
    "a row that is only a view": (SMALL, "learner.select(np.broadcast_to(0.0, 10**11))"),
    "a long row": (SMALL + "; x = np.zeros(20_000_000)", "learner.select(x)"),
    "a long list": (SMALL + "; x = [0.0] * 20_000_000", "learner.select(x)"),
    "rows in lists": (SMALL + "; X = [[0.0] * 1000] * 100_000", "learner.select_many(X)"),
    "slates in lists": (
        MANY + "; shown = [list(range(1000))] * 100_000",
        "learner.update_many(X, shown, clicked=shown)",
    ),
    "filters in lists": (
        MANY + "; ids = [list(range(1000))] * 100_000",
        "learner.select_many(X, size=1, eligible=ids)",
    ),
    "text ids": (SMALL + "; ids = ['x' * 100] * 10**6", "Learner(ids, 2, size=1)"),
    "the list of labels": ("learner = Learner(2_000_000, 0, size=1)", "learner.labels"),
    "margins": (MANY, "learner.margins(X)"),
    "slates": (MANY, "learner.select_many(X)"),
    "covariances": (FROZEN, "learner.update(x, range(1000), clicked=[])"),
    "covariances in the warm-up": (WIDE.format(""), "learner.update(x, range(1000), clicked=[])"),
    "covariances one by one": (
        FROZEN,
        "learner.update_many([x] * 99, np.arange(99)[:, None], clicked=[[]] * 99)",
    ),
    "the record of a batch": (TRAINED, "learner.update_many([x], [range(30)], clicked=[[]])"),
    "bytes": (TRAINED, "learner.to_bytes()"),
    "loading": (TRAINED, "Learner.from_bytes(before)"),
    "the warm-up's history": (
        "learner = Learner(50_000, 0, size=1); Y = np.zeros((255, 50_000), bool)",
        "learner.update_full(np.zeros((255, 0)), Y)",
    ),
    "diagonal weights": (
        "learner = Learner(5000, 5000, size=1, scaling='unit')",
        "learner.update(np.ones(5000), range(5000), clicked=[])",
    ),
    "a chosen length": ("learner = Learner(3_000_000, 2, miss_cost=0.5)", "learner.select([0, 0])"),
    "pending decisions": (LEDGER, "[ledger.select([0, 0], id=i) and 0 for i in range(10**6)]"),
    "held clicks": (LEDGER, "[ledger.click(str(i), 1) for i in range(10**6)]"),
    "held clicks of one decision": (
        LEDGER + "; [ledger.click('a', i) for i in range(455_000)]",
        "taken = bytearray(55 << 20); [ledger.click('a', -i) for i in range(1, 10**6)]",
    ),
    "long ids in filters": (
        LEDGER + "; ids = [str(i).zfill(10**6) for i in range(100)]",
        "ledger.record([0, 0], [], id=1, eligible=ids)",
    ),
    "a saved ledger": (
        LEDGER + "; [ledger.select([0, 0], id=i) and 0 for i in range(200_000)]; ledger.save('it')",
        "Ledger.load('it')",
    ),
    "calibration": (SMALL + "; X = np.ones((10**7, 2), bool)", "learner.calibrate(X)"),
}


@pytest.mark.parametrize("case", CASES)
def test_running_out_of_memory_is_an_error_that_changes_nothing(in_new_process, case):
    setup, call = CASES[case]
    assert in_new_process(SCRIPT.format(setup=setup, call=call)) == "True"


def test_a_batch_copies_only_the_labels_that_it_touches(in_new_process):
    call = "learner.update_many([x] * 3, [[0, 1]] * 3, clicked=[[0]] * 3); print(learner.rounds)"
    assert in_new_process(SCRIPT.format(setup=TRAINED, call=call)) == "4"


def test_a_save_holds_no_copy_of_the_model(in_new_process):
    call = "learner.save('model'); print(os.path.getsize('model') == len(before) > 10**8)"
    assert in_new_process(SCRIPT.format(setup=TRAINED, call=call)) == "True"


@pytest.mark.parametrize(
    "call",
    ["ledger.click(text, 1)", "ledger.learner.add_labels([text])", "hashed.select({'k': text})"],
)
def test_an_id_or_token_beyond_the_limit_is_refused_without_a_copy(in_new_process, call):
    setup = LEDGER + "; hashed = Learner(3, Hashed(), size=1); text = 'é' * (100 << 20)"
    script = SCRIPT.format(setup=setup, call=call).replace(
        "except MemoryError:", "except ValueError as error:\n    print('1 MiB' in str(error))"
    )
    assert in_new_process(script).split() == ["True", "True"]


def test_a_pending_decision_keeps_a_filter_in_four_bytes_an_id(in_new_process):
    script = """
    import psutil
    ids = [f"item-{i}" for i in range(5000)]
    ledger, before = Ledger(Learner(ids, 0, size=1)), psutil.Process().memory_info().rss
    for i in range(3000):
        ledger.select([], id=i, eligible=ids[i : i + 2000])
    print((psutil.Process().memory_info().rss - before) / 3000 / 2000)
    """
    assert 4 <= float(in_new_process(script)) < 5


def test_a_decision_takes_its_held_clicks_without_a_list_of_them(in_new_process):
    setup = LEDGER + "; [ledger.click('a', i) for i in range(900_000)]"
    call = "taken = bytearray(58 << 20); ledger.select([0, 0], id='a')"
    call += "; print(ledger.stats()['clicks'])"
    assert in_new_process(SCRIPT.format(setup=setup, call=call)) == "2"
