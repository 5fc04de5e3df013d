"""Impressions in other formats and layouts than CSV with a column of requests."""

import gzip
import json
import os

import numpy as np
import pandas as pd
import pytest

from shortlist import Hashed, Learner

LABELS = ["a", "b", "c", "d"]


@pytest.fixture
def table():
    rng, rows = np.random.default_rng(0), []
    for request in range(30):
        about = {"age": int(rng.integers(18, 80)) / 4}
        for position, label in enumerate(rng.permutation(LABELS)[:3].tolist(), 1):
            shown = {"position": position, "item_id": label, "click": int(rng.random() < 0.3)}
            rows.append({"session_id": f"s{request}", **shown, **about})
    return pd.DataFrame(rows)


@pytest.fixture
def file(tmp_path):
    def file(content):
        if isinstance(content, pd.DataFrame):
            content = content.to_csv(index=False)
        (tmp_path / "log").write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / "log"

    return file


def taught(table, learner, row=lambda first: [first.age]):
    for _, rows in table.groupby("session_id", sort=False):
        learner.update(row(rows.iloc[0]), rows.item_id, rewards=rows.click)
    return learner.to_bytes()


FORMATS = {
    "CSV": lambda t: t.to_csv(index=False),
    "JSON Lines": lambda t: t.to_json(orient="records", lines=True),
    "JSON": lambda t: t.to_json(orient="records", indent=1),
    "gzipped JSON": lambda t: gzip.compress(t.to_json(orient="records", lines=True).encode()),
    "Parquet": lambda t: t.to_parquet(),
}


@pytest.mark.parametrize("format", FORMATS)
def test_every_format_teaches_what_a_loop_of_updates_does(train, file, table, format):
    trained = train(file(FORMATS[format](table.assign(click=table.click == 1))))
    assert trained.learner.to_bytes() == taught(table, Learner(LABELS, ["age"], size=3))


@pytest.mark.parametrize("format", FORMATS)
def test_vectors_and_lists_are_features(train, saved, file, table, format):
    table["v"] = [[age, -1.5] for age in table.age]
    names = ["age", "v.0", "v.1"]
    learner, path = Learner(LABELS, names, size=3), file(FORMATS[format](table))
    start = saved(learner)
    expected = taught(table, learner, lambda first: [first.age, *first.v])
    assert train(path).learner.to_bytes() == train(path, *start).learner.to_bytes() == expected

    table["v"] = [["New York", "x"][: int(age) % 3] for age in table.age]
    learner = Learner(LABELS, Hashed(_ids=("v",), _spelt=("age",)), size=3)
    expected = taught(table, learner, lambda first: {"age": first.age, "v": first.v})
    assert train(file(FORMATS[format](table))).learner.to_bytes() == expected


def test_json_keys_may_nest_and_come_late_and_the_last_line_may_be_cut(train, file):
    records = [{"request": 1, "label": "a", "click": 0}, {"request": None, "label": "a"}]
    records += [{"click": 1, "label": "b", "request": 2, "user": {"age": 31}}]
    trained = train(file("".join(json.dumps(each) + "\n" for each in records) + '{"request": 3, "'))
    assert (trained.learner.features, trained.learner.rounds) == (["user.age"], 2)
    assert "skipped line 4, the last" in trained.said


@pytest.mark.skipif(not os.path.isdir("/dev/fd"), reason="needs /dev/fd")
@pytest.mark.parametrize("format", ["Parquet", "gzipped JSON"])
def test_a_table_may_come_down_a_pipe(train, table, format):
    reader, writer = os.pipe()
    os.write(writer, FORMATS[format](table.head(9)))
    os.close(writer)
    assert train(f"/dev/fd/{reader}").learner.rounds == 3
    os.close(reader)


@pytest.mark.parametrize("name", ["id", "impression_id", "request_id"])
@pytest.mark.parametrize("ids", [np.arange(90), [f"x{at * 7919:x}" for at in range(90)]])
def test_a_row_counter_is_not_a_request(train, file, table, name, ids):
    trained = train(file(table.assign(**{name: ids})))
    assert trained.learner.to_bytes() == taught(table, Learner(LABELS, ["age"], size=3))


def test_a_request_whose_rows_are_far_apart_is_no_counter(train, file):
    rows = [f"{id},{position},{position},{id % 2}\n" for position in (1, 2) for id in range(6000)]
    assert train(file("id,position,label,click\n" + "".join(rows))).figures["decisions"] == 6000


def test_a_session_of_several_slates_is_not_a_request(train, file, table):
    table = table.assign(id=table.index, session_id=table.index // 9)
    assert train(file(table)).figures["decisions"] == 90


@pytest.mark.parametrize("name", ["propensity_score", "pscore", "Action Prob"])
def test_without_requests_each_row_is_a_decision_at_its_position(train, file, table, name):
    options = {"size": 3, "examination": [1, 0.6, 0.3]}
    twin = Learner(LABELS, ["age"], unknown="skip", **options)
    for row in table.itertuples():
        shown = [*["gap 1", "gap 2"][: row.position - 1], row.item_id]
        twin.update([row.age], shown, clicked=[row.item_id] * row.click)
    table = table.drop(columns="session_id").assign(**{name: 0.1 + table.click / 2})
    learner = train(file(table.assign(n=table.index)), "--examination", "1,0.6,0.3").learner
    assert (learner.features, learner.options["size"], learner.rounds) == (["age"], 3, 90)
    assert learner.margins([5]).tolist() == twin.margins([5]).tolist()


def test_a_propensity_is_a_feature_only_of_a_model_that_has_it(train, refused, saved, file, table):
    path = file(table.assign(propensity=0.5, p=0.25))
    assert train(path, "--propensity", "p").learner.features == ["age"]
    assert "is a propensity" in refused(path, "--features", "age,propensity")
    assert train(path, *saved(Learner(LABELS, ["propensity"], size=3))).learner.rounds == 30


def test_a_request_under_another_name_is_pointed_out(train, file, table):
    path = file(table.rename(columns={"session_id": "visit"}))
    assert "give --request 'visit'" in train(path).said
    assert train(path, "--request", "visit").learner.rounds == 30


def test_a_log_of_clicks_alone_is_warned_of(train, file, table):
    assert "no misses" in train(file(table[table.click == 1]), "--examination", "1,1,1").said
    assert "no misses" not in train(file(table)).said


def test_labels_that_differ_only_in_spelling_are_warned_of(train, file):
    trained = train(file("request,label,click\n1,news,1\n2,News,0\n"))
    assert trained.learner.labels == ["News", "news"]
    assert "'news' and 'News' are kept as two labels" in trained.said


MIND = "1\tU1\t5/1/2024 9:05:00 AM\tN7 N8\tN2-1 N-3-0\n1\tU2\t5/2/2024 9:05:00 AM\t\tN4-0 N2-0\n"


def test_minds_slates_are_unpacked(train, file):
    twin = Learner(["N-3", "N2", "N4"], Hashed(_ids=("user_id",), _text=("history",)), size=2)
    twin.update({"user_id": "U1", "history": ["n7", "n8"]}, ["N2", "N-3"], clicked=["N2"])
    twin.update({"user_id": "U2"}, ["N4", "N2"], clicked=[])
    assert train(file(MIND)).learner.to_bytes() == twin.to_bytes()


def test_packed_slates_may_have_any_header(train, file):
    learner = train(file("age,shown\n31,a-1 b-0\n54,b-1\n")).learner
    assert (learner.features, learner.shows.tolist()) == (["age"], [1, 2])


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (MIND + MIND.replace("N4-0", "N4"), "line 4: 'N4' is not a label with its click"),
        (MIND.replace("-0", "").replace("-1", ""), "its slates have no clicks"),
        ('{"id": 1, "label": ["a", "b"], "click": 1}', "write a row for each label shown"),
        ("__label__a text\n", "shortlist simulate"),
        ("0,1 3:0.5\n", "shortlist simulate"),
        ("a,b\n1,2\n", "with --label and --click"),
    ],
)
def test_what_is_no_log_is_refused_with_a_cure_that_works(refused, file, content, words):
    assert words in refused(file(content))


def test_a_column_that_the_model_needs_is_not_advised_away(refused, saved, file, table):
    message = refused(file(table.assign(age="old")), *saved(Learner(LABELS, ["age"], size=1)))
    assert "is not a number" in message
    assert "--ignore" not in message


def test_a_model_with_unnamed_features_tells_grouped_digits_from_vectors(train, saved, file):
    twin = Learner(["a"], 3, size=1)
    start = saved(twin)
    twin.update([1234.5, 0.5, 2], ["a"], clicked=[])
    path = file('request,label,click,x,v\n1,a,0,"1,234.5","[0.5, 2]"\n')
    assert train(path, *start).learner.to_bytes() == twin.to_bytes()
