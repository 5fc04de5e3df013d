import warnings

import numpy as np
import pytest

from shortlist._errors import DataFileError
from shortlist.datasets import load


@pytest.fixture(autouse=True)
def _no_unexpected_warning():
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        warnings.simplefilter("error", RuntimeWarning)
        yield


@pytest.fixture
def read(tmp_path):
    """Loads text or bytes from a file whose name says nothing of its format."""

    def read(content, name="data", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load(path, **options)

    return read


@pytest.fixture
def refusal(read, tmp_path):
    """The message with which a file is refused, after the file's name."""

    def refusal(content, **options):
        with pytest.raises(DataFileError) as caught:
            read(content, **options)
        message, name = str(caught.value), str(tmp_path / "data")
        assert message.isprintable()
        assert message.startswith(name)
        return message.removeprefix(name).lstrip(",: ")

    return refusal


@pytest.fixture(scope="session")
def dense():
    """A matrix of either kind, as lists."""
    return lambda matrix: (matrix if isinstance(matrix, np.ndarray) else matrix.toarray()).tolist()
