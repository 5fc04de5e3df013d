"""Parses a list, a set or an object as JSON, Python, NumPy, R or a database prints it in a cell.

`json` reads what is JSON, and `ast` reads quoted strings. The rest has a small parser of its own,
since `ast` would join NumPy's `['a' 'b']` into one string, and knows no bare words.
"""

import ast
import json
import re
from collections.abc import Iterator
from typing import Any


class Number(str):
    """A number, as it was written."""

    __slots__ = ()


class Unreadable(ValueError):
    """Its text says what is wrong with a structure, as in "is cut short"."""


DECODER = json.JSONDecoder(
    parse_float=Number, parse_int=Number, parse_constant=Number, strict=False
)

_WORDS: dict[str, bool | None] = {
    **dict.fromkeys(["True", "TRUE", "true", "np.True_"], True),
    **dict.fromkeys(["False", "FALSE", "false", "np.False_"], False),
    **dict.fromkeys(["None", "null", "NULL", "NA", "<NA>", "nan", "NaN", "np.nan"], None),
    **dict.fromkeys(["NA_character_", "NA_real_", "NA_integer_"], None),
}
_NUMBER = r"[-+]?(?:(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?L?|[iI]nf)"
_SCALAR = rf"(?:{_NUMBER}|{'|'.join(map(re.escape, _WORDS))})(?![^\s,\])}}])"
STRING = r"""[bu]?(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")"""
_NAME = r"[A-Za-z_][\w.]*+"
_SEQUENCES = "c|list|List|Seq|Set|Vector|Array|WrappedArray|ArrayBuffer|ArraySeq"
_WRAPPERS = r"(?:np\.|numpy\.)?array|tensor|set|frozenset|tuple|dict_keys|dict_values|Index"
_EMPTY = re.compile(r"(?:character|numeric|integer|logical)\(0\)")
_CLOSERS = {"[": "]", "(": ")", "{": "}"}

_TOKEN = re.compile(
    rf"\s*+(?:(?P<string>{STRING})|(?P<scalar>{_SCALAR})|(?P<open>(?:{_NAME})?\(|[\[{{])"
    r"""|(?P<mark>[\])},:=])|(?P<bare>[^\s'"][^,:=\[\](){}]*+)|(?P<stray>\S))""",
    re.DOTALL,
)
_SURE_STARTS = [
    # A bracket, and then a string, another bracket, a call, a keyword or two numbers.
    rf"""(?:[\[{{(]|{_NAME}\()\s*+(?:[bu]?['"]|[\[{{(]|<\w|{_NAME}[(=])""",
    rf"""[\[{{(]\s*+{_SCALAR}(?:[\s,]++{_SCALAR}|,\s*+[\[{{('"])""",
    rf"\[\s*+{_NUMBER}\s*+[;|]\s*+{_NUMBER}",
    rf"\[\s*+{_SCALAR}\s*+]$",
    r"\{[^,{}:=]++[:=]",
    r"\[[^\[\],]*+,[^\[\]]*+]$",
    r"\{[^{},]*+,[^{}]*+}$",
    rf"(?:{_SEQUENCES}|{_WRAPPERS})\(.*\)$",
    rf"{_EMPTY.pattern}$",
    # An array of pandas.
    r"<\w+Array\w*>\s++\[",
    # R's print.
    rf'\[1] ++(?:"|{_SCALAR}(?:\s++{_SCALAR})*+$)',
]
_SURE_START = re.compile("|".join(_SURE_STARTS), re.DOTALL)
# As pandas.cut and R's cut name their bins.
INTERVAL = re.compile(rf"\({_NUMBER}, ?{_NUMBER}]|\[{_NUMBER}, ?{_NUMBER}\)")
_IS_SCALAR = re.compile(_SCALAR)
_NOT_BARE = re.compile(
    rf"""[\[\]{{}}]|(?:^|[,(])\s*+(?:[bu]?['"]|[(<]|{_NAME}[(=])|^[^()]*+\)|\s['"]"""
)
# As Spark prints one.
_MAP = re.compile(rf"[^,]+? -> {_SCALAR}")
_SHORTENED = re.compile(r"(?:^|\s)(?:\.\.\.|…)(?:\s|$)")
_ESCAPE = re.compile(r"""\\([\\'"abfnrtvxuU0-3])|\\(.)""", re.DOTALL)
_STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")
_DEEPEST = 16
_UNKNOWN = "is a structure that is not read here"


def is_structure(cell: str) -> bool:
    """Whether it starts as only a structure does. `[deleted]` and `(none)` could be plain text."""
    text = cell.strip()
    return _SURE_START.match(text) is not None and INTERVAL.fullmatch(text) is None


def is_bracketed(cell: str) -> bool:
    text = cell.strip()
    return len(text) > 1 and _CLOSERS.get(text[0]) == text[-1]


def parse(cell: str) -> list[Any] | dict[str, Any] | None:
    """The structure, whose leaves are str, `Number`, bool or None. None for plain text."""
    text = cell.strip()
    if text.startswith(("[‘", "[“")):
        text = text.translate(_STRAIGHT_QUOTES)
    if is_bracketed(text):
        try:
            structure: list[Any] | dict[str, Any] = DECODER.decode(text)
        except (ValueError, RecursionError):
            is_object = text[0] == "{" and re.search(r"[:=]", text)
            if text[0] == "{" and " -> " in text:
                raise Unreadable(_UNKNOWN) from None
            if not is_object and not _NOT_BARE.search(text[1:-1]):
                return _bare_items(text[1:-1])
        else:
            return structure
        if not is_structure(text) and re.match(r".[^\[\](){}]*+[\])}]", text[:-1]):
            return None  # As in `[a] or [b]`.
    elif not is_structure(text):
        return None
    elif text.startswith("[1] "):
        text = "[" + re.sub(r"(?m)^ *\[\d+] ", "", text) + "]"
    tokens = (
        (match.lastgroup or "", match[match.lastgroup or 0]) for match in _TOKEN.finditer(text)
    )
    value = _value(*next(tokens), tokens, 0)
    if next(tokens, None) is not None:
        raise Unreadable(_UNKNOWN)
    return value if isinstance(value, list | dict) else [value]


def _bare_items(inside: str) -> list[Any]:
    """Those of `news, New York`, or of `0.5 1.`"""
    if _SHORTENED.search(inside.replace(",", " ")):
        raise _shortened()
    if _MAP.match(inside):
        raise Unreadable(_UNKNOWN)
    if ";" in inside and "," in inside and re.fullmatch(r"[-+\d\s.,;]+", inside):
        raise Unreadable(_UNKNOWN)
    items = inside.split(next((mark for mark in ",;|" if mark in inside), None))
    if not re.search("[,;|]", inside) and not all(map(_IS_SCALAR.fullmatch, items)):
        items = [inside]
    items = [item.strip() for item in items]
    return [_scalar(item) if _IS_SCALAR.fullmatch(item) else item for item in items if item]


def _scalar(text: str) -> Number | bool | None:
    return _WORDS[text] if text in _WORDS else Number(text.removesuffix("L"))


def _value(kind: str, text: str, tokens: Iterator[tuple[str, str]], depth: int) -> Any:
    if kind == "string":
        return _string(text)
    if kind == "scalar":
        return _scalar(text)
    if kind == "bare" and _SHORTENED.search(text):
        raise _shortened()
    if kind == "bare" and not re.search(r"""^<|\s['"]""", text):
        return text.strip()
    if kind != "open" or depth == _DEEPEST:
        raise Unreadable(_UNKNOWN)
    name, (items, named) = text[:-1], _contents(text[-1], tokens, depth + 1)
    if re.fullmatch(_WRAPPERS, name) and len(items) <= 1:
        return items[0] if items else []
    if name.startswith(("np.", "numpy.")) and len(items) == 1:
        is_text = name.endswith(("str_", "bytes_"))
        return items[0] if is_text or type(items[0]) is not str else Number(items[0])
    if items == ["0"] and _EMPTY.fullmatch(f"{name}(0)"):
        return []
    if named and not items and text != "[":
        return named
    if named or (name and not re.fullmatch(_SEQUENCES, name)):
        raise Unreadable(_UNKNOWN)
    return items


def _contents(
    opener: str, tokens: Iterator[tuple[str, str]], depth: int
) -> tuple[list[Any], dict[str, Any]]:
    """The plain items up to the closing bracket, and the named ones."""
    items: list[Any] = []
    named: dict[str, Any] = {}
    # NumPy puts blanks between items, and all others commas. Both at once is neither.
    gaps: set[str] = set()
    after_item = False
    for kind, text in tokens:
        if kind != "mark":
            gaps.update(" " * after_item)
            items.append(_value(kind, text, tokens, depth))
        elif text == _CLOSERS[opener] and len(gaps) < 2:
            return items, named
        elif text == "," and after_item:
            gaps.add(",")
        elif text in ("=", ":" if opener == "{" else "=") and after_item and items:
            key = items.pop()
            if not isinstance(key, str):
                raise Unreadable(_UNKNOWN)
            named[key] = _value(*next(tokens, ("", "")), tokens, depth)
        else:
            raise Unreadable(_UNKNOWN)
        after_item = (kind, text) != ("mark", ",")
    raise Unreadable("opens a bracket that it does not close")


def _string(literal: str) -> str:
    if "\\" not in literal:
        return literal.lstrip("bu")[1:-1]
    # An escape that Python does not know stands for its character, without a warning.
    known = _ESCAPE.sub(lambda escape: escape[0] if escape[1] else escape[2], literal)
    try:
        value = ast.literal_eval(re.sub(r"^b(?=.*\\[uU])", "", known))
        return value.decode() if isinstance(value, bytes) else str(value)
    except (SyntaxError, ValueError):
        raise Unreadable("has a string with a broken escape") from None


def _shortened() -> Unreadable:
    return Unreadable("was shortened with ... when it was printed")
