import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from shortlist.datasets._sparse import from_entries


@given(
    st.lists(st.tuples(st.integers(0, 3), st.integers(0, 4), st.integers(0, 2))),
    st.slices(4) | st.lists(st.integers(-4, 3)),
)
def test_a_sparse_matrix_agrees_with_a_dense_one(entries, picked):
    expected = np.zeros((4, 5))
    for row, column, value in entries:
        expected[row, column] += value
    rows, columns, values = np.array(entries, int).reshape(-1, 3).T
    matrix = from_entries(rows, columns, values.astype(float), (4, 5))
    assert matrix.nnz == np.count_nonzero(expected)
    assert np.array_equal(matrix.to_scipy().toarray(), expected)
    assert np.array_equal(matrix[picked].toarray(), expected[picked])
