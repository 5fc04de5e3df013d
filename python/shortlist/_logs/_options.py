"""How a log is to be read, from keywords or from flags."""

import argparse
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from .._tables import Named, check_spelling, check_text, fold, read_named

# The likeliest first. Letter case and all but letters and digits are ignored.
USUAL_NAMES = {
    "request": "request_id request req_id req decision_id slate_id search_id query_id qid "
    "impression_id id session_id",
    "label": "label label_id item_id item product_id product article_id article content_id ad_id "
    "doc_id arm action",
    "position": "position pos rank slot",
    "click": "click clicked clicks is_click is_clicked was_clicked reward",
    "propensity": "propensity propensity_score pscore action_prob action_probability "
    "logging_prob logging_probability selection_prob selection_probability prob probability",
}
_COLUMNS = {
    "features": "the columns that describe a request (default: all that can)",
    "pairs": "columns that describe a request and a label together, as in score,distance",
    "ignore": "columns to drop, as in url,dwell_time",
    "categories": "columns to read as categories, even if they hold numbers",
    "text": "columns to split into words",
}
_OF_TABLES = [*USUAL_NAMES, *_COLUMNS, "decimal"]
_KEYWORDS = [*_OF_TABLES, "items", "encoding", "every_line"]


@dataclass(frozen=True)
class LogOptions:
    roles: Mapping[str, str | None]
    """The column that the user named for each key of `USUAL_NAMES`, or None."""
    features: Named | None
    pairs: Named
    ignore: Named
    categories: Named
    text: Named
    decimal: str | None
    encoding: str | None
    every_line: bool
    items: Any
    """A path or a data frame, or None."""
    of_tables: tuple[str, ...]
    """The names of those given that apply only to a table."""

    @classmethod
    def of(cls, keywords: Mapping[str, Any]) -> Self:
        """From keywords that are named as the flags are. One that is None is not given."""
        if unknown := [name for name in keywords if name not in _KEYWORDS]:
            raise TypeError(f"{unknown[0]} is no option of a log: those are {', '.join(_KEYWORDS)}")
        get = keywords.get
        for role in USUAL_NAMES:
            check_text(role, get(role))
        check_spelling(get("decimal"), get("encoding"))
        if not isinstance(get("every_line"), bool | None):
            raise TypeError(f"every_line is {get('every_line')!r:.80}: it must be True or False")
        named = {
            name: read_named(name, "" if get(name) is None else get(name)) for name in _COLUMNS
        }
        return cls(
            roles={role: get(role) for role in USUAL_NAMES},
            features=None if get("features") is None else named["features"],
            pairs=named["pairs"],
            ignore=named["ignore"],
            categories=named["categories"],
            text=named["text"],
            decimal=get("decimal"),
            encoding=get("encoding"),
            every_line=bool(get("every_line")),
            items=get("items"),
            of_tables=tuple(name for name in _OF_TABLES if get(name) is not None),
        )

    def without(self, columns: Collection[str]) -> Self:
        """With no word of these columns, which are another table's."""
        gone, changes = set(map(fold, columns)), dict[str, Any]()
        for name in ("ignore", "categories", "text"):
            named: Named = getattr(self, name)
            if any(fold(each) in gone for each in named.names):
                changes[name] = Named(tuple(each for each in named.names if fold(each) not in gone))
        left = (name for name in self.of_tables if name not in changes or changes[name].names)
        return replace(self, **changes, of_tables=tuple(left))

    @classmethod
    def of_flags(cls, args: argparse.Namespace) -> Self:
        return cls.of({name: getattr(args, name) for name in _KEYWORDS})


def add_log_flags(parser: argparse.ArgumentParser) -> None:
    """Adds the argument `log`, and a flag for each of `LogOptions`."""
    add = parser.add_argument
    add(
        "log",
        metavar="LOG",
        help="a Ledger's log, or CSV, TSV, Parquet or JSON Lines; it may be compressed",
    )
    add("--items", metavar="FILE", help="a table with a row of features for each label")
    add("--encoding", metavar="NAME", help="if the text is not UTF-8, UTF-16 or Windows-1252")

    add = parser.add_argument_group("a ledger's log").add_argument
    add("--every-line", action="store_true", help="also read the lines that a restart lost")

    add = parser.add_argument_group("a table").add_argument
    for role, names in USUAL_NAMES.items():
        usual = ", ".join(names.split()[:3])
        add(f"--{role}", metavar="COLUMN", help=f"the {role}'s column (default: {usual}, ...)")
    for name, summary in _COLUMNS.items():
        add(f"--{name}", metavar="COLUMNS", help=summary)
    add(
        "--decimal", metavar="MARK", help="the decimal mark, . or , where the numbers leave it open"
    )
