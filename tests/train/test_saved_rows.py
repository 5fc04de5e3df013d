"""A model saved from a file takes that file's rows, as other readers hand them over."""

import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest

import shortlist
from shortlist import Hashed, Learner
from shortlist._cli import main
from shortlist._log import features_from_json
from shortlist._logs import LogOptions, Request, messages_for, open_log
from shortlist.datasets import load

WORDS = ["Cheap", "flights,", "hotel", "CAFÉ", "東京", "late-night", "deals", "near", "me", "Oslo"]
COLUMNS = {
    "few ids": ("user_id", lambda rng: int(rng.integers(1000, 1008))),
    "many ids": ("user_id", lambda rng: int(rng.integers(1000, 1140))),
    "ids with gaps": ("user_id", lambda rng: [None, 1001, 1002, 1003][rng.integers(4)]),
    "padded ids": ("user_id", lambda rng: f"{rng.integers(8):04}"),
    "codes": ("user", lambda rng: f"U-{rng.integers(140)}"),
    "categories": ("town", lambda rng: ["Oslo", "oslo ", "Rome", None][rng.integers(4)]),
    "yes and no": ("member", lambda rng: ["yes", "No"][rng.integers(2)]),
    "gaps": ("height", lambda rng: [None, 1.5, 1.75, 2.0][rng.integers(4)]),
    "text": ("query", lambda rng: " ".join(rng.choice(WORDS, 4)) if rng.random() < 0.9 else None),
    "lists": (
        "likes",
        lambda rng: rng.choice(["New York", "Jazz", "tea"], rng.integers(3)).tolist(),
    ),
    "long ids": ("user_id", lambda rng: 10**17 + int(rng.integers(140))),
    "quoted numbers": ("store", lambda rng: f"0{rng.integers(100, 110)}"),
    "money": ("price", lambda rng: f"${rng.integers(99)}"),
    "odd gaps": ("weight", lambda rng: ["?", "70", "65.5", "81"][rng.integers(4)]),
    "thousands": ("price", lambda rng: ["1.250 €", "12,50 €", "3 €"][rng.integers(3)]),
    "yes, no and unknown": ("member", lambda rng: ["true", "false", "unknown"][rng.integers(3)]),
    "blanks in a number's name": (" years  lived ", lambda rng: rng.integers(99) + 0.5),
    "blanks in a category's name": (" town", lambda rng: ["Oslo", "Rome"][rng.integers(2)]),
    "blanks in a vector's name": ("v ", lambda rng: (rng.integers(9, size=2) + 0.25).tolist()),
    "a decomposed name": ("dure\u0301e", lambda rng: rng.integers(99) + 0.5),
    "objects": ("genres", lambda rng: [{"id": 1, "name": "xyz"[rng.integers(3)]}]),
    "lists of ids": ("seen", lambda rng: rng.integers(1, 9, rng.integers(1, 5)).tolist()),
    "vectors": ("v", lambda rng: (rng.integers(9, size=2) / 4 + 0.25).tolist()),
}
CELLS = {
    "csv": lambda t, path: t.map(lambda v: json.dumps(v) if type(v) is list else v).to_csv(
        path, index=False
    ),
    "jsonl": lambda t, path: t.to_json(path, orient="records", lines=True),
    "parquet": lambda t, path: t.to_parquet(path),
}


def written(path, format, columns, others):
    rng = np.random.default_rng(0)
    rows = [{"age": i % 7 + 0.5} | {name: cell(rng) for name, cell in columns} for i in range(320)]
    CELLS[format](pd.DataFrame([row | others(i, rng) for i, row in enumerate(rows)]), path)
    return list(rows[0])


def handed_over(path, format, names):
    """The first rows in every form that a reader gives them, each as a batch."""
    kind = {"jsonl": "ndjson"}.get(format, format)
    frame = (
        pd.read_json(path, lines=True) if format == "jsonl" else getattr(pd, f"read_{kind}")(path)
    )
    frame, polars = frame[names].head(30), getattr(pl, f"read_{kind}")(path)[names].head(30)
    forms = [frame, polars, frame.to_dict("records"), polars.to_dicts()]
    # Beside a float, pandas rounds a long id.
    if not (frame.select_dtypes("integer") > 2**53).any(axis=None):
        forms.append([row for _, row in frame.iterrows()])
    if format == "jsonl":
        records = map(json.loads, path.read_text().splitlines()[:30])
        forms.append([{name: record[name] for name in names} for record in records])
    return forms


def impression(i, rng):
    return {"request": i, "label": "ab"[i % 2], "click": int(rng.random() < 0.4)}


# A hashed name is taken as it is spelt, so "oslo" is not "Oslo" there.
CASES = [(kind, False) for kind in COLUMNS] + [(k, True) for k in COLUMNS if k != "categories"]


@pytest.mark.parametrize("format", CELLS)
@pytest.mark.parametrize(("kind", "hashed"), CASES)
def test_a_trained_model_reads_a_row_as_training_did(tmp_path, kind, format, hashed):
    path = tmp_path / "log"
    columns = [COLUMNS[kind], *[("device", COLUMNS["codes"][1])] * hashed]
    names = written(path, format, columns, impression)
    learner = Learner.from_bytes(shortlist.train(path).learner.to_bytes())
    with open_log(path, LogOptions.of({}), messages_for(path), [learner]) as log:
        rows = [event.row for event in log.events(learner) if isinstance(event, Request)]
    expected = learner.margins(rows[:30])
    assert len(np.unique(expected[:, 0])) > 7
    for form in handed_over(path, format, names):
        np.testing.assert_allclose(learner.margins(form), expected, atol=1e-12)
    # The same names too, and none of a bucket whose token is not known.
    given = handed_over(path, format, names)[2][0]
    assert learner.explain(given, "a") == learner.explain(rows[0], "a")
    assert not any("#" in name for name in learner.explain(given, "a").own)


@pytest.mark.parametrize("format", CELLS)
@pytest.mark.parametrize("kind", ["many ids", "text", "lists", "money", "vectors"])
def test_a_hashed_model_records_a_column_that_a_later_file_brings(tmp_path, kind, format):
    first, later, device = tmp_path / "first", tmp_path / "later", ("device", COLUMNS["codes"][1])
    written(first, format, [device], impression)
    names = written(later, format, [device, COLUMNS[kind]], impression)
    old = shortlist.train(first).learner
    old.add_features(["score"], of="label")
    before = old.to_bytes()
    learner = Learner.from_bytes(shortlist.train(later, model=old).learner.to_bytes())
    assert old.to_bytes() == before
    assert learner.rounds == 640

    anew = shortlist.train(later).learner
    with open_log(later, LogOptions.of({}), messages_for(later), [anew]) as log:
        rows = [event.row for event in log.events(anew) if isinstance(event, Request)]
    for form in handed_over(later, format, names):
        np.testing.assert_allclose(learner.margins(form), learner.margins(rows[:30]), atol=1e-12)
    given = handed_over(later, format, names)[2][0]
    shares = learner.explain(given, "a").own
    assert shares.keys() == anew.explain(given, "a").own.keys()
    assert any(share for name, share in shares.items() if name.startswith(COLUMNS[kind][0]))


def test_a_plain_hashed_model_stays_plain_and_says_so(tmp_path):
    written(tmp_path / "log", "csv", [COLUMNS["text"]], impression)
    result = shortlist.train(tmp_path / "log", model=Learner(["a", "b"], Hashed(), size=1))
    assert any("takes 'query' only as a list of words" in note for note in result.notes)
    margins = result.learner.margins
    assert margins({"query": "cheap hotel"}).tolist() == margins(["query=cheap hotel"]).tolist()


@pytest.mark.filterwarnings("ignore:.*filled")
@pytest.mark.parametrize("format", CELLS)
@pytest.mark.parametrize("kind", COLUMNS)
def test_a_simulated_model_reads_a_row_as_load_did(tmp_path, kind, format):
    path, saved = tmp_path / "rows", tmp_path / "model"
    names = written(path, format, [COLUMNS[kind]], lambda i, rng: {"tags": "ab"[rng.integers(2)]})
    assert main(["simulate", str(path), "--tags", "tags", "--save", str(saved)]) == 0
    learner, data = Learner.load(saved), load(path, tags="tags")
    expected = learner.margins(data.X[np.arange(30)])
    forms = handed_over(path, format, names)
    # `load` fills a gap with the whole file's mean, and the learner with its own.
    whole = (forms[0].notna() & ~forms[0].map(str).isin(["?", "unknown"])).all(
        axis=1
    ).to_numpy() | (kind == "text")
    for form in forms:
        np.testing.assert_allclose(learner.margins(form)[whole], expected[whole], atol=1e-12)


def simulated(tmp_path, content, *flags):
    (tmp_path / "rows").write_text(content)
    assert main(["simulate", str(tmp_path / "rows"), "--save", str(tmp_path / "m"), *flags]) == 0
    return Learner.load(tmp_path / "m"), load(tmp_path / "rows", tags="tags" if flags else None)


def test_a_model_takes_the_decimal_commas_that_json_quotes(tmp_path):
    path, column = tmp_path / "log", ("height", lambda rng: ["1,5", "2,25"][rng.integers(2)])
    written(path, "jsonl", [column], lambda i, rng: impression(i, rng) | {"tags": "ab"[i % 2]})
    trained = shortlist.train(path, ignore="tags").learner
    flags = ["--tags", "tags", "--ignore", "request,label,click", "--save", str(tmp_path / "m")]
    assert main(["simulate", str(path), *flags]) == 0
    for learner in trained, Learner.load(tmp_path / "m"):
        spelt, plain, other = (learner.margins({"height": it}).tolist() for it in ("2,25", 2.25, 2))
        assert spelt == plain != other


@pytest.mark.parametrize("values", [4, 140])
def test_a_model_takes_the_bytes_that_parquet_holds_for_strings(tmp_path, values):
    column = ("code", lambda rng: f"é{rng.integers(values)}".encode())
    written(tmp_path / "log", "parquet", [column], impression)
    learner = shortlist.train(tmp_path / "log").learner
    raw, text, other = (
        learner.margins({"code": it}).tolist() for it in ("é1".encode(), "é1", "é2")
    )
    assert raw == text != other


def test_a_model_from_fasttext_tags_a_new_sentence(tmp_path):
    lines = "__label__sport the cup final\n__label__food a pasta recipe\n" * 40
    learner, _ = simulated(tmp_path, lines)
    assert learner.select({"text": "Cup FINAL tonight!"}, explore="none").labels == ["sport"]
    assert learner.select({"text": ["my", "recipe"]}, explore="none").labels == ["food"]


def test_a_model_from_arff_takes_nominal_and_string_values(tmp_path):
    head = "@relation 'r: -C 2'\n@attribute a {0,1}\n@attribute b {0,1}\n@attribute floor {1,2,3}\n"
    head += "@attribute lift {no,yes}\n@attribute note string\n@data\n"
    rows = [f"{i % 2},{1 - i % 2},{i % 3 + 1},yes,'Room {i} is bright'\n" for i in range(40)]
    learner, data = simulated(tmp_path, head + "".join(rows))
    for floor in (2, "2"):
        row = {"floor": floor, "lift": "yes", "note": "Room 1 is bright"}
        assert learner.margins(row).tolist() == learner.margins(data.X[[1]])[0].tolist()


def test_a_model_from_vowpal_wabbit_takes_its_features_by_name(tmp_path):
    learner, data = simulated(tmp_path, "1 |user age:31 new\n2 |user age:54\n" * 5)
    row = {"user^age": 31, "user^new": 1}
    assert learner.margins(row).tolist() == learner.margins(data.X[[0]])[0].tolist()


def test_a_simulated_model_still_takes_the_encoded_columns_by_name(tmp_path):
    rows = "".join(f"{i},{'ns'[i % 2]},{'ab'[i % 2]}\n" for i in range(20))
    learner, data = simulated(tmp_path, "user_id,region,tags\n" + rows, "--tags", "tags")
    expected, frame = (
        learner.margins(data.X).tolist(),
        pd.DataFrame(data.X, columns=data.feature_names),
    )
    assert learner.margins(frame).tolist() == expected
    for row in (frame.iloc[3], {"user_id": 3, "region=s": 1}, {"user_id": "3", "region": "s"}):
        assert learner.margins(row).tolist() == expected[3]
    with pytest.raises(ValueError, match="unknown features: 'region=w'"):
        learner.margins({"region=w": 1})
    with pytest.raises(ValueError, match="missing 'user_id'"):
        learner.margins(frame.drop(columns="user_id"))


def test_nested_objects_and_very_long_ids_are_taken(tmp_path):
    records = [
        {"user": {"age": i % 9, "id": 2**63 + i % 4}, "label": "ab"[i % 2], "click": i % 3 == 0}
        for i in range(40)
    ]
    (tmp_path / "log").write_text("".join(json.dumps(each) + "\n" for each in records))
    learner = shortlist.train(tmp_path / "log").learner
    flat = learner.margins({"user.age": 5, "user.id": str(2**63 + 1)}).tolist()
    assert learner.margins({"user": records[5]["user"]}).tolist() == flat
    assert learner.margins({"user.age": 5}).tolist() != flat


def test_an_earlier_hashed_model_goes_on_taking_lists_of_words(tmp_path):
    rows = [f"{i},a,{i % 2},{1000 + i % 3},Cheap flights to {i}\n" for i in range(40)]
    (tmp_path / "log").write_text("request,label,click,user_id,query\n" + "".join(rows))
    twin = Learner(["a"], Hashed(), size=1)
    learner = shortlist.train(tmp_path / "log", model=twin).learner
    for i in range(40):
        row = {"user_id": str(1000 + i % 3), "query": ["cheap", "flights", "to", str(i)]}
        twin.update(row, ["a"], rewards=[i % 2])
    assert learner.to_bytes() == twin.to_bytes()


def test_an_earlier_hashed_model_goes_on_taking_a_printed_list_for_one_token(tmp_path):
    likes = ["['news', 'art']", "['sport']"] * 20
    pd.DataFrame({"label": "a", "click": [1, 0] * 20, "likes": likes}).to_csv(
        tmp_path / "log", index=False
    )
    twin = Learner(["a"], Hashed(), size=1)
    learner = shortlist.train(tmp_path / "log", model=twin).learner
    for i, cell in enumerate(likes):
        twin.update({"likes": cell}, ["a"], rewards=[1 - i % 2])
    assert learner.to_bytes() == twin.to_bytes()


@pytest.mark.filterwarnings("ignore:.*every row is a click")
def test_a_frame_may_need_respelling_only_far_down():
    frame = pd.DataFrame({"vip": [None] * 150 + ["yes", "no"] * 100, "label": "a", "click": 1})
    learner = shortlist.train(frame).learner
    expected = learner.margins([[None]] * 150 + [[1], [0]] * 100)
    assert learner.margins(frame[["vip"]]).tolist() == expected.tolist()


@pytest.mark.parametrize("users", [3, 150])
@pytest.mark.filterwarnings("ignore:.*every row is a click")
def test_a_spelt_number_is_kept_in_a_log_and_is_never_a_token(tmp_path, users):
    rows = [{"user": f"u{i % users}", "price": f"${i % 7}"} for i in range(450)]
    learner = shortlist.train(pd.DataFrame(rows).assign(label="a", click=1)).learner
    with pytest.raises(TypeError, match="it must be a number"):
        learner.select({"user": "u1", "price": "dear"})
    same = [{"user": "u1", "price": price} for price in ("$1,234", 1234)]
    assert learner.margins(same[0]) == learner.margins(same[1])
    fresh = Learner(["a"], learner.features, size=1)
    ledger = shortlist.Ledger(fresh, log=tmp_path / "log")
    ledger.select(rows[3], id="r")
    ledger.click("r", "a")
    ledger.settle(now=1e12)
    assert shortlist.train(tmp_path / "log").learner.to_bytes() == fresh.to_bytes()


@pytest.mark.filterwarnings("ignore:.*every row is a click")
def test_spelt_numbers_are_plain_names_to_a_program(tmp_path):
    frame = pd.DataFrame({"price": [None] * 200 + ["200.5", "3"] * 20, "label": "a", "click": 1})
    learner = pickle.loads(pickle.dumps(shortlist.train(frame).learner))
    assert json.dumps(learner.features) == '["price"]'
    assert learner.margins({"price": "200.5"}) == learner.margins([200.5])
    fresh = Learner(["a"], pickle.loads(pickle.dumps(learner.features)), size=1)
    shortlist.Ledger(fresh, log=tmp_path / "log").save(tmp_path / "ledger")
    opened = shortlist.Ledger.open(tmp_path / "ledger", Learner(["a"], ["price"], size=1))
    assert opened.learner.to_bytes() == fresh.to_bytes()
    start = json.loads((tmp_path / "log").read_text().splitlines()[0])
    assert features_from_json(start["features"])[0].mark == "."


def test_a_model_reads_a_later_file_as_it_read_the_first(tmp_path):
    head = "request,label,click,zip,query\n"
    (tmp_path / "first").write_text(head + "1,a,1,75001,cheap flights\n2,a,0,75002,hotels\n")
    (tmp_path / "later").write_text(head + "3,a,0,75001,Flights\n")
    twin = shortlist.train(tmp_path / "first", text="query", categories="zip").learner
    with pytest.warns(UserWarning, match="no row has a click"):
        learner = shortlist.train(tmp_path / "later", model=twin).learner
    twin.update({"zip": 75001, "query": "flights"}, ["a"], clicked=[])
    assert learner.to_bytes() == twin.to_bytes()


@pytest.mark.filterwarnings("ignore:.*filled")
@pytest.mark.parametrize("flags", ["--scaling none", "--rule paper"])
def test_a_file_with_gaps_is_saved_by_a_learner_that_takes_none(tmp_path, flags):
    learner, _ = simulated(tmp_path, "x,tags\n1,a\n,b\n3,a\n", "--tags", "tags", *flags.split())
    assert learner.rounds == 3
