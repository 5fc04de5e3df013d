"""`shortlist evaluate`, and the views of an evaluation."""

import json
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from shortlist import Learner, evaluate
from shortlist._cli import main

LABELS = ["hat", "coat", "sock"]


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """Runs it in a folder with a uniform log in which only hats are clicked, and two models."""
    monkeypatch.chdir(tmp_path)
    shown = np.random.default_rng(0).choice(LABELS, 400)
    columns = {"label": shown, "click": (shown == "hat") * 1, "p": 1 / 3, "age": np.arange(400) % 7}
    pd.DataFrame(columns).to_csv("log.csv", index=False)
    for liked in "hat", "sock":
        learner = Learner(LABELS, ["age"], size=1)
        learner.update_many([[age] for age in range(7)], [LABELS] * 7, clicked=[[liked]] * 7)
        learner.save(f"{liked}.model")

    def run(line, *more):
        return main([*line.split(), *more]), *capsys.readouterr()

    return run


def test_json_is_to_dict_for_one_model_and_by_name_for_several(command):
    alone = {
        name: evaluate(Learner.load(name), "log.csv", propensity="p").to_dict()
        for name in ("hat.model", "sock.model")
    }
    line = "evaluate log.csv --propensity p --json --model hat.model"
    assert json.loads(command(line)[1]) == alone["hat.model"]
    assert json.loads(command(f"{line} --model sock.model")[1]) == alone
    assert [each["verdict"] for each in alone.values()] == ["better", "worse"]


def test_the_verdict_is_given_in_words(command):
    line = "evaluate log.csv --propensity p --model hat.model"
    assert "hat.model: better than the logged policy, with" in command(line)[1]
    assert "hat.model: cannot tell. That would take roughly" in command(f"{line} --epsilon 1")[1]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("log.csv --model hat.model", "name it with --propensity"),
        ("log.csv --propensity p", "--model"),
        ("log.csv --propensity p --model log.csv", "not a saved shortlist model"),
        ("log.csv --propensity p --model hat.model --html hat.model", "is also the input"),
        ("log.csv --propensity age --model hat.model", "is not above 0 and at most 1"),
        ("log.csv --propensity p --model hat.model --confidence 95", "confidence is 95"),
    ],
)
def test_a_mistake_is_one_line(command, line, message):
    status, out, err = command(f"evaluate {line}")
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err


def test_names_stay_text_on_the_page_and_the_terminal(command):
    pytest.importorskip("matplotlib")
    name = "<img src=x>$a^$\x1b[2J"
    Path("hat.model").rename(name)
    status, out, _ = command("evaluate log.csv --propensity p --html page.html --model", name)
    tags, words, parser = [], [], HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.append(tag), words.append
    parser.feed(Path("page.html").read_text("utf-8"))
    assert (status, "\x1b" in out, "svg" in tags) == (0, False, True)
    assert not {"img", "script", "link"}.intersection(tags)
    assert words.count(r"<img src=x>$a^$\x1b[2J") == 3


def test_the_plot_draws_each_interval(command):
    pytest.importorskip("matplotlib")
    it = evaluate(Learner.load("hat.model"), "log.csv", propensity="p")
    drawn = [list(line.get_xdata()) for axes in it.plot("plot.png").axes for line in axes.lines]
    for estimate in it.logged, it.lift, *it.estimates.values():
        assert [estimate.low, estimate.high] in drawn
    assert Path("plot.png").read_bytes().startswith(b"\x89PNG")
    assert it._repr_html_() in it.to_html()


def test_items_give_a_model_the_labels_that_it_lacks(command):
    Learner({"hat": [1], "coat": [2]}, ["age"], label_features=["price"], size=1).save("two.model")
    Path("items.csv").write_text("label,price\nhat,1\ncoat,2\nsock,3\n")
    line = "evaluate log.csv --propensity p --model two.model --epsilon 1 --json"
    assert json.loads(command(line)[1])["max_weight"] == pytest.approx(1.5)
    assert json.loads(command(f"{line} --items items.csv")[1])["max_weight"] == pytest.approx(1)


def test_the_uniform_policy_earns_the_published_figures_on_open_bandit(command, real_data):
    logs = real_data / "logs"
    items = ["--items", str(logs / "obd_items.csv")]
    assert command("train --output obd.model", str(logs / "obd_random.csv.xz"), *items)[0] == 0
    line = "evaluate --model obd.model --epsilon 1 --json"
    it = json.loads(command(line, str(logs / "obd_bts.csv.xz"), *items)[1])
    assert it["estimates"]["ips"]["value"] == pytest.approx(0.00236, abs=5e-6)
    assert it["estimates"]["snips"]["value"] == pytest.approx(0.00231, abs=5e-6)
    assert (it["requests"], it["logged"]["value"]) == (10_000, pytest.approx(0.0042))
    assert it["clicks"]["low"] < 0.0035 < it["clicks"]["high"]
