"""Detection of sentence-template syntax, which would otherwise be read as plain words."""

import re
import unicodedata

_AREA_CODE = re.compile(r"\(\d{2,5}\)(?=[ -]?\d{3})")
_TEMPLATE_SYNTAX = re.compile(
    r"[(\[{<][^(\[{<]*?[)\]}>]"  # a group, an optional part, a list or a rule
    r"|[()\[\]{}<>|\\]"
    r"|\d+ ?\.\. ?-?\d+"  # a range
    r"|(?<!\w)\$[^\W\d]\w*"  # a slot
    r"|(?<!\w)%[sd]\b"
    r"|(?<!\S)(?<!\d )\.?\*(?!\S)"  # a wildcard
)


def reject_template(text: str) -> None:
    """Raise ValueError if `text` has alternatives, optional parts, ranges, slots or wildcards."""
    normalised = _AREA_CODE.sub("", unicodedata.normalize("NFKC", text))
    if match := _TEMPLATE_SYNTAX.search(normalised):
        raise ValueError(
            f"{text!r} has the template syntax {match[0]!r}, and templates are not supported: "
            "give each wording as a phrase of its own, in plain words"
        )
