"""Labels that share a model: what that teaches, and that pruning, batches and files stay exact."""

import copy
import json
import math
import pickle
import struct
import zlib

import numpy as np
import pytest
from scipy.special import expit

from described import DESCRIBED, apply
from shortlist import Hashed, Learner, Ledger, ModelFileError, _core, train

each_kind = pytest.mark.parametrize("kind", DESCRIBED.values(), ids=DESCRIBED)


def of_row(request, i):
    return {name: each[i] if isinstance(each, list) else each for name, each in request.items()}


def best_scores(learner, x, eligible, exclude, pairs, **how):
    """The score of every label that may be chosen, from calls that prune nothing."""
    ids, among = learner.labels if eligible is None else eligible, {"pairs": pairs}
    margins, widths = (read(x, eligible=ids, **among) for read in (learner.margins, learner.widths))
    scores = dict(zip(ids, margins + widths * ("explore" not in how), strict=True))
    if how.get("explore") == "sample":
        everything = learner.select(x, size=len(ids), eligible=ids, **among, **how)
        scores = dict(zip(everything, everything.scores, strict=True))
    return {label: score for label, score in scores.items() if label not in (exclude or [])}


@each_kind
@pytest.mark.parametrize("level", _core.simd_levels())
def test_a_pruned_slate_is_the_top_of_all_scores(kind, level):
    rng, learner, lengths = np.random.default_rng(1), kind.new(150), []
    learner._use_simd(level)
    for _ in range(70):
        apply(kind.change(learner, rng), learner)
        X, request = kind.rows(rng, 3), kind.request(learner, rng, 3)
        if "miss_cost" in kind.options and "seed" in request:
            continue
        slates = learner.select_many(X, **request)
        # Only the first row of a sample has the draws of a single request.
        for i in range(1 if "seed" in request else 3):
            scores, slate = best_scores(learner, X[i], **of_row(request, i)), slates[i]
            assert slate == learner.select(X[i], **of_row(request, i))
            assert slate.scores.tolist() == sorted(scores.values(), reverse=True)[: len(slate)]
            assert slate.scores.tolist() == [scores[label] for label in slate]
            if "size" in kind.options:
                assert len(slate) == min(3, len(scores))
            lengths.append(len(slate))
    assert np.mean(lengths) > 1


@pytest.mark.parametrize("magnitude", [1e-200, 1e-25, 1e5, 1e18, 1e29])
@pytest.mark.parametrize("density", [1, 0.04])
def test_the_bounds_on_offsets_hold_at_any_magnitude(magnitude, density):
    rng = np.random.default_rng(0)

    def values(*shape):
        sizes = rng.choice([magnitude, 1], shape)
        return rng.uniform(-9, 9, shape) * sizes * (rng.random(shape) < density)

    learner = Learner(99, 30, size=4, label_features=70, label_rows=values(99, 70), scaling="none")
    for x in values(60, 30):
        slate, scores = learner.select(x), learner.margins(x) + learner.widths(x)
        assert np.isfinite(scores).all()
        assert slate.scores.tolist() == sorted(scores, reverse=True)[:4]
        learner.update(x, slate, rewards=rng.random(4) < 0.3)


def test_a_threshold_shows_every_label_whose_upper_chance_clears_it():
    rng, kind = np.random.default_rng(0), DESCRIBED["labels, chosen"]
    learner = kind.new(200, max_size=None)
    for _ in range(30):
        apply(kind.change(learner, rng), learner)
        uppers = expit(learner.margins([]) + learner.widths([]))
        assert set(learner.select([])) == set(np.array(learner.labels)[uppers > 0.3])


@each_kind
def test_a_batch_equals_its_loop_and_a_failed_one_leaves_no_trace(kind):
    rng, batch, loop = np.random.default_rng(2), kind.new(), kind.new()
    for count in 1, 6, 270, 9, 300:
        (X, shown), told = kind.feedback(batch, rng, count)
        with pytest.raises(ValueError, match=f"row {count - 1}:"):
            batch.update_many(X, [*shown[:-1], [-1]], **told)
        batch.update_many(X, shown, **told)
        for i in range(count):
            loop.update(X[i], shown[i], **of_row(told, i))
        assert batch.to_bytes() == loop.to_bytes()


@each_kind
def test_a_learner_loaded_after_every_call_goes_on_bit_for_bit(kind):
    rng, kept, loaded = np.random.default_rng(3), kind.new(), kind.new()
    while kept.rounds < 600:
        apply(kind.change(kept, rng), kept, loaded)
        loaded = Learner.from_bytes(loaded.to_bytes())
        assert loaded.to_bytes() == kept.to_bytes()
        X, request = kind.rows(rng, 3), kind.request(kept, rng, 3)
        assert loaded.select_many(X, **request) == kept.select_many(X, **request)


@pytest.mark.parametrize("rounds", [5, 600])
def test_wrong_contents_with_a_right_checksum_are_refused_or_usable(rounds):
    rng, kind = np.random.default_rng(0), DESCRIBED["both, chosen"]
    learner, refused = kind.new(3), 0
    apply(("update_many", *kind.feedback(learner, rng, rounds)), learner)
    body = learner.to_bytes()[:-4]
    for at in range(12, len(body)):
        for patch in b"\xff" * 8, struct.pack("<d", 1e308), b"\0", b"\2":
            damaged = body[:at] + patch + body[at + len(patch) :]
            try:
                loaded = Learner.from_bytes(damaged + struct.pack("<I", zlib.crc32(damaged)))
            except ModelFileError:
                refused += 1
                continue
            slate = loaded.select({}, pairs=[{}] * 3)
            assert len(slate) == len(set(slate) & set(loaded.labels))
            loaded.update({}, slate, clicked=slate[:1])
    assert refused > len(body) / 2


@each_kind
def test_a_ledger_its_saved_copy_and_its_log_all_learn_what_the_learner_would(kind, tmp_path):
    rng, twin, log = np.random.default_rng(4), kind.new(), tmp_path / "log"
    ledger = Ledger(kind.new(), log=log)
    for step in range(12):
        X, request, slates = kind.rows(rng, 30), kind.request(twin, rng, 30), []
        for i, x in enumerate(X):
            slates.append(twin.select(x, **of_row(request, i)))
            if i % 2:
                ledger.record(x, slates[i], id=30 * step + i)
            else:
                assert ledger.select(x, id=30 * step + i, **of_row(request, i)) == slates[i]
            for label in slates[i][: i % 3]:
                ledger.click(30 * step + i, label)
        ledger.save(tmp_path / "ledger")
        loaded = Ledger.load(tmp_path / "ledger")
        for i, x in enumerate(X):
            twin.update(x, slates[i], clicked=slates[i][: i % 3])
        for each in ledger, loaded:
            each.settle(math.inf)
            assert each.learner.to_bytes() == twin.to_bytes()
        if not (change := kind.change(twin, rng))[0].startswith("update"):
            apply(change, ledger, twin)
    ledger.log_to(None)
    assert json.loads(log.read_text().splitlines()[0])["version"] == 2
    assert train(log).learner.to_bytes() == twin.to_bytes()


@pytest.mark.parametrize("carry", [copy.deepcopy, lambda it: pickle.loads(pickle.dumps(it))])
def test_slates_carry_their_pair_rows_even_through_a_pickle(carry):
    rng, kind = np.random.default_rng(0), DESCRIBED["pairs"]
    X, pairs = kind.rows(rng, 5), rng.normal(size=(5, 40, 2))
    told, batch, loop = kind.new(), kind.new(), kind.new()
    slates, rewards = told.select_many(X, pairs=pairs), rng.random((5, 3))
    own = [rows[ids] for rows, ids in zip(pairs, slates.labels, strict=True)]
    told.update_many(X, slates.labels, rewards=rewards, pairs=own)
    batch.update_many(X, carry(slates), rewards=rewards)
    for x, slate, y in zip(X, slates, rewards, strict=True):
        loop.update(x, carry(slate), rewards=y)
    assert told.to_bytes() == batch.to_bytes() == loop.to_bytes()


def test_a_new_label_starts_from_what_others_like_it_have_taught():
    rng, genres = np.random.default_rng(0), ["drama", "war"]
    films = {k: {"genre": genres[k % 2]} for k in range(40)}
    learner = Learner(films, 1, size=2, label_features={"genre": genres})
    for age in rng.uniform(10, 70, 2000):
        slate = learner.select([age])
        chances = [0.4 if (age > 40) == label % 2 else 0.05 for label in slate]
        learner.update([age], slate, rewards=rng.random(2) < chances)
    learner.add_labels({100: {"genre": "drama"}, 101: {"genre": "war"}})
    young, old = learner.predict_proba([[15], [65]], eligible=[100, 101])
    assert young[0] > 2 * young[1]
    assert old[1] > 2 * old[0]


def test_without_features_a_new_label_starts_at_the_catalogues_click_rate():
    rng, learner = np.random.default_rng(0), Learner(300, 0, size=5)
    learner.update_full(np.empty((100, 0)), rng.random((100, 300)) < 0.02)
    learner.add_labels([300])
    assert learner.predict_proba([])[-1] == pytest.approx(0.02, rel=0.25)


def test_a_new_row_changes_a_labels_offset_and_nothing_that_it_learned_for_itself():
    rng, kind = np.random.default_rng(0), DESCRIBED["labels"]
    learner, (x,), (old, new) = kind.new(), kind.rows(rng, 1), rng.normal(size=(2, 5))
    learner.set_label_rows({1: old})
    apply(("update_many", *kind.feedback(learner, rng, 300)), learner)
    learner.add_labels({98: old, 99: new})
    before = learner.margins(x, eligible=[1, 98, 99])
    learner.set_label_rows({1: new})
    assert learner.margins(x, eligible=[1]) == pytest.approx(before[0] - before[1] + before[2])
    assert before[0] != pytest.approx(before[1])


def test_fully_labelled_rows_leave_like_labels_alike():
    learner, X = Learner(6, 2, size=1), np.random.default_rng(0).normal(size=(300, 2))
    learner.update_full(X, np.tile(X > 0, 3))
    assert len(set(learner.margins(X[0]))) == len(set(learner.widths(X[0]))) == 2


def test_an_optimistic_sample_is_a_third_of_the_way_up_the_whole_width():
    centred, optimistic = (Learner(30, 0, size=30, sampling=s) for s in ("centred", "optimistic"))
    fresh = centred.select([], explore="sample", seed=1)
    draws = dict(zip(fresh, fresh.scores / fresh.widths, strict=True))
    shown = [[0, 1, 2]] * 9000
    for learner in centred, optimistic:
        learner.update_many(np.empty((9000, 0)), shown, rewards=[[0.1, 0.2, 0.3]] * 9000)
    margins, widths, N = (
        centred.margins([]),
        centred.widths([]),
        np.array([*map(draws.get, range(30))]),
    )
    scores = optimistic.select([], explore="sample", seed=1).scores
    assert scores == pytest.approx(np.sort(margins + widths * (1 + N) / 3)[::-1])
    # A centred one leaves out the boost and the growth.
    shows = centred.shows
    boost = 1 + np.log(np.maximum(1, 900 / (shows + 256))) / 2
    factor = boost + 0.125 / 0.45 * np.log(np.maximum(1, 9000 / (shows + 32)))
    scores = centred.select([], explore="sample", seed=1).scores
    assert scores == pytest.approx(np.sort(margins + widths / factor * N)[::-1])


def test_decay_frees_the_shared_weights_of_tokens_that_are_gone():
    learner, sizes = Learner(3, Hashed(), size=1, scaling="unit"), []
    for day in range(60):
        learner.update_many([[f"{day} {i}"] for i in range(300)], [[0]] * 300, rewards=[[1]] * 300)
        learner.decay(0.01)
        sizes.append(learner.nbytes)
    assert max(sizes[40:]) <= 1.1 * max(sizes[:20])


def test_labels_with_rows_that_come_and_go_leave_memory_flat():
    rng, kind = np.random.default_rng(0), DESCRIBED["sparse labels"]
    learner, sizes = kind.new(0, scaling="unit"), []
    for start in range(0, 60_000, 100):
        learner.set_labels(range(start, start + 200), kind.label_rows(rng, 200))
        learner.update(np.ones(30), range(start + 100, start + 110), clicked=[])
        sizes.append(learner.nbytes)
    assert max(sizes[300:]) <= 1.1 * max(sizes[:100])
