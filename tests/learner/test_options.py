"""What a learner is built from, and what it says of itself."""

import inspect
import math
import re

import numpy as np
import pytest

from kinds import each_kind, play, rows
from shortlist import Hashed, Learner

CHOSEN = {"size": None, "miss_cost": 0.5}
FOR_BOTH_RULES = [
    ({"size": None}, ValueError, "exactly one of size"),
    ({"miss_cost": 0.5}, ValueError, "exactly one of size"),
    ({"size": 0}, ValueError, "size is 0"),
    ({"size": -1}, ValueError, "size is -1"),
    ({"size": 2.0}, TypeError, "size is 2.0"),
    ({"size": True}, TypeError, "size is True"),
    ({"min_size": 0}, ValueError, "min_size has no effect"),
    ({"max_size": 3}, ValueError, "max_size has no effect"),
    ({"position_costs": "constant"}, ValueError, "position_costs has no effect"),
    (CHOSEN | {"miss_cost": 1.5}, ValueError, "miss_cost is 1.5"),
    (CHOSEN | {"miss_cost": math.nan}, ValueError, "miss_cost is NaN"),
    (CHOSEN | {"miss_cost": "0.5"}, TypeError, "miss_cost is '0.5'"),
    (CHOSEN | {"min_size": 3, "max_size": 2}, ValueError, "min_size is 3"),
    (CHOSEN | {"max_size": 0}, ValueError, "max_size is 0"),
    (CHOSEN | {"position_costs": "steep"}, ValueError, "position_costs is 'steep'"),
    (CHOSEN | {"position_costs": lambda j, s: 1}, ValueError, "needs a max_size"),
    (CHOSEN | {"position_costs": lambda j, s: j / s, "max_size": 2}, ValueError, "not increase"),
    (CHOSEN | {"position_costs": lambda j, s: 2, "max_size": 2}, ValueError, r"\(1, 1\) is 2"),
    (CHOSEN | {"position_costs": lambda j, s: None, "max_size": 2}, TypeError, r"\(1, 1\) is None"),
    (CHOSEN | {"position_costs": lambda j, s: 1 / 0, "max_size": 2}, ZeroDivisionError, "zero"),
    ({"unknown": "ignore"}, ValueError, "unknown is 'ignore'.*skip"),
    ({"scaling": None}, TypeError, "scaling is None"),
    ({"labels": -1}, ValueError, "labels is -1"),
    ({"labels": 3.0}, TypeError, "labels is 3.0.*list of ids"),
    ({"labels": True}, TypeError, "labels is True"),
    ({"labels": "abc"}, TypeError, "labels is 'abc'"),
    ({"labels": {"a": [1.0]}}, TypeError, "labels is .*dict"),
    ({"labels": ["a", 1]}, TypeError, "all str or all int"),
    ({"labels": ["a", "a"]}, ValueError, "'a' is repeated"),
    ({"labels": ["\ud800"]}, ValueError, "valid Unicode"),
    ({"features": -1}, ValueError, "features is -1"),
    ({"features": None}, TypeError, "features is None.*list of names"),
    ({"features": Hashed}, TypeError, "features is .*list of names"),
    ({"features": "abc"}, TypeError, "features is 'abc'"),
    ({"features": {"a", "b"}}, TypeError, "features is .*set"),
    ({"features": ["a", 1]}, TypeError, "name in features is 1"),
    ({"features": ["a", "a"]}, ValueError, "repeats the name 'a'"),
    ({"features": {"a": str}}, TypeError, "list of categories.*Hashed"),
    ({"features": {"a": []}}, ValueError, "'a' has no categories"),
    ({"features": {"a": ["n", "n"]}}, ValueError, "repeats the category 'n'"),
]
FOR_THE_DEFAULT_RULE = [
    ({"exploration": -1}, ValueError, "exploration is -1"),
    ({"exploration": math.inf}, ValueError, "exploration is inf"),
    ({"prior_variance": 0}, ValueError, "prior_variance is 0"),
    ({"base_rate": 0}, ValueError, "base_rate is 0"),
    ({"base_rate": 1}, ValueError, "base_rate is 1"),
    ({"covariance": "sparse"}, ValueError, "covariance is 'sparse'"),
    ({"missing": "mean", "scaling": "unit"}, ValueError, 'needs scaling="auto"'),
    ({"examination": []}, ValueError, "examination is empty"),
    ({"examination": [1, 0]}, ValueError, r"examination\[1\] is 0"),
    ({"examination": 0.5}, TypeError, "examination is 0.5"),
    ({"examination": {1, 0.5}}, TypeError, "examination is .*set"),
    ({"alpha": 0.25}, TypeError, "alpha"),
]
FOR_THE_PAPERS_RULE = [
    ({"link": "probit"}, ValueError, "link is 'probit'"),
    ({"radius": 0}, ValueError, "radius is 0"),
    ({"link": "square", "radius": 1.5}, ValueError, "radius is 1.5"),
    ({"delta": 0.5}, ValueError, "delta is 0.5"),
    ({"alpha": -1}, ValueError, "alpha is -1"),
    ({"alpha": 1, "norm_bound": 1}, ValueError, "norm_bound has no effect"),
    ({"alpha": 1, "delta": 0.1}, ValueError, "delta has no effect"),
    ({"project": "none"}, ValueError, "project is 'none'"),
    ({"scaling": "auto"}, ValueError, "paper's rule takes only"),
    ({"examination": [1]}, TypeError, "examination"),
]


@pytest.mark.parametrize(
    ("build", "options", "error", "message"),
    [(Learner, *case) for case in FOR_BOTH_RULES + FOR_THE_DEFAULT_RULE]
    + [(Learner.paper, *case) for case in FOR_BOTH_RULES + FOR_THE_PAPERS_RULE],
)
def test_an_option_that_is_wrong_or_cannot_take_effect_is_refused(build, options, error, message):
    with pytest.raises(error, match=message):
        build(**{"labels": 3, "features": 2, "size": 1} | options)


@each_kind
def test_a_learner_can_be_rebuilt_from_what_it_reports(kind):
    learner = kind.new()
    build = Learner.paper if learner.rule == "paper" else Learner
    rebuilt = build(learner.labels, learner.features, **learner.options)
    assert learner.features == kind.features
    assert rebuilt.select_many(rows(5)) == learner.select_many(rows(5))
    assert (
        play(rebuilt, 20).margins(rows(5)).tolist() == play(learner, 20).margins(rows(5)).tolist()
    )


CHOICES = "exploration", "prior_variance", "base_rate", "sharing", "growth", "sampling", "rescale"


@pytest.mark.parametrize(
    ("given", "chosen"),
    [
        ({}, (0.45, 4, 0.5, True, 0.125, "optimistic", True)),
        (CHOSEN, (0.3, 4, 0.5, False, 0.125, "optimistic", True)),
        ({"base_rate": 0.1}, (0.45, 4, 0.1, False, 0.125, "optimistic", True)),
        ({"exploration": 1}, (1, 4, 0.5, True, 0, "centred", True)),
        ({"exploration": 1, "base_rate": 0.1}, (1, 4, 0.1, False, 0, "centred", False)),
        ({"scaling": "unit"}, (0.45, 4, 0.5, True, 0.125, "optimistic", False)),
        (CHOSEN | {"pair_features": 1}, (0.3, 1, 0.5, True, 0.125, "optimistic", True)),
        ({"label_features": 1, "base_rate": 0.1}, (0.45, 1, 0.1, True, 0.125, "optimistic", True)),
    ],
)
def test_options_hold_what_was_chosen(given, chosen):
    options = Learner([], 2, **{"size": 1} | given).options
    assert tuple(options[name] for name in CHOICES) == chosen


def test_a_chosen_length_explores_enough_to_try_a_new_label():
    picky = Learner(3, 2, miss_cost=0.1, base_rate=0.2).options["exploration"]
    assert picky == pytest.approx(0.6 * (math.log(9) + math.log(4)))


@pytest.mark.parametrize(
    ("features", "dense", "covariance"),
    [
        (256, False, "full"),
        (257, False, "diagonal"),
        (2048, True, "full"),
        (2049, True, "diagonal"),
    ],
)
def test_automatic_covariance_goes_by_width_and_sparsity(features, dense, covariance):
    learner = Learner(2, features, size=1)
    learner.calibrate(np.ones((3, features)) if dense else np.eye(3, features))
    assert learner.options["covariance"] == covariance


def test_numpys_scalars_serve_as_options():
    ours = Learner(np.int32(3), np.uint8(2), size=np.int64(2), base_rate=np.float32(0.25))
    assert ours.to_bytes() == Learner(3, 2, size=2, base_rate=0.25).to_bytes()


def test_the_papers_rule_refuses_what_it_has_no_place_for():
    learner = Learner.paper(2, 2, size=1)
    learner.select([1 + 9e-7, 0])
    for use, message in [
        (lambda: learner.select([1 + 2e-6, 0]), 'length 1.000002.*scaling="unit"'),
        (lambda: learner.update([1, 0], [0], rewards=[0.5]), "0 or 1"),
        (lambda: learner.update_full([[1, 0]], [[0.5, 0]]), "0 or 1"),
        (lambda: learner.decay(1), "no decay"),
        (lambda: learner.calibrate([[1, 0]]), "no calibrate"),
    ]:
        with pytest.raises(ValueError, match=message):
            use()


@pytest.mark.parametrize(
    ("buckets", "error"), [(0, ValueError), (1.5, TypeError), (True, TypeError)]
)
def test_hashed_takes_a_count_of_buckets(buckets, error):
    with pytest.raises(error, match=f"Hashed was given {buckets}"):
        Hashed(buckets)


def test_importing_the_package_loads_nothing_heavy_but_numpy(in_new_process):
    script = """
    Learner(2, ["a"], size=1).select_many([{"a": 1}])
    heavy = {"pandas", "polars", "pyarrow", "scipy", "narwhals", "tqdm", "matplotlib", "ray"}
    print(sorted(heavy & set(sys.modules)))
    """
    assert in_new_process(script) == "[]"


def test_help_gives_every_option():
    for build, text in (Learner, Learner.__doc__), (Learner.paper, Learner.paper.__doc__):
        for name in inspect.signature(build).parameters:
            assert re.search(rf"^ +(\w+, )*{name}[:,]", text, re.MULTILINE), name


def test_a_message_about_arguments_names_the_class_that_the_user_knows():
    with pytest.raises(TypeError, match=r"^Learner\.select\(\) missing"):
        Learner(2, 0, size=1).select()
