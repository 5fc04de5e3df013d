"""The services in docs/examples, as they are and as an operator might edit them."""

import shutil
from pathlib import Path

EXAMPLES = Path(__file__).parents[1] / "docs" / "examples"
GROWN = {
    '"desktop"]}': '"desktop", "watch"], "hour": float}',
    "    device: Name\n": "    device: Name\n    hour: float = 12\n",
    "SIZE = 2": "SIZE = 3",
}
SHRUNK = {'{"age": float, ': "{"}


def edited(folder, changes):
    shutil.copytree(EXAMPLES, folder)
    text = (folder / "service.py").read_text()
    for old, new in changes.items():
        assert old in text
        text = text.replace(old, new)
    (folder / "service.py").write_text(text)
    return folder


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}
