"""A file gives the same data however it was compressed, encoded or laid out."""

import bz2
import gzip
import io
import lzma
import os
import zipfile

import pytest

from shortlist.datasets import load

CSV = "size,town,a,b\n1234.5,Zürich,1,0\n-2.25,Paris,0,1\n3,Paris,1,1\n"
X = [[1234.5, 0, 1], [-2.25, 1, 0], [3, 1, 0]]
Y = [[1, 0], [0, 1], [1, 1]]
FORMATS = {
    "csv": (CSV, "a,b"),
    "arff": (
        "@relation 'r -C -2'\n@attribute size real\n@attribute town {Paris,Zürich}\n"
        "@attribute a {0,1}\n@attribute b {0,1}\n@data\n" + CSV.partition("\n")[2],
        None,
    ),
    "libsvm": ("0 1:1234.5 3:1 # é\n1 1:-2.25 2:1\n0,1 1:3 2:1\n", None),
    "json": (
        '{"size":1234.5,"town":"Zürich","a":1,"b":0}\n{"size":-2.25,"town":"Paris","a":0,"b":1}\n'
        '{"b":true,"a":true,"town":"Paris","size":3}\n',
        "a,b",
    ),
}


def zipped(**members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


SAVINGS = {
    "gzip": lambda text: gzip.compress(text.encode()),
    "gzip twice": lambda text: gzip.compress(gzip.compress(text.encode("utf-16"))),
    "bzip2": lambda text: bz2.compress(text.encode()),
    "xz": lambda text: lzma.compress(text.encode(), preset=0),
    "zip": lambda text: zipped(data=text),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "blank lines": lambda text: "\n" + text.replace("\n", " \n \n"),
    "no last line end": str.rstrip,
    "fenced": lambda text: f"```\n{text}```\n",
    "decomposed": lambda text: text.replace("ü", "u\u0308"),
} | {
    encoding: lambda text, encoding=encoding: text.encode(encoding)
    for encoding in ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
}
SEMICOLONS = CSV.replace(",", ";").replace(".", ",")
LAYOUTS = {
    "tabs": CSV.replace(",", "\t"),
    "bars": CSV.replace(",", "|"),
    "spaces": CSV.replace(",", "  "),
    "padded": CSV.replace(",", " , "),
    "decimal commas": SEMICOLONS,
    "thousands points": SEMICOLONS.replace("1234", "1.234"),
    "thousands spaces": SEMICOLONS.replace("1234", "1\xa0234"),
    "money": CSV.replace("1234.5", '"$1,234.50"').replace("-2.25", "($2.25)"),
    "minus sign": CSV.replace("-", "−"),
    "quoted": "".join('"' + line.replace(",", '", "') + '"\n' for line in CSV.splitlines()),
    "title": "Visits, by town\n\n" + CSV,
    "padded title": "Visits,,,\nRows,3,,\n,,,\n" + CSV,
    "details": "Exported, today\nBy, me\n" + SEMICOLONS,
    "groups": "Features,Features,Labels,Labels\n" + CSV,
    "units": CSV.replace("b\n", "b\n(m),,-,-\n", 1),
    "sep line": "sep=;\n" + SEMICOLONS,
    "trailing separators": CSV.replace("\n", ",\n") + ",,,,\n",
    "row numbers": "".join(f"{n or ''},{line}\n" for n, line in enumerate(CSV.splitlines())),
    "header again": CSV.replace("3,P", "\ufeffsize,town,a,b\n3,P"),
    "commented header": "# " + CSV,
    "markdown": "".join(
        "| " + line.replace(",", " | ") + " |\n"
        for line in CSV.replace("b\n", "b\n---,---,---,---\n", 1).splitlines()
    ),
    "capitals": CSV.upper().replace("3,PARIS", "3,paris"),
    "words": CSV.replace(",1", ",TRUE").replace(",0", ",no"),
    "floats": CSV.replace(",1", ",1.0").replace(",0", ",0.0"),
    "signs": CSV.replace(",0", ",-1"),
    "ticks": CSV.replace(",1", ",x").replace(",0", ","),
}


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("kind", FORMATS)
def test_every_format_survives_every_way_of_saving(read, dense, kind, saving):
    text, labels = FORMATS[kind]
    data = read(SAVINGS[saving](text), "data.xlsx", labels=labels)
    assert (dense(data.X), dense(data.Y)) == (X, Y)
    assert kind == "libsvm" or data.feature_names == ["size", "town=Paris", "town=Zürich"]


@pytest.mark.parametrize("labels", ["a,b", "last:2"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_table_survives_every_layout(read, dense, layout, labels):
    data = read(LAYOUTS[layout], labels=labels)
    assert (dense(data.X), dense(data.Y)) == (X, Y)
    assert [name.lower() for name in [data.feature_names[0], *data.label_names]] == [
        "size",
        "a",
        "b",
    ]


@pytest.mark.parametrize("text", [CSV, SEMICOLONS])
def test_a_table_needs_no_header(read, dense, text):
    data = read(text.partition("\n")[2], labels="last:2")
    assert (dense(data.X), dense(data.Y)) == (X, Y)
    assert data.label_names == ["column 3", "column 4"]


def test_commas_in_a_title_do_not_outvote_the_header_of_a_long_table(read, dense):
    data = read("From, me\nTo, you\nx;y\n" + "1,5;1\n" * 300, labels="last:1")
    assert dense(data.X) == [[1.5]] * 300


def test_another_encoding_can_be_named(read):
    assert read("x,спорт\n2,1\n".encode("cp1251"), labels=1, encoding="cp1251").label_names == [
        "спорт"
    ]


@pytest.mark.skipif(not os.path.isdir("/dev/fd"), reason="needs /dev/fd")
def test_a_pipe_can_be_read(dense):
    reader, writer = os.pipe()
    os.write(writer, gzip.compress(CSV.encode()))
    os.close(writer)
    data = load(f"/dev/fd/{reader}", labels=2)
    os.close(reader)
    assert dense(data.X) == X


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "it is empty"),
        (gzip.compress(CSV.encode())[:-9], "the gzip data are damaged or cut short"),
        (bz2.compress(CSV.encode())[:-9], "the bzip2 data are damaged or cut short"),
        (lzma.compress(CSV.encode(), preset=0)[:-30], "the xz data are damaged or cut short"),
        (CSV.encode("utf-16")[:-1], "it is cut short, or is not utf-16"),
        (zipped(a="1", b="2"), "it is an archive of 'a', 'b'"),
        (zipped(**{"[Content_Types].xml": ""}), "it is a spreadsheet"),
        (b"PAR1\x15\x04", "it is Parquet"),
        (b"\x80\x04\x95", "it is a pickle"),
        (b"<!DOCTYPE html>\n<p>Not found", "it is XML or a web page"),
        (bytes(range(256)) * 4, "it is not text"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_named(refusal, content, message):
    assert refusal(content, labels="a,b").startswith(message)
