import copy
import math
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest

from shortlist import Learner, Ledger, ModelFileError

SAVED = Path(__file__).with_name("version-1.ledger")


def traffic(ledger, start, stop):
    """Decisions a second apart, with clicks that are early, on time, late and repeated."""
    for i in range(start, stop):
        rng = np.random.default_rng(i)
        ledger.record(rng.normal(size=2), rng.permutation(["a", "b", "c"])[:2], id=i, at=i)
        ledger.click(i + int(rng.integers(-90, 20)), "abc"[rng.integers(3)], at=i)


@pytest.mark.parametrize("stop", [0, 30, 200, 400])
def test_a_loaded_ledger_goes_on_as_the_saved_one_does(make, state, tmp_path, stop):
    ledger = make(capacity=50)
    traffic(ledger, 0, stop)
    ledger.save(tmp_path / "saved", {"offsets": [stop, 2**70], "é": None})
    loaded = Ledger.load(tmp_path / "saved")
    assert loaded.metadata == {"offsets": [stop, 2**70], "é": None}
    assert (loaded.window, loaded.capacity, type(loaded.learner)) == (60, 50, Learner)
    for each in (ledger, loaded):
        traffic(each, stop, 500)
    assert state(loaded) == state(ledger)


def test_a_ledger_of_format_version_1_loads_and_saves_again_unchanged(tmp_path, log, lines):
    ledger = Ledger.load(SAVED, log=log, clock=lambda: 100.0)
    assert ledger.metadata == {"offset": 41}
    ledger.save(tmp_path / "again", ledger.metadata)
    assert (tmp_path / "again").read_bytes() == SAVED.read_bytes()
    assert not ledger.click("settled", "news")
    assert ledger.stats()["late_clicks"] == 1
    ledger.record({"age": 20}, ["music"], id="early")
    assert ledger.settle(math.inf) == 2
    assert ledger.learner.clicks.tolist() == [1, 1, 1]
    pending = lines()[1]
    assert pending["row"] == {"columns": [0, 2], "values": [54, 1]}
    assert (pending["id"], pending["exclude"], pending["seed"]) == (17, ["music"], 5)


def test_a_ledger_of_format_version_2_loads_and_saves_again_unchanged(tmp_path):
    saved = SAVED.with_name("version-2.ledger")
    ledger = Ledger.load(saved, clock=lambda: 100.0)
    ledger.save(tmp_path / "again", ledger.metadata)
    assert (tmp_path / "again").read_bytes() == saved.read_bytes()
    twin = copy.copy(ledger.learner)
    twin.update([54], ["news", "music"], rewards=[0, 0.4], pairs=[0.9, 0.2])
    assert ledger.settle(math.inf) == 1
    assert ledger.learner.to_bytes() == twin.to_bytes()


def load(path, data):
    path.write_bytes(data)
    return Ledger.load(path)


def sealed(body):
    return bytes(body) + struct.pack("<I", zlib.crc32(body))


def test_every_truncation_and_every_flipped_byte_is_refused(tmp_path):
    whole = SAVED.read_bytes()
    for at in range(len(whole)):
        for data in (whole[:at], whole[:at] + bytes([whole[at] ^ 0xFF]) + whole[at + 1 :]):
            with pytest.raises(ModelFileError, match="broken"):
                load(tmp_path / "broken", data)


def test_damage_under_a_right_checksum_is_refused_or_gives_a_ledger_that_works(tmp_path):
    body, refused = SAVED.read_bytes()[:-4], 0
    for at in range(len(body)):
        for mask in (0x01, 0x80):
            data = bytearray(body)
            data[at] ^= mask
            try:
                ledger = load(tmp_path / "forged", sealed(data))
            except ModelFileError:
                refused += 1
            else:
                assert ledger.settle(math.inf) == 1
    assert refused > len(body) / 2


def test_a_newer_format_and_a_model_are_refused_by_name(tmp_path):
    body = SAVED.read_bytes()[:-4]
    with pytest.raises(ModelFileError, match="version 3, which is newer"):
        load(tmp_path / "file", sealed(body[:8] + b"\3" + body[9:]))
    with pytest.raises(ModelFileError, match="not a saved shortlist ledger"):
        load(tmp_path / "file", Learner(2, 0, size=1).to_bytes())


def test_a_saved_ledger_that_is_loaded_as_a_learner_points_to_ledger_load():
    with pytest.raises(ModelFileError, match=r"but a ledger: read it with Ledger\.load"):
        Learner.load(SAVED)
