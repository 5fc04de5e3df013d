"""Fully labelled data to simulate on: read from a file, or drawn from a known model."""

from ._dataset import Dataset
from ._load import load
from ._sparse import SparseMatrix
from ._synthetic import synthetic

__all__ = ["Dataset", "SparseMatrix", "load", "synthetic"]
