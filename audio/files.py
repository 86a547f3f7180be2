"""File names: those that are safe everywhere, and what they say of a file."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import filterfalse
from pathlib import Path
from urllib.parse import unquote
from zipfile import BadZipFile, ZipFile

from ..common.files import head, is_model_file

# What Windows or macOS forbids or drops, what would hide a folder, and the escape itself.
_UNSAFE = re.compile(r'[\x00-\x1f\x7f<>:"/\\|?*%]|^[. ]|[. ]\Z')
_DEVICE = re.compile(r"(con|prn|aux|nul|com[\d¹²³]|lpt[\d¹²³]|conin\$|conout\$) *(\.|\Z)", re.I)
_ENCODER_MEMBERS = {"header.npy", "weights.npy"}
NOT_A_RECORDING = "a feature sequence or other table, and a recording is needed"
SPLIT_NAMES = {
    "train": "train",
    "training": "train",
    "validation": "validation",
    "valid": "validation",
    "val": "validation",
    "dev": "validation",
    "test": "test",
    "testing": "test",
}


def is_sequence(path: Path) -> bool:
    """Named as a feature sequence. A manifest is named so too."""
    return path.suffix.lower() in (".csv", ".tsv", ".npy")


def describe_model_file(path: Path) -> str | None:
    """What to tell a user who gave a model or an encoder as data. None for any other file."""
    try:
        if not path.is_file():
            return None
        if is_model_file(path):
            return "this is a scalynet model, where data is expected"
        if head(path).startswith(b"PK"):
            with ZipFile(path) as archive:
                if _ENCODER_MEMBERS.issubset(archive.namelist()):
                    return "this is a scalynet encoder, where data is expected"
    except (BadZipFile, OSError):
        pass  # the caller's reader reports it
    return None


def reject_model_file(path: str | Path) -> None:
    if description := describe_model_file(Path(path)):
        raise ValueError(f"{path}: {description}")


def require_recordings(paths: Iterable[Path]) -> None:
    for path in filter(is_sequence, paths):
        raise ValueError(f"{path}: {NOT_A_RECORDING}")


def require_sequences(paths: Iterable[Path]) -> None:
    for path in filterfalse(is_sequence, paths):
        reject_model_file(path)
        raise ValueError(f"{path}: not a .csv or .npy file, and a feature sequence is needed")


def folder_name(label: str) -> str:
    """A name for a label's folder. What is unsafe is written as in a URL: `a/b` is `a%2Fb`."""
    name = _UNSAFE.sub(lambda found: f"%{ord(found[0]):02X}", unicodedata.normalize("NFC", label))
    if _DEVICE.match(name) or name.lower() in SPLIT_NAMES:
        return f"%{ord(name[0]):02X}{name[1:]}"
    return name


def label_of(name: str) -> str:
    """Undo `folder_name`. A name that it would not have written, such as `50%`, stands as it is."""
    name = unicodedata.normalize("NFC", name)  # macOS keeps names decomposed
    label = unquote(name)
    return label if "%" in name and folder_name(label) == name else name
