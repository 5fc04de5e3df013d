"""The estimators against their formulas, and their intervals against a truth that is known."""

import numpy as np
import pandas as pd
import pytest

from shortlist import Learner, evaluate

LABELS, SEGMENTS = 8, 4
# By segment and label. Each segment has its own order of liking.
CHANCES = np.array([np.roll(np.linspace(0.8, 0.1, LABELS), 2 * s) for s in range(SEGMENTS)])
BEST = np.argsort(-CHANCES, axis=1)[:, :2]
FIXED = np.tile([0, 1], (SEGMENTS, 1))


def draw(seed, requests, epsilon, rate=1.0, looks=(1.0, 1.0), slates=FIXED):
    """A log of `slates` under epsilon, made without the library."""
    rng = np.random.default_rng(seed)
    segments = rng.integers(SEGMENTS, size=requests)
    uniform = np.argsort(rng.random((requests, LABELS)), axis=1)[:, :2]
    shown = np.where(rng.random((requests, 1)) < epsilon, uniform, slates[segments])
    clicks = rng.random(shown.shape) < rate * CHANCES[segments[:, None], shown] * looks
    columns = {
        "request": np.repeat(np.arange(requests), 2),
        "position": np.tile([1, 2], requests),
        "label": shown.ravel(),
        "click": clicks.ravel().astype(int),
        "propensity": ((shown == slates[segments]) * (1 - epsilon) + epsilon / LABELS).ravel(),
        "segment": np.repeat(segments, 2).astype(float),
    }
    return pd.DataFrame(columns)


def truth(slates, epsilon=0.0, rate=1.0, looks=(1.0, 1.0)):
    own = np.take_along_axis(CHANCES, slates, axis=1).mean(axis=0)
    return rate * ((1 - epsilon) * own + epsilon * CHANCES.mean()) @ looks


def showing(slates):
    return lambda row, eligible: slates[int(row["segment"])]


def holds(estimate, value):
    return estimate.low <= value <= estimate.high


def test_ips_and_snips_are_their_formulas():
    log = draw(0, 500, 0.5)
    result = evaluate(showing(BEST), log, epsilon=0.1)
    matches = BEST[log.segment.astype(int), log.position - 1] == log.label
    weights = (0.9 * matches + 0.1 / LABELS) / log.propensity
    by_position = weights / weights.groupby(log.position).transform("mean")
    assert result.estimates["ips"].value == pytest.approx(weights @ log.click / 500)
    assert result.estimates["snips"].value == pytest.approx(by_position @ log.click / 500)
    assert result.logged.value == pytest.approx(log.click.sum() / 500)
    assert result.clicks == result.estimates["dr"]
    assert result.lift.value == pytest.approx(result.clicks.value - result.logged.value)
    assert (result.requests, result.max_weight) == (500, pytest.approx(weights.max()))
    assert result.effective_size == pytest.approx(weights.sum() ** 2 / (weights @ weights) / 2)


@pytest.mark.filterwarnings("ignore:.*were not eligible")
@pytest.mark.filterwarnings("ignore:.*no row has a click")
@pytest.mark.parametrize(
    ("requests", "epsilon", "world"),
    [
        (300, 0.3, {}),
        (300, 0.02, {}),
        (300, 0.3, {"looks": (1.0, 0.3)}),
        (300, 0.1, {"rate": 0.02}),
    ],
    ids=["plain", "little exploration", "position bias", "five clicks"],
)
def test_intervals_hold_the_truth(requests, epsilon, world):
    value, logged, hits = truth(BEST, **world), truth(FIXED, epsilon, **world), []
    for seed in range(50):
        log = draw(seed, requests, epsilon, **world)
        it = evaluate(showing(BEST), log)
        own = [holds(each, value) for each in it.estimates.values()]
        hits.append([*own, holds(it.logged, logged), holds(it.lift, value - logged)])
    assert np.mean(hits, axis=0).min() >= 0.92


def test_ips_and_dr_are_unbiased_and_dr_errs_less():
    results = [evaluate(showing(BEST), draw(seed, 600, 0.5)).estimates for seed in range(50)]
    ips, dr = (np.array([it[name].value for it in results]) - truth(BEST) for name in ("ips", "dr"))
    for errors in ips, dr:
        assert abs(errors.mean()) < 3 * errors.std() / np.sqrt(len(errors))
    assert dr.std() < 0.8 * ips.std()


def test_equal_policies_are_seldom_told_apart():
    world = {"slates": FIXED[:, ::-1]}
    results = [evaluate(showing(FIXED), draw(s, 300, 0.3, **world), epsilon=0.3) for s in range(50)]
    assert np.mean([it.verdict != "cannot tell" for it in results]) <= 0.07


def test_enough_data_gives_a_narrow_interval_and_a_verdict():
    log = draw(0, 10_000, 0.2)
    better, worse = (evaluate(showing(slates), log) for slates in (BEST, (BEST + 6) % LABELS))
    assert holds(better.clicks, truth(BEST))
    assert better.clicks.high - better.clicks.low < truth(BEST) / 5
    assert (better.verdict, worse.verdict, better.requests_needed) == ("better", "worse", None)
    assert better.unsupported == 0
    surer = evaluate(showing(BEST), log, confidence=0.999).clicks
    assert surer.low < better.clicks.low < better.clicks.high < surer.high


def test_the_requests_said_to_be_needed_are_right_within_a_factor_of_three():
    small = [evaluate(showing(BEST), draw(seed, 200, 0.1)) for seed in range(9)]
    needed = int(np.median([it.requests_needed or 200 for it in small]))
    too_few, plenty = (
        [evaluate(showing(BEST), draw(seed, requests, 0.1)).verdict for seed in range(9)]
        for requests in (needed // 3, needed * 3)
    )
    assert too_few.count("better") < 0.8 * 9 < plenty.count("better")


def test_a_log_with_no_click_has_an_interval_with_width():
    with pytest.warns(UserWarning, match="no row has a click"):
        it = evaluate(showing(BEST), draw(0, 300, 0.3, rate=0))
    assert it.clicks.value == it.clicks.low == it.lift.value == 0
    assert it.lift.low < 0 < it.logged.high < it.clicks.high
    assert (it.verdict, it.requests_needed > 300) == ("cannot tell", True)


def test_a_policy_that_never_matches_could_earn_anything():
    with pytest.warns(UserWarning, match="not eligible, such as 98, 99"):
        it = evaluate(lambda row, eligible: [98, 99], draw(0, 300, 0.3))
    assert (it.clicks.low, it.clicks.high, it.verdict) == (0, 2, "cannot tell")
    assert (it.unsupported, it.effective_size, it.max_weight) == (pytest.approx(1, 1e-3), 0, 0)


def test_unsupported_is_the_share_that_the_log_could_not_show():
    it = evaluate(Learner(2 * LABELS, ["segment"], size=2), draw(0, 3000, 0.5), epsilon=1)
    assert it.unsupported == pytest.approx(0.5, abs=0.03)
    assert it.clicks.low < CHANCES.mean() < CHANCES.mean() + 0.95 < it.clicks.high


def test_the_logged_slate_is_not_called_better_before_exploration_has_had_its_say():
    log = draw(0, 30, 0.02).query("propensity > 0.9")
    it = evaluate(showing(FIXED), log)
    assert it.verdict == "cannot tell"
    assert holds(it.lift, truth(FIXED) - truth(FIXED, 0.02))


@pytest.mark.filterwarnings("ignore:.*were not eligible")
def test_heavy_choices_that_were_never_shown_are_allowed_for_amid_noisy_weights():
    """Of 300 labels, the policy differs in a twentieth of the requests, where it always earns."""
    hits = []
    for seed in range(30):
        rng = np.random.default_rng(seed)
        differs = rng.random(1000) < 0.05
        shown = np.where(rng.random(1000) < 0.5, rng.integers(300, size=1000), 0)
        click = np.where(shown == 1, differs, rng.random(1000) < 0.2 * (shown == 0))
        columns = {"label": shown, "click": click * 1, "propensity": (shown == 0) / 2 + 1 / 600}
        log = pd.DataFrame(columns | {"differs": differs * 1.0})
        it = evaluate(lambda row, eligible: [int(row["differs"])], log)
        hits.append(holds(it.clicks, 0.05 + 0.95 * 0.2))
    assert np.mean(hits) >= 0.92


def test_propensities_of_whole_slates_are_found_out():
    log = draw(0, 1000, 0.5)
    with pytest.warns(UserWarning, match="average .* not of the whole slate"):
        it = evaluate(showing(FIXED), log.assign(propensity=log.propensity**2))
    assert it.verdict == "cannot tell"


def test_a_tiny_propensity_gives_finite_figures():
    log = draw(0, 50, 0.5)
    log.loc[0, ["label", "click", "propensity"]] = [7, 1, 1e-300]
    with pytest.warns(UserWarning, match="weights of the policy average"):
        it = evaluate(showing(FIXED), log, epsilon=0.5)
    assert np.isfinite([it.clicks.low, it.estimates["ips"].high, it.effective_size]).all()
    assert it.verdict == "cannot tell"
