"""The header of a feature sequence: which line names the columns, and how names are compared."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from .text import listed, printable, tidy

MAX_NAME_LENGTH = 60
_UNIT = (
    r"(?:[nuµμmcdkh]?(?:m|s|g|pa|hz|v)|(?-i:[um]?[ANKTW])|sec(?:ond)?s?|px|pixels?|inch(?:es)?|in"
    r"|(?:milli|centi)?met(?:er|re)s?|ft|deg(?:ree)?s?|rad(?:ian)?s?|°[cf]?|%|db|dps|rpm|volts?"
    r"|counts?|lsb|a\.?u\.?)(?:/[a-z]+(?:\^?\d|²)?)?"
)
_BRACKETED = r"[(\[][^()\[\]]*[)\]]"
_UNIT_CELL = re.compile(rf"{_UNIT}|{_BRACKETED}|-?", re.I)
_UNIT_SUFFIX = re.compile(rf"(.+?)(?: ?({_BRACKETED})|(?: in | ?/ ?|[ _]|, ?)({_UNIT}))", re.I)
_QUOTES = "'\"`\u2018\u2019\u201c\u201d"
_REPLACEMENT_CHARACTER = "\ufffd"

Names = tuple[str, ...]


@dataclass(frozen=True)
class TextLine:
    """A line that is not a frame. `names` is empty unless it has a cell for each column."""

    number: int
    text: str
    names: Names = ()

    def __str__(self) -> str:
        return f"line {self.number}: the header {self.text.strip()!r:.80}"


@dataclass(frozen=True)
class Header:
    """`names_line` is the line that names the columns, if one evidently does.

    `other_lines` are the other titles and comments above the first frame, nearest first.
    `later_comments` are those below it.
    """

    names_line: TextLine | None = None
    other_lines: tuple[TextLine, ...] = ()
    later_comments: tuple[TextLine, ...] = ()

    @property
    def names(self) -> Names:
        return self.names_line.names if self.names_line else ()

    def get_column_order(self, expected: Names) -> list[int] | None:
        """The file's column index for each expected name, or None to keep the file's order.

        Raises ValueError if the header's names are not the expected ones.
        """
        if len(expected) < 2:  # one column has no order, and its name looks like a title
            return None
        order = self._match_leading_lines(expected)
        for line in self.later_comments:
            if _match_names(line.names, expected) not in (None, order or [*range(len(expected))]):
                raise ValueError(f"{line} changes the order of the columns; split the file there")
        return order

    def _match_leading_lines(self, expected: Names) -> list[int] | None:
        expected_stems = {_parse_name(name)[0] for name in expected}
        conflict = None if is_default_numbering(self.names) else self.names_line
        for line in filter(None, (self.names_line, *self.other_lines)):
            if order := _match_names(line.names, expected):
                return order
            if expected_stems & {_parse_name(name)[0] for name in line.names}:
                conflict = line
                break
        if conflict and not is_default_numbering(expected):
            raise ValueError(
                f"{conflict} does not match: the columns are {listed(conflict.names)}, "
                f"not {listed(expected)}; correct the header, or remove the line"
            )
        if not is_default_numbering(expected):
            _check_mention_order(self.other_lines[::-1], expected)
        return None


def is_default_numbering(names: Names) -> bool:
    """Whether these are pandas's 0, 1, 2 and so on, which give no meaning to a column."""
    return names == tuple(map(str, range(len(names))))


def is_units_row(cells: Sequence[str]) -> bool:
    return all(_UNIT_CELL.fullmatch(cell) for cell in cells)


def make_names(cells: Sequence[str], units: Sequence[str] = ()) -> Names:
    """Distinct printable names, as in `x (mm)`. A repeated name is numbered as pandas does it."""
    names, counts = [], Counter[str]()
    for index, cell in enumerate(cells):
        name = tidy(cell).strip(_QUOTES) if cell[:1] in _QUOTES else tidy(cell)
        name = name.strip(" ,;") or f"column {index + 1}"
        if unit := "".join(units[index : index + 1]).strip("()[]- "):
            name += f" ({tidy(unit)})"
        name = printable(name)[:MAX_NAME_LENGTH]
        repeat_count = counts[name.casefold()]
        counts[name.casefold()] += 1
        names.append(f"{name}.{repeat_count}" if repeat_count else name)
    return tuple(names)


def _parse_name(name: str, ascii_only: bool = False) -> tuple[str, str]:
    """The stem and the unit, which may be empty: `Pen_X [mm]` gives `penx` and `mm`."""
    name = unicodedata.normalize("NFKC", name).casefold()
    if ascii_only:
        name = name.encode("ascii", "ignore").decode()
    match = _UNIT_SUFFIX.fullmatch(name)
    stem, unit = (match[1], match[2] or match[3]) if match else (name, "")
    return re.sub(r"(?<=\w)[ _.-]+(?=\w)", "", stem), re.sub(r"[()\[\]^ ]", "", unit)


def _match_names(names: Names, expected: Names) -> list[int] | None:
    """Each expected name's index in `names`. Units are compared where both names have one."""
    if len(names) != len(expected):
        return None
    # A file in a code page has lost its accents.
    ascii_only = _REPLACEMENT_CHARACTER in "".join(names + expected)
    parsers: tuple[Callable[[str], tuple[str, str]], ...] = (
        lambda name: (name.casefold(), ""),
        lambda name: ("\n".join(_parse_name(name, ascii_only)), ""),
        lambda name: _parse_name(name, ascii_only),
    )
    for parse in parsers:
        columns = {stem: (index, unit) for index, (stem, unit) in enumerate(map(parse, names))}
        order = [
            columns[stem][0]
            for stem, unit in map(parse, expected)
            if stem in columns and (not unit or columns[stem][1] in ("", unit))
        ]
        if len(set(order)) == len(expected):
            return order
    return None


def _check_mention_order(lines: Sequence[TextLine], expected: Names) -> None:
    """Refuse free text that lists the expected names in another order, as in `first y, then x`."""
    stems = [_parse_name(name)[0] for name in expected]
    first_mentions: dict[str, TextLine] = {}
    for line in lines:
        for word in re.findall(r"\w+", line.text):
            if (stem := _parse_name(word)[0]) in stems:
                first_mentions.setdefault(stem, line)
    if list(first_mentions) != sorted(first_mentions, key=stems.index):
        raise ValueError(
            f"{next(iter(first_mentions.values()))} gives the columns in another order than "
            f"{listed(expected)}; replace it with one row that has a name for each column"
        )
