"""Picks the columns that the options name: the labels, and those to ignore."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import takewhile

from .._textio import Messages, counted, listed, option, quote
from ._arguments import Count, Named
from ._cells import fold


class Header:
    """Finds columns among a file's names: as spelled, or else in any letter case."""

    def __init__(self, names: Sequence[str], messages: Messages, line: int | None) -> None:
        self.names, self._messages, self._line = names, messages, line
        self._exact: dict[str, list[int]] = {}
        self._folded: dict[str, list[int]] = {}
        for at, name in enumerate(names):
            self._exact.setdefault(name, []).append(at)
            self._folded.setdefault(fold(name), []).append(at)

    def error(self, problem: str) -> ValueError:
        return self._messages.error(problem, self._line)

    def matches(self, name: str) -> list[int]:
        return self._exact.get(name) or self._folded.get(fold(name), [])

    def one(self, name: str) -> int:
        found = self.matches(name)
        if len(found) > 1:
            raise self.error(f"{len(found)} columns are named {quote(name)}; rename all but one")
        if not found:
            raise self._unknown(name)
        return found[0]

    def pick(self, named: Named, *, repeats: bool = False) -> list[int]:
        """The columns, in the order asked. `a` also stands for `a.x`, `a.y` and so on."""
        picked = []
        for name in [named.whole] if named.whole and self.matches(named.whole) else named.names:
            found = self.matches(name) or self._parts(name)
            if not found and name in named.optional:
                continue
            picked += found if found and (repeats or not self.matches(name)) else [self.one(name)]
        for position in named.positions:
            if not -len(self.names) <= position < len(self.names):
                raise self.error(
                    f"there is no column {position}; count from 0 to {len(self.names) - 1}"
                )
            picked.append(position % len(self.names))
        return list(dict.fromkeys(picked))

    def labels(
        self, asked: Count | Named, ignored: set[int], is_binary: Callable[[int], bool]
    ) -> list[int]:
        """The label columns. Ignored columns are not counted."""
        if isinstance(asked, Named):
            picked = [at for at in self.pick(asked) if at not in ignored]
            if not picked:
                raise self.error("every label is also ignored; keep at least one")
            return picked
        count = asked.count
        left = [at for at in range(len(self.names)) if at not in ignored]
        if count > len(left):
            raise self.error(
                f"{count:,} labels are asked for, but there are only "
                f"{counted(len(left), 'column')}; correct the count"
            )
        first, last = left[:count], left[-count:]
        if asked.end is not None or first == last:
            return first if asked.end == "first" else last
        fitting = [end for end in (first, last) if all(map(is_binary, end))]
        if len(fitting) != 1:
            raise self.error(
                f"{'both ends' if fitting else 'neither end'} of the table could hold {count} "
                f"labels of 0 and 1; say which, as in {option('labels', f'last:{count}')}"
            )
        return fitting[0]

    def guess(self, is_binary: Callable[[int], bool]) -> str | None:
        """The value of `labels` for the longer run of 0/1 columns at either end, if any."""
        order = range(len(self.names))
        runs = {
            end: sum(1 for _ in takewhile(is_binary, columns))
            for end, columns in [("last", order[::-1]), ("first", order)]
        }
        end = max(runs, key=runs.__getitem__)
        return f"{end}:{runs[end]}" if 0 < runs[end] < len(order) else None

    def _parts(self, name: str) -> list[int]:
        stem = fold(name) + "."
        return sorted(
            at for key, found in self._folded.items() if key.startswith(stem) for at in found
        )

    def _unknown(self, name: str) -> ValueError:
        from difflib import get_close_matches

        close = get_close_matches(fold(name), [key for key in self._folded if len(key) < 200], 1)
        cure = (
            f"did you mean {quote(self.names[self._folded[close[0]][0]])}?"
            if close
            else f"choose from {listed(self.names, 8)}"
        )
        return self.error(f"there is no column {quote(name)}; {cure}")
