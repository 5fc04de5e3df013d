"""A saved learner goes on as if it had not been, and a damaged one is refused."""

import copy
import pickle
import struct
import zlib

import numpy as np
import pytest

from kinds import FIRST_RULE, KINDS, each_kind, play, rows
from shortlist import Hashed, Learner, ModelFileError


def through_a_file(learner, folder):
    learner.save(folder / "model")
    assert (folder / "model").read_bytes() == learner.to_bytes()
    return Learner.load(str(folder / "model"))


WAYS = {
    "file": through_a_file,
    "memoryview": lambda learner, _: Learner.from_bytes(memoryview(learner.to_bytes())),
    "pickle": lambda learner, _: pickle.loads(pickle.dumps(learner)),
    "pickle 0": lambda learner, _: pickle.loads(pickle.dumps(learner, 0)),
    "copy": lambda learner, _: copy.copy(learner),
    "deepcopy": lambda learner, _: copy.deepcopy(learner),
}


def sealed(body):
    return bytes(body) + struct.pack("<I", zlib.crc32(body))


@each_kind
def test_a_learner_loaded_after_every_step_goes_on_bit_for_bit(kind):
    kept, loaded = kind.new(), kind.new()
    probes = rows(5, seed=99)
    for step in range(60):
        for learner in kept, loaded:
            play(learner, 5, seed=step)
            if step % 9 == 4 and not kind.paper:
                learner.decay(0.8)
            if step % 13 == 6:
                gone = learner.labels[step % 6]
                learner.remove_labels([gone])
                learner.add_labels([gone])
        loaded = Learner.from_bytes(loaded.to_bytes())
        assert loaded.to_bytes() == kept.to_bytes()
        for options in {}, {"explore": "sample", "seed": step}:
            assert loaded.select_many(probes, **options) == kept.select_many(probes, **options)


@each_kind
@pytest.mark.parametrize("way", WAYS)
def test_every_way_of_saving_gives_an_equal_and_separate_learner(kind, way, tmp_path):
    learner = kind.trained()
    before = learner.to_bytes()
    twin = WAYS[way](learner, tmp_path)
    assert type(twin) is Learner
    for name in "labels", "features", "options", "rounds", "rule":
        assert getattr(twin, name) == getattr(learner, name)
    play(twin, 7, seed=5)
    assert learner.to_bytes() == before
    assert play(learner, 7, seed=5).to_bytes() == twin.to_bytes()


def test_a_learner_saved_in_its_warm_up_can_still_be_calibrated():
    learner = KINDS["warming-up"].trained()
    twin = copy.copy(learner)
    for each in learner, twin:
        each.calibrate(rows(40, seed=3))
    assert twin.to_bytes() == learner.to_bytes()


def test_a_cost_function_is_saved_as_numbers_and_not_called_again():
    calls = []
    cost = lambda j, s: calls.append((j, s)) or 1 / j  # noqa: E731
    learner = Learner(6, 4, miss_cost=0.6, position_costs=cost, max_size=2)
    twin = play(pickle.loads(pickle.dumps(learner)), 20)
    assert calls == [(1, 1), (1, 2), (2, 2)]
    assert twin.options["position_costs"] == [[1], [1, 0.5]]


def test_raw_rows_are_saved_only_until_the_scaling_freezes():
    learner, secret = Learner(2, 1, size=1), 123.456789
    learner.update_many([[secret], [1.0]], [[0], [0]], clicked=[[], []])
    assert struct.pack("<d", secret) in learner.to_bytes()
    learner.update_many(np.ones((254, 1)), [[0]] * 254, clicked=[[]] * 254)
    assert struct.pack("<d", secret) not in learner.to_bytes()


def test_a_model_written_in_many_pieces_loads(tmp_path):
    learner = Learner(100, 200, size=1, covariance="full", scaling="unit")
    learner.update_full(np.ones((1, 200)), np.eye(1, 100))
    assert len(learner.to_bytes()) > 3 * 2**22
    assert through_a_file(learner, tmp_path).to_bytes() == learner.to_bytes()


def test_a_wide_sparse_model_saves_only_what_it_has_met():
    learner = Learner(1000, Hashed(2**26), size=2)
    learner.update(["a", "b"], [5, 7], clicked=[7])
    assert len(learner.to_bytes()) < 9 * 1000 + 1000


@each_kind
def test_every_truncation_and_any_addition_is_refused(kind):
    saved = kind.trained().to_bytes()
    for damaged in [saved[:length] for length in range(len(saved))] + [saved + b"\0", saved * 2]:
        with pytest.raises(ModelFileError):
            Learner.from_bytes(damaged)


@each_kind
def test_every_flipped_byte_is_refused(kind):
    saved = kind.trained().to_bytes()
    for at in range(len(saved)):
        for mask in 0xFF, 1 << at % 8:
            with pytest.raises(ModelFileError):
                Learner.from_bytes(saved[:at] + bytes([saved[at] ^ mask]) + saved[at + 1 :])


@each_kind
def test_a_truncation_is_refused_even_with_a_right_checksum(kind):
    body = kind.trained().to_bytes()[:-4]
    for damaged in [body[:length] for length in range(len(body))] + [body + b"\0"]:
        with pytest.raises(ModelFileError):
            Learner.from_bytes(sealed(damaged))


@each_kind
@pytest.mark.filterwarnings("ignore:a dict has no key")
def test_wrong_contents_with_a_right_checksum_are_refused_or_usable(kind):
    body, refused = kind.trained().to_bytes()[:-4], 0
    patches = [b"\xff" * 8, struct.pack("<Q", 2**40), struct.pack("<d", 1e308), b"\0", b"\2"]
    for at in range(12, len(body)):
        for patch in patches:
            try:
                learner = Learner.from_bytes(sealed(body[:at] + patch + body[at + len(patch) :]))
            except ModelFileError:
                refused += 1
                continue
            x = {} if learner.features != 4 else rows(1)[0]
            slate = learner.select(x)
            assert len(slate) == len(set(slate) & set(learner.labels))
            learner.update(x, slate, clicked=slate[:1])
    assert refused > len(body)


@pytest.mark.parametrize(
    ("right", "wrong", "why"),
    [
        (b"\4\0\0\0\0\0\0\0news", b"\4\0\0\0\0\0\0\0\xffews", "not UTF-8"),
        (b"\4\0\0\0\0\0\0\0news", b"\4\0\0\0\0\0\0\x7fnews", "cut short"),
        (b"x|y", b"k:v", "'k:v' is repeated"),
        (b"unit", b"tiny", "scaling is 'tiny'"),
        (struct.pack("<d", 0.7), struct.pack("<d", -0.7), "exploration is -0.7"),
        (struct.pack("<d", 0.7), struct.pack("<d", np.nan), "not finite"),
        (struct.pack("<Q", 300), struct.pack("<Q", 3), "shows do not match"),
        (struct.pack("<QB", 6, 1), struct.pack("<QB", 2**60, 1), "count exceeds"),
        (b"SHORTLST\1", b"SHORTLST\0", "version is 0"),
    ],
)
def test_wrong_contents_are_named(right, wrong, why):
    body = KINDS["diagonal"].trained(**FIRST_RULE).to_bytes()[:-4]
    with pytest.raises(ModelFileError, match=why):
        Learner.from_bytes(sealed(body.replace(right, wrong, 1)))


def test_a_newer_format_is_refused_by_name():
    with pytest.raises(ModelFileError, match=r"format version 3, which is newer.*upgrade"):
        Learner.from_bytes(b"SHORTLST\3\0\0\0and whatever it may hold")


def test_a_pickle_is_not_a_model_and_the_error_names_the_file(tmp_path):
    (tmp_path / "pickled").write_bytes(pickle.dumps(Learner(2, 1, size=1)))
    with pytest.raises(ModelFileError, match=r"pickled.*not a saved shortlist model"):
        Learner.load(tmp_path / "pickled")
    assert issubclass(ModelFileError, ValueError)


def test_bytes_and_paths_are_not_taken_for_each_other():
    with pytest.raises(TypeError, match="load takes a path"):
        Learner.from_bytes("model")
    for use in Learner.load, Learner(2, 1, size=1).save:
        with pytest.raises(TypeError, match="path is of type int"):
            use(1)
