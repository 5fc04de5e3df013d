"""A damaged file is read as a well-formed data set, or refused in one line."""

import gzip
import io
import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shortlist._errors import DataFileError


def npz():
    buffer = io.BytesIO()
    np.savez(buffer, X=np.eye(2), Y=np.eye(2), labels=["a", "b"])
    return buffer.getvalue()


CSV = b'Title\nx;c;a;b\n1,5;"u\nv";1;0\n;w;0;1\n2;2024-01-02;1;1\n'
FILES = {
    "csv": (CSV, {"labels": "last:2"}),
    "gzip": (gzip.compress(CSV, mtime=0), {"labels": 2}),
    "tsv": (b"x\tt\n\"p q r\"\ta|b\ns t u v\t['\\u00e9']\n", {"tags": "t"}),
    "json": (
        b'{"x":[1,2],"o":{"k":"v"},"t":["a"]}\n{"x":null,"w":["p"],"t":{"b":1}}\n',
        {"tags": "t"},
    ),
    "arff": (
        b"@relation '-C 2'\n@attribute a {0,1}\n@attribute b {1,0}\n@attribute c {u,'v w'}\n"
        b"@attribute s string\n@attribute x real\n@data\n0,1,u,'t',?\n{0 1,2 ?,4 2}\n",
        {},
    ),
    "libsvm": (b"3 4 2\n0,1 0:1 3:nan\n\n? 2:1\n", {}),
    "npz": (npz(), {}),
}
PIECES = [bytes([byte]) for byte in b"\n\t \"',;:|{}[]%#?@-.\\019e\0\x1b\x1f\xff"]
PIECES += [b"", b"9" * 20, b"null", b"\\ud800", "²".encode(), "\u2028".encode()]
edits = st.tuples(
    st.integers(0, 999), st.sampled_from([0, 0, 1, 1, 3, 999]), st.sampled_from(PIECES)
)


@pytest.mark.parametrize("kind", FILES)
@settings(max_examples=150)
@given(edits=st.lists(edits, max_size=4))
def test_damage_gives_data_or_a_one_line_error(read, kind, edits):
    content, options = FILES[kind]
    for place, removed, inserted in edits:
        at = place % (len(content) + 1)
        content = content[:at] + inserted + content[at + removed :]
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        try:
            data = read(content, **options)
        except DataFileError as error:
            data, messages = None, [str(error)]
    if data is None:
        assert edits
    else:
        messages = [*data.notes, *(str(warning.message) for warning in caught)]
        assert data.X.shape == (len(data.Y), len(data.feature_names))
        assert data.Y.shape[1] == len(set(data.label_names))
        assert np.isfinite(data.X if isinstance(data.X, np.ndarray) else data.X.data).all()
    assert all(message.isprintable() for message in messages)
