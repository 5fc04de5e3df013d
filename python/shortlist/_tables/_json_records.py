"""Streams the objects of JSON Lines, or of one JSON array."""

import json
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from .._textio import LONGEST_LINE, TextFile
from ._cells import fold

Record = tuple[int, dict[str, Any]]

_BETWEEN_RECORDS = re.compile(r"(?:[\s,\[\]\ufeff]+|(?://|#|```)[^\n]*)*+")


def json_records(
    text: TextFile, decoder: json.JSONDecoder, tags: str | None = None, *, may_be_cut: bool = False
) -> Iterator[Record]:
    """Each object, with its line. With `may_be_cut`, an unfinished last line is skipped."""
    records = _records(text, decoder, may_be_cut)
    first = list(islice(records, 2))
    if len(first) == 1 and _is_whole_table(first[0][1], tags):
        raise text.messages.error(
            "one object holds the whole table; write one object for each row, as pandas does with "
            "to_json(orient='records', lines=True)",
            first[0][0],
        )
    return chain(first, records)


def _is_whole_table(record: dict[str, Any], tags: str | None) -> bool:
    lists = (
        value for key, value in record.items() if isinstance(value, list) and fold(key) != tags
    )
    return all(isinstance(value, dict) for value in record.values()) or any(
        items and isinstance(items[0], dict | list) for items in lists
    )


def _records(text: TextFile, decoder: json.JSONDecoder, may_be_cut: bool) -> Iterator[Record]:
    messages, pieces = text.messages, text.pieces()
    buffer, at, line = "", 0, 1
    while True:
        gap = _BETWEEN_RECORDS.match(buffer, at)
        start = gap.end() if gap else at
        first_line = line + buffer.count("\n", at, start)
        try:
            record, end = decoder.raw_decode(buffer, start)
        except json.JSONDecodeError as error:
            # A record that a piece cuts fails within its last value.
            if len(buffer[error.pos :].strip()) < 16 or error.msg.startswith("Unterminated"):
                if len(buffer) - at > LONGEST_LINE:
                    raise messages.error(
                        f"the record is longer than the limit of {LONGEST_LINE:,} characters; "
                        "write one object for each row",
                        first_line,
                    ) from None
                if more := _at_least(min(len(buffer) - at, LONGEST_LINE // 4), pieces):
                    buffer, at = buffer[at:] + more, 0
                    continue
                if start == len(buffer):
                    return
                if may_be_cut and "\n" not in buffer[start:]:
                    messages.warn(f"skipped line {first_line}, the last, which is cut short")
                    return
            raise messages.error(
                f"the record is not valid JSON ({error.msg.removesuffix(' at').lower()}); "
                "write one whole object on each line",
                first_line,
            ) from None
        except (RecursionError, ValueError):
            problem = "the record is nested too deeply, or has a huge number; correct it"
            raise messages.error(problem, first_line) from None
        if not isinstance(record, dict):
            raise messages.error('a record must be an object, as in {"name": value}', first_line)
        yield first_line, record
        at, line = end, first_line + buffer.count("\n", start, end)


def _at_least(size: int, pieces: Iterator[str]) -> str:
    """Enough to grow the buffer fast, so that a huge record is parsed a bounded number of times."""
    taken = []
    while size >= 0 and (piece := next(pieces, None)) is not None:
        taken.append(piece)
        size -= len(piece)
    return "".join(taken)
