"""The kinds of feature column. Each reads a batch of cells into values that a learner takes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeAlias

from .._core import split_words
from .._tables import (
    Decimal,
    Kind,
    Refuse,
    fold,
    is_missing,
    is_missing_number,
    is_value,
    number,
    read_list,
    read_numbers,
    read_vector,
    tidy,
    truth,
)
from .._textio import Messages, quote
from .._types import Id


def refusal(
    name: str, line_of: Callable[[str], int], messages: Messages, *, is_optional: bool = True
) -> Refuse:
    """Unless the column `is_optional`, a model needs it as it is."""
    cure = f", or give --ignore or --categories {quote(name)}" if is_optional else ""

    def refuse(cell: str, problem: str) -> ValueError:
        return messages.error(f"{quote(cell)} in {quote(name)} {problem}{cure}", line_of(cell))

    return refuse


@dataclass(frozen=True)
class Numbers:
    decimal: Decimal

    def read(self, cells: list[str], refuse: Refuse) -> list[Any]:
        values = read_numbers(cells, self.decimal, refuse)
        if values is None:
            words = (cell for cell in cells if not is_value(cell) and not is_missing_number(cell))
            raise refuse(next(words, cells[0]), "is not a number; correct it")
        return list(values.tolist())


class Categories:
    """A cell stands for the category that it spells, in any letter case if there is no closer one.

    Any other cell is the value that it spells if the list `is_open`, and is counted if not.
    """

    def __init__(self, categories: Sequence[Id], *, is_open: bool = False) -> None:
        self.categories, self.unlisted, self._is_open = categories, 0, is_open
        self._spelt = {_loosely(str(each)): each for each in categories}
        self._spelt |= {str(each): each for each in categories}
        self._find = lru_cache(4096)(self._category)

    def read(self, cells: list[str], refuse: Refuse) -> list[Any]:
        values = list(map(self._find, cells))
        if None in values:
            for cell, value in zip(cells, values, strict=True):
                self.unlisted += value is None and not is_missing(cell)
        return values

    def _category(self, cell: str) -> Id | None:
        spellings = [cell, _loosely(cell)]
        if (flag := truth(cell)) is not None:
            spellings.append(str(int(flag)))
        if (value := number(cell)) is not None and value.is_integer():
            spellings.append(str(int(value)))
        found = next((self._spelt[each] for each in spellings if each in self._spelt), None)
        return tidy(cell) if found is None and self._is_open and not is_missing(cell) else found


class Words:
    """Text is left whole for a learner that splits it."""

    def __init__(self, *, split: bool) -> None:
        self._split = split

    def read(self, cells: list[str], refuse: Refuse) -> list[Any]:
        texts = [None if len(cell) < 40 and is_missing(cell) else cell for cell in cells]
        return [text if text is None or not self._split else split_words(text) for text in texts]


class Lists:
    """Of any names, or of those `among` some categories."""

    def __init__(self, among: Categories | None = None) -> None:
        self.among = among

    def read(self, cells: list[str], refuse: Refuse) -> list[Any]:
        lists = [read_list(cell, refuse) for cell in cells]
        if self.among is None:
            return lists
        return [names and self.among.read(names, refuse) for names in lists]


class Vectors:
    """Each value is a list of numbers, one for each of the column's features."""

    def __init__(self, length: int) -> None:
        self.length = length

    def read(self, cells: list[str], refuse: Refuse) -> list[Any]:
        return [read_vector(cell, self.length, refuse) for cell in cells]


Reader: TypeAlias = Numbers | Vectors | Categories | Words | Lists


@dataclass(frozen=True)
class Feature:
    """A column that the learner takes."""

    name: str
    kind: Kind
    reader: Reader

    @property
    def names(self) -> list[str]:
        """Its keys in a row."""
        if isinstance(self.reader, Vectors):
            return [f"{self.name}.{at}" for at in range(self.reader.length)]
        return [self.name]


def _loosely(spelling: str) -> str:
    return fold(spelling).removesuffix(".")
