import gzip

import numpy as np
import pandas as pd
import pytest

from shortlist import Hashed, Learner

LABELS = ["music", "news", "sport", "travel"]
SCHEMA = {"age": float, "region": ["north", "south"]}


@pytest.fixture
def table():
    rng, rows = np.random.default_rng(0), []
    for i in range(60):
        about = {"age": int(rng.integers(180, 800)) / 10, "region": rng.choice(["north", "south"])}
        for position, label in enumerate(rng.permutation(LABELS)[:3], 1):
            shown = {"position": position, "label": label, "click": int(rng.random() < 0.3)}
            rows.append({"request_id": f"r{i}", **shown, **about})
    return pd.DataFrame(rows)


@pytest.fixture
def csv(tmp_path):
    def csv(content, **options):
        text = content if isinstance(content, str) else content.to_csv(index=False, **options)
        (tmp_path / "log.csv").write_text(text, "utf-8")
        return tmp_path / "log.csv"

    return csv


def taught(table, learner, row=lambda first: first[["age", "region"]].to_dict()):
    for _, rows in table.groupby("request_id", sort=False):
        rows = rows.sort_values("position")
        learner.update(row(rows.iloc[0]), rows.label, rewards=rows.click)
    return learner.to_bytes()


SAME = {
    "as it is": lambda t: t,
    "rows apart": lambda t: t.sort_values("position", ascending=False, kind="stable"),
    "positions from 0": lambda t: t.assign(position=t.position - 1),
    "no positions": lambda t: t.drop(columns="position"),
    "yes and no": lambda t: t.assign(click=t.click.map({0: "No", 1: "YES"})),
    "blank for no": lambda t: t.assign(click=t.click.map({0: "", 1: "2025-03-01 10:00:00"})),
    "counts": lambda t: t.assign(click=3 * t.click),
    "usual names": lambda t: t.rename(columns={"label": "Item ID", "click": "isClicked"}),
    "joined twice": lambda t: pd.concat([t, t.head(9).assign(click=0)]),
    "features once": lambda t: t.assign(age=t.age.where(t.position == 2)),
    "a time": lambda t: t.assign(timestamp=1_700_000_000 + t.index // 3),
    "a sheet's date": lambda t: t.assign(day=45_717 + t.index // 30),
    "a trace": lambda t: t.assign(trace="x" + t.request_id),
    "a leak": lambda t: t.assign(dwell=30 * t.click),
    "no label": lambda t: pd.concat([t, t.head(1).assign(label="", request_id="r99")]),
}


@pytest.mark.parametrize("form", SAME)
def test_a_table_teaches_what_a_loop_of_updates_does(train, csv, table, form):
    expected = taught(table, Learner(LABELS, SCHEMA, size=3, examination=[1, 0.6, 0.3]))
    trained = train(csv(SAME[form](table)), "--examination", "1,0.6,0.3")
    assert trained.learner.to_bytes() == expected


def test_columns_can_be_named_and_a_spreadsheets_form_is_read(train, csv, table):
    expected = taught(table, Learner(LABELS, ["age"], size=3), lambda first: [first.age])
    table.columns = ["visit", "at", "sku", "bought", "age", "region"]
    flags = ["--request", "visit", "--position", "at", "--label", "sku", "--click", "bought"]
    path = csv("Export\n\n" + table.to_csv(index=False, sep=";", decimal=","))
    assert train(path, *flags, "--ignore", "region").learner.to_bytes() == expected
    assert train(path, *flags, "--features", "age").learner.to_bytes() == expected


def test_a_position_with_no_row_is_left_empty(train, csv):
    path = csv("request,label,position,click\n1,7,1,0\n1,8,3,0\n")
    twin = Learner([7, 8], 0, size=2, examination=[1, 0.6, 0.3], unknown="skip")
    twin.update([], [7, 99, 8], clicked=[])
    trained = train(path, "--examination", "1,0.6,0.3")
    assert trained.learner.margins([]).tolist() == twin.margins([]).tolist()
    assert (trained.learner.labels, trained.figures["shown"]) == ([7, 8], 2)


def test_a_model_goes_on_with_new_labels_and_its_own_features(train, saved, csv, table):
    model = Learner(["sport", "golf"], {"region": ["south"], "age": float}, size=1)
    start = saved(model)
    model.add_labels(["music", "news", "travel"])
    trained = train(csv(table.assign(extra=1).rename(columns={"age": "AGE"})), *start)
    assert trained.learner.to_bytes() == taught(table, model)
    assert "'region' has a category that the model lacks" in trained.said
    assert "left out 'extra'" in trained.said


def test_a_model_with_unnamed_features_takes_the_columns_in_order(train, saved, csv, table):
    model = Learner(LABELS, 1, size=1)
    trained = train(csv(table.drop(columns="region")), *saved(model))
    assert trained.learner.to_bytes() == taught(table, model, lambda first: [first.age])


@pytest.mark.parametrize(
    ("cells", "known", "labels"),
    [
        (["10", "9.0"], None, [9, 10]),
        (["007", "7"], None, ["007", "7"]),
        (["1", "2"], ["2"], ["2", "1"]),
    ],
)
def test_labels_are_ints_where_nothing_is_lost_by_it(train, saved, csv, cells, known, labels):
    path = csv("request,label,click\n" + "".join(f"1,{cell},1\n" for cell in cells))
    start = saved(Learner(known, 0, size=1)) if known else ()
    assert train(path, *start).learner.labels == labels


def test_free_text_is_hashed_as_the_docs_say(train, csv, table):
    table["query"] = "Cheap flights, to " + table.request_id
    table["user_id"] = table.index // 6

    def row(first):
        words = ["cheap", "flights", "to", first.request_id]
        return {"age": first.age, "region": first.region, "query": words} | {
            "user_id": str(first.user_id)
        }

    features = Hashed(_ids=("region", "user_id"), _text=("query",), _spelt=("age",))
    expected = taught(table, Learner(LABELS, features, size=3), row)
    assert train(csv(table)).learner.to_bytes() == expected


def test_a_missing_number_takes_the_mean(train, csv, table):
    table.loc[table.request_id == "r9", "age"] = np.nan
    expected = taught(table, Learner(LABELS, SCHEMA, size=3, missing="mean"))
    assert train(csv(table, na_rep="NULL")).learner.to_bytes() == expected


def test_an_unknown_click_is_not_a_miss(train, csv):
    trained = train(csv("request,label,click\n1,a,0\n1,b,\n2,b,0.5\n"))
    assert (trained.learner.shows.tolist(), trained.learner.clicks.tolist()) == ([1, 1], [0, 0.5])
    assert "skipped 1 row whose click is unknown" in trained.said


@pytest.mark.parametrize(
    ("last", "cut"), [("3,0", True), ("3,0,", True), ("3,0,ne", True), ("3,0,news", False)]
)
def test_a_last_line_that_is_cut_short_is_skipped(train, csv, last, cut):
    trained = train(csv(f"request,click,label\n1,1,news\n2,0,sport\n{last}"))
    assert (trained.learner.labels, trained.learner.rounds) == (["news", "sport"], 3 - cut)
    assert ("line 4, the last" in trained.said) == cut


def test_a_cut_gzip_never_gives_part_of_a_number(train, tmp_path):
    packed = gzip.compress(b"request,label,click,age\n1,a,1,31\n2,a,0,45\n3,a,0,52\n", 0)
    (tmp_path / "cut").write_bytes(packed[: packed.index(b",52") + 2])
    assert train(tmp_path / "cut").learner.rounds == 2


@pytest.mark.parametrize(
    ("column", "value", "words"),
    [
        ("click", "maybe", "line 11: the click 'maybe'"),
        ("click", "-1", "line 11: the click '-1'"),
        ("position", "1.5", "line 11: the position '1.5'"),
        ("age", "4o", "line 11: '4o' in 'age' is not a number"),
        ("age", "1e99", "line 11: '1e99' in 'age' is infinite or beyond"),
    ],
)
def test_a_broken_cell_is_named(refused, csv, table, column, value, words):
    table = table.astype(str)
    table.loc[9, column] = value
    assert words in refused(csv(table))


def test_a_table_that_lacks_something_is_refused_with_the_cure(refused, saved, csv, table):
    assert "name it with --click" in refused(csv(table.drop(columns="click")))
    assert "did you mean 'region'" in refused(csv(table), "--ignore", "regoin")
    assert "two roles" in refused(csv(table), "--label", "click", "--click", "click")
    assert "no row" in refused(csv(table.head(0)))
    assert "empty" in refused(csv(""))
    assert "features 'height'" in refused(csv(table), *saved(Learner([], ["height"], size=1)))
    assert "not a whole number" in refused(csv(table), *saved(Learner(3, ["age"], size=1)))


@pytest.mark.parametrize("gap", ["NA", "nan"])
def test_a_gap_among_whole_numbers_is_no_label_and_no_request(train, csv, gap):
    rows = f"1,99999,1\n1,1e+05,0\n2,{gap},0\n2,1.5e+07,1\n{gap},99999,0\n"
    result = train(csv("request,label,click\n" + rows))
    assert result.learner.labels == [99_999, 100_000, 15_000_000]
    assert result.learner.shows.tolist() == [1, 1, 1]
    assert "skipped 2 rows with no request or no label" in result.said
    among_names = train(csv(f"request,label,click\n1,EU,1\n1,{gap},0\n"))
    assert among_names.learner.labels == ["EU", gap]


def test_a_bandit_log_of_vowpal_wabbits_is_not_sent_to_simulate(refused, csv):
    message = refused(csv("1:0:0.5 |u a:1\n2:-1:0.25 |u a:2\n"))
    assert "write a table" in message
    assert "simulate" not in message


def test_a_sparse_vector_in_json_is_refused_unless_it_is_ignored(train, refused, csv):
    vector = '{"type":0,"size":9,"indices":[%d,8],"values":[1.0,1.0]}'
    log = csv("".join(f'{{"label":"a","click":{i % 2},"v":{vector % i}}}\n' for i in range(4)))
    assert "in 'v' is a sparse vector" in refused(log)
    assert train(log, "--ignore", "v").learner.features == 0
