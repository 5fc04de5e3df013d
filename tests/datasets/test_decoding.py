"""Encodings, the limit on a line, and what loading leaves alone."""

import gzip
import json
import subprocess
import sys

import pytest

from shortlist._textio import LONGEST_LINE

WORDS = ["é", "£", "Zürich", "€5 off", "“hi”", "São João", "œuvre – ça", "µg/m³", "ação"]
UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]


@pytest.mark.parametrize("encoding", [*UNICODE, "cp1252"])
@pytest.mark.parametrize("word", WORDS)
def test_a_short_file_reads_right_and_only_a_legacy_one_is_remarked_on(read, word, encoding):
    for text in [f"x,t\n1,{word}\n", f"x,t\n12,{word}\n", f"x,t\n1,{word}"]:
        data = read(text.encode(encoding), tags="t")
        assert data.label_names == [word]
        assert ("encoding=" in data.notes[0]) == (encoding == "cp1252")


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_the_first_accent_may_come_late(read, encoding):
    text = "x,t\n" + "1234567,plain\n" * 90_000 + "1,café\n"
    assert read(text.encode(encoding), tags="t").label_names == ["café", "plain"]


@pytest.mark.parametrize("shift", range(4))
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_character_may_span_blocks(read, encoding, shift):
    text = f"x{'x' * shift},t\n" + "1,日本語😀\n" * 90_000
    assert read(text.encode(encoding), tags="t").label_names == ["日本語😀"]


def test_padding_with_nul_is_not_utf_16(read):
    text = "x,t\0\0\0\n" + "1,café\0\0\0\0\0\n" * 3
    assert read(text, tags="t").label_names == ["café"]


@pytest.mark.parametrize(("word", "encoding"), [("спорт", "cp1251"), ("東京都", "euc_jp")])
def test_another_alphabet_is_warned_of(read, word, encoding):
    content = f"x,t\n1,{word}\n".encode(encoding)
    with pytest.warns(UserWarning, match="looks garbled; it is not Unicode.*encoding="):
        read(content, tags="t")
    assert read(content, tags="t", encoding=encoding).label_names == [word]


def test_a_refusal_of_a_legacy_file_names_the_option(refusal):
    assert "encoding=" in refusal("x,тема\n1,a\n".encode("cp1251"), tags="тема")
    assert "encoding=" in refusal("x,t\n1,ニュース、天気\n".encode("shift_jis"), tags="t")


def test_utf_8_that_turns_into_something_else_is_refused(refusal):
    content = ("x,t\n" + "1,café\n" * 200_000).encode() + b"1,caf\xe9\n"
    assert "is not utf-8 throughout" in refusal(content, tags="t")


@pytest.mark.parametrize(
    ("start", "line"),
    [(b"", 1), (b"x,y\n1,1\n", 3), (b"x,y\n" + b"1,1\n" * 400_000, 400_002), (b'{"x": "', 1)],
    ids=range(4),
)
def test_an_endless_line_is_refused_before_its_end(refusal, start, line):
    megabyte = gzip.compress(b"1," * 2**19)
    # The damage at the end would be reported if reading went on that far.
    content = gzip.compress(start) + megabyte * (2 * LONGEST_LINE >> 20) + b"\x1f\x8bdamage"
    message = refusal(content, labels="y")
    assert message.startswith(f"line {line}: ")
    assert "longer than the limit of 67,108,864 characters" in message


def test_a_json_array_on_one_line_may_be_longer(read):
    record = json.dumps({"pad": "x" * 2**20, "y": 1})
    assert len(read(f"[{','.join([record] * 66)}]", labels="y", ignore="pad").Y) == 66


def test_loading_changes_nothing_in_the_process(tmp_path):
    (tmp_path / "data").write_bytes(b'x,y\n"caf\xe9 ' + b"long " * 40_000 + b'",1\n')
    program = """
import csv, sys
before = csv.field_size_limit()
from shortlist.datasets import load
assert len(load(sys.argv[1], labels="y").Y) == 1
assert csv.field_size_limit() == before < 200_000
"""
    subprocess.run([sys.executable, "-c", program, tmp_path / "data"], check=True)
