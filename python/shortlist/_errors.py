"""The errors that name a file as their cause."""


class ModelFileError(ValueError):
    """A saved model or ledger is damaged, is something else, or is from a newer release."""

    __module__ = "shortlist"


class DataFileError(ValueError):
    """A data file or click log is broken or ambiguous."""

    __module__ = "shortlist"
