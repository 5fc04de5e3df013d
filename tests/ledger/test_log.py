import errno
import json
import math
import os

import pytest

from disks import room_for
from shortlist import DataFileError, Learner, Ledger

X = [0.5, -1.0]


def test_the_log_has_the_learner_and_then_all_that_it_was_taught_in_order(make, clock, lines):
    ledger = make(missing="mean")
    (start,) = lines()
    assert (start["format"], start["version"], start["round"]) == ("shortlist-log", 2, 0)
    assert (start["labels"], start["features"]) == (["a", "b", "c"], 2)
    assert start["options"] == ledger.learner.options
    assert start["checksum"].to_bytes(4, "little") == ledger.learner.to_bytes()[-4:]

    slate = ledger.select([None, 0.1], id="r", exclude=["c"], explore="sample", seed=5)
    ledger.click("r", "b")
    ledger.remove_labels(["a"])
    clock.now += 60
    ledger.settle()
    ledger.decay(0.5)
    assert lines()[1:] == [
        {"type": "remove_labels", "round": 0, "time": 1000, "ids": ["a"]},
        {"type": "decision", "round": 0, "time": 1000, "id": "r"}
        | {"row": {"columns": [0, 1], "values": [None, 0.1]}}
        | {"size": None, "eligible": None, "exclude": ["c"], "explore": "sample", "seed": 5}
        | {"rounds": 0, "shown": slate.labels, "clicked": ["b"], "removed": ["a"]}
        | {"estimates": slate.estimates.tolist()},
        {"type": "decay", "round": 1, "time": 1060, "keep": 0.5},
    ]


def test_a_recorded_decision_logs_what_was_told_of_its_choice(make, lines):
    ledger = make()
    ledger.record(X, ["a"], id=1, eligible=["a", "gone"], explore="none", rounds=12)
    ledger.record(X, ["a"], id=2)
    ledger.settle(math.inf)
    told = [(line["eligible"], line["explore"], line["rounds"]) for line in lines()[1:]]
    assert told == [(["a", "gone"], "none", 12), (None, None, None)]


def test_any_text_and_number_reads_back_exactly_from_printable_ascii(log, lines):
    text, row = 'a"\\\n\r\x00\x1b[2J\x7f\x85\u2028é😀', [5e-324, 1e30, 0.1 + 0.2, -1e-7]
    ledger = Ledger(Learner([text], [text, "b", "c", "d"], size=1), log=log)
    ledger.select(row, id=text)
    ledger.settle(math.inf)
    assert all(32 <= byte < 127 for byte in log.read_bytes().replace(b"\n", b""))
    start, decision = lines()
    assert start["features"][0] == decision["id"] == decision["shown"][0] == text
    assert decision["row"]["values"] == row


@pytest.mark.parametrize(
    ("call", "room"),
    [
        (lambda it: it.settle(), 1_500_000),
        (lambda it: it.select(X, id="new"), 300),
        (lambda it: it.record(X, ["a"], id="new"), 0),
        (lambda it: it.decay(0.5), 10),
        (lambda it: it.remove_labels(["a"]), 10),
    ],
)
def test_a_full_disk_changes_nothing_and_the_call_can_be_repeated(
    make, clock, log, lines, state, call, room
):
    ledger = make(capacity=10_000)
    for i in range(9000):
        ledger.record(X, ["a"], id=i)
    clock.now += 60
    before = state(ledger)
    with room_for(log.stat().st_size + room), pytest.raises(OSError, match=r"log\.jsonl") as raised:
        call(ledger)
    assert raised.value.errno == errno.EFBIG
    assert state(ledger) == before
    call(ledger)
    ledger.settle()
    assert sum(line["type"] == "decision" for line in lines()) == ledger.learner.rounds == 9000


def test_a_restart_drops_a_torn_line_wherever_it_was_cut(make, log, lines):
    ledger = make()
    ledger.decay(0.5)
    whole = log.read_bytes()
    for cut in range(len(whole)):
        log.write_bytes(whole[:cut])
        make()
        assert [line["type"] for line in lines()] == ["start"] * (1 + (b"\n" in whole[:cut]))


def test_a_log_that_was_emptied_from_outside_goes_on(make, log, lines):
    ledger = make()
    os.truncate(log, 0)
    ledger.decay(0.5)
    make()
    assert [line["type"] for line in lines()] == ["decay", "start"]


def test_another_kind_of_file_is_never_cut_or_added_to(make, log):
    log.write_text('{"type":"order"}\nno line end')
    with pytest.raises(DataFileError, match="other than a ledger's log"):
        make()
    assert log.read_text() == '{"type":"order"}\nno line end'


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="no named pipes")
def test_a_pipe_is_refused_and_not_waited_for(make, log):
    os.mkfifo(log)
    with pytest.raises(OSError, match="not a regular file"):
        make()


def test_log_to_moves_on_to_another_file_or_to_none(make, tmp_path, lines):
    ledger, second = make(), tmp_path / "second.jsonl"
    with pytest.raises(FileNotFoundError):
        ledger.log_to(tmp_path / "no folder" / "log")
    ledger.decay(0.1)
    ledger.log_to(second)
    ledger.decay(0.2)
    ledger.log_to(None)
    ledger.decay(0.3)
    assert [line.get("keep") for line in lines()] == [None, 0.1]
    assert [json.loads(line).get("keep") for line in second.read_text().splitlines()] == [None, 0.2]
