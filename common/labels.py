"""What a label may be, and the two that are reserved."""

import unicodedata

UNKNOWN, SILENCE = "_unknown_", "_silence_"
RESERVED = (UNKNOWN, SILENCE)
MAX_LABEL_LENGTH = 200


def check_label(label: object) -> None:
    if not isinstance(label, str):
        raise ValueError(f"a label must be text, not {label!r:.60}")
    if not label.strip():
        raise ValueError("the label is empty")
    if len(label) > MAX_LABEL_LENGTH:
        raise ValueError(
            f"the label {label[:30]!r}... is longer than the limit of {MAX_LABEL_LENGTH} characters"
        )
    if not label.isprintable() and any(unicodedata.category(c) in ("Cc", "Cs") for c in label):
        raise ValueError(f"the label {label!r} has control characters, or is not UTF-8")


def checked_label(label: str) -> str:
    """A label as someone wrote it. The reserved ones may be in any case."""
    check_label(label)
    return label.lower() if label.lower() in RESERVED else label
