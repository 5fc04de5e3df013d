"""Why this label?"""

from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest

from shortlist import Hashed, Learner, Text

FILMS = {
    "m1": {"genre": ["drama", "war"], "age": 30},
    "m2": {"genre": ["comedy"], "age": 2},
    "m3": {"genre": [], "age": 11},
}


def taught(rounds, **options):
    learner = Learner(
        FILMS,
        {"age": float, "device": ["phone", "desk"], "query": Text(8)},
        label_features={"genre": ["drama", "war", "comedy"], "age": float},
        pair_features=["affinity"],
        size=2,
        **options,
    )
    random = np.random.default_rng(0)
    for _ in range(rounds):
        x = {
            "age": random.normal(40, 9),
            "device": random.choice(["phone", "desk"]),
            "query": "war",
        }
        rewards = [x["device"] == "phone", random.random() < 0.3]
        learner.update(x, ["m1", "m2"], rewards=rewards, pairs=random.normal(size=2))
    return learner


@pytest.mark.parametrize("label", FILMS)
@pytest.mark.parametrize("rounds", [0, 40, 300])
@pytest.mark.parametrize("options", [{}, {"covariance": "diagonal"}, {"scaling": "none"}])
def test_the_shares_add_up_to_the_margin(label, rounds, options):
    learner, x = taught(rounds, **options), {"age": 25, "device": "desk", "query": "Old films"}
    why = learner.explain(x, label, pairs={label: {"affinity": 0.7}})
    margin = learner.margins(x, pairs={label: [0.7]})[0]
    assert sum(why.own.values()) + sum(why.shared.values()) == pytest.approx(margin, abs=1e-10)
    assert (why.label, why.margin) == (label, pytest.approx(margin, abs=1e-10))
    assert why.estimate == pytest.approx(learner.predict_proba(x, pairs={label: [0.7]})[0])


@pytest.mark.parametrize("covariance", ["full", "diagonal"])
@pytest.mark.parametrize("unit", [1e9, 1e15])
def test_a_huge_value_with_a_tiny_weight_keeps_its_share(unit, covariance):
    learner = Learner(1, ["a", "b"], size=1, scaling="none", covariance=covariance)
    X = np.random.default_rng(0).normal(size=(100, 2)) * [unit, 1]
    learner.update_full(X, X[:, :1] > -unit / 2)
    x = [0.7 * unit, 0.3]
    assert learner.explain(x, 0).margin == pytest.approx(learner.margins(x)[0], abs=1e-12)


def test_shares_have_the_users_names_and_the_right_signs():
    learner = taught(300)
    for device, sign in [("phone", 1), ("desk", -1)]:
        why = learner.explain(
            pd.Series({"age": 40, "device": device, "query": "WAR"}), "m1", pairs=[1.0]
        )
        assert set(why.own) - {"query=war"} == {"(intercept)", "age", f"device={device}"}
        assert sign * why.own[f"device={device}"] > 0.5
        assert {"affinity", "age (label)", f"device={device} × genre=war"} <= set(why.shared)


def test_tokens_are_named_by_the_row_at_hand():
    learner = Learner(2, Hashed(), size=1, scaling="none")
    x = {"city": "Oslo", "tags": ["a", "b"], "age": 0.5}
    learner.update(x, [0], clicked=[0])
    own = learner.explain(x, 0).own
    assert set(own) == {"(intercept)", "city=Oslo", "tags=a", "tags=b", "age"}
    assert learner.explain(["city=Oslo"], 0).own["city=Oslo"] == own["city=Oslo"] > 0
    assert len(learner.weights(0)) == 5
    assert set(Learner(1, Hashed(1), size=1).explain(["a", "b"], 0).own) == {"(intercept)", "a | b"}


def test_the_papers_clipping_has_a_share_of_its_own():
    learner = Learner.paper(1, 2, size=1, radius=0.1, link="square")
    learner.update([1.0, 0.0], [0], clicked=[0])
    why = learner.explain([1.0, 0.0], 0)
    assert why.own == pytest.approx({"(intercept)": 0, "x[0]": 0.5, "(clipping)": -0.4})
    assert (why.margin, why.shared) == (0.1, {})


@pytest.mark.parametrize("covariance", ["full", "diagonal"])
def test_weights_give_the_margin_of_a_row_that_is_not_scaled(covariance):
    rows, random = {"a": [1.0], "b": [-2.0]}, np.random.default_rng(0)
    schema = {"device": ["phone", 7], "age": float}
    learner = Learner(rows, schema, label_features=1, size=1, scaling="none", covariance=covariance)
    learner.add_categories("device", ["tv"])
    learner.update_many(random.normal(size=(30, 4)), [["a"]] * 30, rewards=random.random((30, 1)))
    for k, label in enumerate(rows):
        weights = learner.weights(label)
        assert list(weights) == ["(intercept)", "device=phone", "device=7", "age", "device=tv"]
        margin = weights["(intercept)"] + weights["device=tv"] + 3 * weights["age"]
        assert margin == pytest.approx(learner.margins({"device": "tv", "age": 3})[k])


def test_an_unknown_label_or_a_missing_pair_row_is_refused():
    learner = taught(0, unknown="skip")
    for call in [lambda: learner.weights("m9"), lambda: learner.explain({}, "m9", pairs=[1])]:
        with pytest.raises(ValueError, match="m9"):
            call()
    with pytest.raises(ValueError, match="give pairs"):
        learner.explain({}, "m1")


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = set(), []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, text):
        self.texts.append(text)


def test_notebook_tables_are_small_and_keep_users_text_as_text():
    text = "<script>alert(1)</script>&"
    learner = Learner([text, *map(str, range(99))], [text], size=100)
    slate = learner.select([1.0], pin={0: text}, propensities=True)
    for page in [Page(it._repr_html_()) for it in (slate, learner.explain([1.0], text))]:
        assert text in page.texts
        assert "script" not in page.tags
    assert {"propensity", "0.5"} <= set(Page(slate._repr_html_()).texts)
    assert slate._repr_html_().count("<tr>") == 21


def test_a_number_and_its_digits_are_two_categories_with_two_names():
    learner = Learner(1, {"code": [1, "1", "2"]}, size=1, scaling="none")
    learner.update({"code": 1}, [0], clicked=[0])
    weights = learner.weights(0)
    assert list(weights)[1:] == ["code=1", "code='1'", "code=2"]
    assert weights["code=1"] > weights["code='1'"]
