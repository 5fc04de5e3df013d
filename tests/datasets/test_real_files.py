"""Public data sets, as their publishers ship them."""

import bz2

import arff
import numpy as np
import pytest

from shortlist._errors import DataFileError
from shortlist.datasets import load


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("mulan/emotions.arff", (593, 72, 6)),
        ("mulan/yeast.arff", (2417, 103, 14)),
        ("mulan/enron.arff", (1702, 1001, 53)),
        ("mulan/flags.arff", (194, 43, 7)),
        ("mulan/foodtruck.arff", (407, 32, 12)),
        ("meka/Music.arff", (592, 71, 6)),
        ("meka/Enron.arff.bz2", (1702, 1001, 53)),
    ],
)
def test_arff_agrees_with_liac_arff(real_data, dense, name, shape):
    path = real_data / "formats" / name
    data = load(path)
    assert (*data.X.shape, data.Y.shape[1]) == shape
    with (bz2.open if name.endswith("bz2") else open)(path, "rt") as file:
        oracle = arff.load(file, encode_nominal=True)
    columns = {}
    for (attribute, kind), cells in zip(
        oracle["attributes"], np.array(oracle["data"]).T, strict=True
    ):
        if isinstance(kind, list) and kind != ["0", "1"]:
            columns |= {f"{attribute}={value}": cells == at for at, value in enumerate(kind)}
        else:
            columns[attribute] = cells
    assert np.array_equal(data.Y.T, [columns.pop(label) for label in data.label_names])
    assert data.feature_names == list(columns)
    assert np.array_equal(np.transpose(dense(data.X)), list(columns.values()))


@pytest.mark.parametrize(
    ("name", "message"),
    [("Music_missing_classes", "no row is left"), ("solar_flare", "many-valued, not multilabel")],
)
def test_what_is_not_multilabel_data_says_so(real_data, name, message):
    with pytest.raises(DataFileError, match=message):
        load(real_data / "formats" / "meka" / f"{name}.arff")


def test_libsvm_agrees_with_plain_splitting(real_data):
    path = real_data / "formats" / "libsvm" / "yeast_test.txt"
    X, Y = np.zeros((917, 103)), np.zeros((917, 14))
    for row, line in enumerate(path.read_text().splitlines()):
        labels, *pairs = line.split()
        Y[row, list(map(int, labels.split(",")))] = 1
        for index, value in (pair.split(":") for pair in pairs):
            X[row, int(index) - 1] = float(value)
    data = load(path)
    assert np.array_equal(data.X.toarray(), X)
    assert np.array_equal(data.Y, Y)


@pytest.mark.parametrize("name", ["emotions", "enron"])
def test_a_stream_holds_what_numpy_reads(real_data, name):
    path = real_data / "streams" / f"{name}.npz"
    data = load(path)
    with np.load(path) as arrays:
        assert np.array_equal(data.Y, arrays["Y"])
        assert data.label_names == arrays["labels"].tolist()
        for part in ["data", "indices", "indptr"] if name == "enron" else []:
            assert np.array_equal(getattr(data.X, part), arrays[f"X_{part}"])
        assert name == "enron" or np.array_equal(data.X, arrays["X"])
