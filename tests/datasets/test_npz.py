import gzip
import io
import zipfile

import numpy as np
import pytest

X = np.array([[1, 0, 2], [0, 0, 3]], np.float32)
Y = np.array([[1, 0], [1, 1]])
CSR = {"X_data": [2, 1, 1, 2], "X_indices": [2, 0, 2, 2], "X_indptr": [0, 2, 4], "X_shape": [2, 3]}


def npz(**arrays):
    buffer = io.BytesIO()
    np.savez(buffer, **arrays)
    return buffer.getvalue()


def test_arrays_become_the_types_that_a_learner_takes(read):
    data = read(gzip.compress(npz(X=np.asfortranarray(X), Y=Y.astype(bool), labels=["p", "q"])))
    assert (data.X.dtype, data.Y.dtype, data.X.flags.c_contiguous) == (np.float64, np.uint8, True)
    assert (data.X.tolist(), data.Y.tolist()) == (X.tolist(), Y.tolist())
    assert (data.label_names, data.feature_names) == (["p", "q"], ["0", "1", "2"])


def test_sparse_parts_are_sorted_and_summed(read):
    matrix = read(npz(**CSR, Y=Y)).X
    assert (matrix.indices.tolist(), matrix.data.tolist()) == ([0, 2, 2], [1, 2, 3])


def test_nan_is_missing(read):
    with pytest.warns(UserWarning, match="skipped 1 row|filled 1 missing"):
        data = read(npz(X=[[1, 2], [50, 50], [np.nan, 4]], Y=[[1], [np.nan], [0]]))
    assert data.X.tolist() == [[1, 2], [1, 4]]


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"X": X}, "it holds 'X.npy' but no Y"),
        ({"X": X, "Y": Y[:1]}, "X has 2 rows but Y has 1"),
        ({"X": X, "Y": Y * 2}, "Y[0, 0] is 2"),
        ({"X": X, "Y": Y[0]}, "Y is a 1-D array"),
        ({"X": X + np.inf, "Y": Y}, "column 0 of X holds inf"),
        ({"X": X, "Y": Y, "labels": ["p"]}, "labels has 1 names for 2 columns"),
        ({"X": X, "Y": Y, "labels": np.array(["p", "q"], object)}, "labels is pickled"),
        (CSR | {"Y": Y, "X_indices": [2, 0, 2, 3]}, "the parts of X do not make a CSR matrix"),
        (CSR | {"Y": Y, "X_indptr": [0, 5, 4]}, "the parts of X do not make a CSR matrix"),
        (CSR | {"Y": Y, "X_shape": [2, 2**40]}, "X has 1,099,511,627,776 columns, beyond"),
    ],
)
def test_a_fault_is_named(refusal, arrays, message):
    assert refusal(npz(**arrays)).startswith(message)


def test_a_header_cannot_ask_for_more_than_the_file_holds(refusal):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive, archive.open("X.npy", "w") as member:
        header = {"descr": "<f8", "fortran_order": False, "shape": (10**12, 10)}
        np.lib.format.write_array_header_1_0(member, header)
    assert "X is smaller than its header says" in refusal(buffer.getvalue())
