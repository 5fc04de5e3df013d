"""What no release may change: saved files, the hash of tokens, the order of ties, and the draws.

The oracles are the formulas of docs/format.md.
"""

import json
import math
import struct
from pathlib import Path

import numpy as np
import pytest

from kinds import KINDS, rows, teach
from shortlist import Hashed, Learner

HERE = Path(__file__).parent
SCORES = json.loads((HERE / "saved_scores.json").read_text())
# From xxHash's reference implementation.
XXH3 = {
    "": 0x2D06800538D394C2,
    "a": 0xE6C632B61E964E1F,
    "city=Oslo": 0x636EAAD8FAF13D78,
    "🎵": 0xAF4A8DAAB10A834D,
    "x" * 300: 0xA5D1B4607DC83554,
}
WORD, GOLDEN = 2**64, 0x9E3779B97F4A7C15


def mix(x):
    x = (x + GOLDEN) % WORD
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9 % WORD
    x = (x ^ x >> 27) * 0x94D049BB133111EB % WORD
    return x ^ x >> 31


def test_there_is_a_saved_file_of_every_kind():
    assert {f"{name}.v1.shortlist" for name in KINDS} <= set(SCORES)
    assert {path.name for path in (HERE / "saved").iterdir()} == set(SCORES)


@pytest.mark.parametrize("name", SCORES)
def test_a_saved_file_gives_the_scores_that_it_gave_when_it_was_written(name):
    learner, then = Learner.load(HERE / "saved" / name), SCORES[name]
    x = then["x"] if isinstance(then["x"], dict) else np.array(then["x"])
    assert learner.to_bytes() == (HERE / "saved" / name).read_bytes()
    assert (learner.rounds, learner.labels) == (then["rounds"], then["labels"])
    pairs = then.get("pairs")
    assert learner.margins(x, pairs=pairs) == pytest.approx(then["margins"], abs=1e-11)
    assert learner.widths(x, pairs=pairs) == pytest.approx(then["widths"], abs=1e-11)
    assert learner.select(x, pairs=pairs).labels == then["slate"]
    assert learner.select(x, pairs=pairs, explore="sample", seed=1).labels == then["sample"]
    teach(learner, x, pairs)
    assert learner.margins(x, pairs=pairs) == pytest.approx(then["margins later"], abs=1e-10)


@pytest.mark.parametrize("buckets", [1, 1000, 2**26])
@pytest.mark.parametrize("token", XXH3, ids=lambda token: token[:9])
def test_a_tokens_column_is_its_xxh3_modulo_the_buckets(token, buckets):
    learner = Learner(1, Hashed(buckets), size=1, covariance="diagonal")
    learner.update([token], [], clicked=[])
    assert struct.pack("<QId", 1, XXH3[token] % buckets, 1.0) in learner.to_bytes()


def test_ties_start_where_the_hash_of_the_row_and_the_round_says():
    learner = Learner(1009, 4, size=1, missing="mean")
    for rounds, x in enumerate([*rows(20), [0] * 4, [1, np.nan, 0, -1e30]]):
        total = 0
        for column, value in enumerate(x):
            (bits,) = (
                (WORD - 1,) if np.isnan(value) else struct.unpack("<Q", struct.pack("<d", value))
            )
            share = (bits ^ bits >> 32) * (2 * column + 1) * GOLDEN % WORD
            total += (share << 29 | share >> 35) if value else 0
        assert learner.select(x).labels == [mix(mix(total % WORD) ^ rounds) % 1009]
        learner.update(x, [], clicked=[])


@pytest.mark.parametrize("seed", [0, 1, 2**64 - 1])
@pytest.mark.parametrize("keys", [XXH3, {i: mix(i % WORD) for i in (0, 1, -1, 2**63 - 1)}])
def test_a_draw_is_a_function_of_the_seed_the_rows_number_and_the_id(keys, seed):
    learner = Learner(list(keys), 0, size=9, sampling="centred")
    slates = learner.select_many([[]] * 3, explore="sample", seed=seed)
    for row, slate in enumerate(slates):
        bits = [divmod(mix(mix((mix(seed) + row) % WORD) ^ keys[label]), 2**32) for label in slate]
        draws = [
            math.sqrt(-2 * math.log((high + 0.5) / 2**32)) * math.cos(math.tau * low / 2**32)
            for high, low in bits
        ]
        assert slate.scores / slate.widths == pytest.approx(draws, abs=1e-12)
