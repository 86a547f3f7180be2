"""Saving Matplotlib figures, with a mark by which a later run knows that it may replace them."""

import io
from pathlib import Path
from typing import Any

from .files import check_outputs, head, write_output

SUFFIXES = (".png", ".svg", ".pdf", ".jpg", ".jpeg")
MARK = "Drawn by scalynet"
MAX_BYTES = 32 << 20  # far more than any picture of ours
_MATPLOTLIB_PDF = b"%PDF-1.4\n%\xac\xdc \xab\xba"


def _ours(path: Path) -> bool:
    if path.stat().st_size > MAX_BYTES:
        return False
    start = head(path)
    # A PDF names its creator near its end, and the other formats near their start.
    marked = path.read_bytes() if start.startswith(_MATPLOTLIB_PDF) else start
    return MARK.encode() in marked


def _format(path: str | Path) -> str:
    suffix = Path(path).suffix.lower()
    if suffix not in SUFFIXES:
        raise ValueError(f"{path}: a picture's name must end in {', '.join(SUFFIXES)}")
    return suffix[1:]


def check_picture(path: str | Path, force: bool = False) -> None:
    """Refuse now what `save_picture` would refuse, and meet a missing Matplotlib now too."""
    _format(path)
    import matplotlib  # noqa: F401

    check_outputs([path], _ours, force)


def save_picture(figure: Any, path: str | Path, force: bool = False, dpi: int = 150) -> None:
    """The name's suffix chooses the format."""
    picture, kind = io.BytesIO(), _format(path)
    jpeg = kind in ("jpg", "jpeg")
    mark = {"pil_kwargs": {"comment": MARK}} if jpeg else {"metadata": {"Creator": MARK}}
    figure.savefig(picture, format=kind, dpi=dpi, **mark)
    write_output(path, picture.getvalue(), _ours, force)
