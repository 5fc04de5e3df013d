"""`load`: from a path to a data set, by the reader that the content calls for."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable
from dataclasses import replace

from .._core import LOG_OPENING
from .._tables import Parquet, read_csv, read_json
from .._textio import Messages, TextFile, is_parquet, is_zip, open_bytes, text_format
from ._arff import read_arff
from ._dataset import Dataset
from ._fasttext import read_fasttext
from ._libsvm import read_libsvm
from ._npz import read_npz
from ._options import Options, check
from ._tabular import from_table
from ._vowpal_wabbit import read_vowpal_wabbit


def load(
    path: str | os.PathLike[str],
    *,
    labels: str | int | Iterable[str] | Iterable[int] | os.PathLike[str] | None = None,
    tags: str | None = None,
    ignore: str | Iterable[str] | Iterable[int] | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> Dataset:
    """Reads fully labelled rows from a file.

    It may be CSV, TSV, Parquet, JSON Lines, ARFF, LIBSVM, .npz, or the text of fastText or Vowpal
    Wabbit. The content tells the format, the compression and the encoding. A missing feature takes
    its column's mean and a row with unknown labels is skipped, each with a count in a warning.

    Args:
        path: the file.
        labels: the 0/1 columns that are labels: ``"a,b,c"``, a list of names or of positions,
            ``"first:6"``, ``"last:6"``, a count, or the path of Mulan's XML. ARFF needs none if
            it has MEKA's ``-C`` or the XML is beside it. LIBSVM takes only a count.
        tags: in place of `labels`, the one column that lists each row's, as in ``news|sport``.
        ignore: columns to drop, as ``"a,b"`` or a list of names or of positions.
        decimal: ``"."`` or ``","``, for a table whose numbers leave it open, such as ``1,234``.
        encoding: for text that is not UTF-8, UTF-16, UTF-32 or Windows-1252.

    Raises:
        DataFileError: the file is broken or ambiguous. The message has the line and the cure.
        OSError: the file cannot be opened.
        ImportError: the file is Parquet, and pyarrow is not installed.

    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "visits.csv")
    ...     _ = path.write_text("age,read\\n31,news|sport\\n54,music\\n")
    ...     data = load(path, tags="read")
    >>> data.label_names, data.Y.tolist()
    (['music', 'news', 'sport'], [[0, 1, 1], [1, 0, 0]])
    """
    if not isinstance(path, str | bytes | os.PathLike):
        raise TypeError(f"path must be a str or a Path, not {type(path).__name__}")
    options = check(labels, tags, ignore, decimal, encoding)
    messages = Messages(os.path.expanduser(os.fsdecode(path)))
    data = _read(options, messages)
    for warning in messages.warnings:
        warnings.warn(warning, stacklevel=2)
    return replace(data, notes=("; ".join(messages.notes), *data.notes))


def _read(options: Options, messages: Messages) -> Dataset:
    with open_bytes(messages.file, messages) as (head, stream):
        if is_zip(head):
            return read_npz(stream, options, messages)
        ignored = options.ignore.names
        if is_parquet(head):
            options.refuse_any(["encoding"], "Parquet", messages)
            table = Parquet(stream, messages, ignored, options.tags).table()
            return from_table(table, options, messages)
        text = TextFile(stream, messages, options.encoding)
        has_columns = options.labels is not None or options.tags is not None
        match text_format(text, has_columns=has_columns):
            case "ARFF":
                return read_arff(text, options)
            case "LIBSVM":
                return read_libsvm(text, options)
            case "fastText":
                return read_fasttext(text, options)
            case "Vowpal Wabbit":
                return read_vowpal_wabbit(text, options)
            case "JSON" if text.head.startswith(LOG_OPENING):
                raise messages.error("it is a ledger's log; learn from it with `shortlist train`")
            case "JSON":
                table = read_json(text, options.tags, ignored)
            case "table":
                table = read_csv(text, options.expected_names(), ignored)
        return from_table(table, options, messages)
