"""A table of numbers from text, as spreadsheets, loggers and NumPy write it."""

import csv
import re
from collections import Counter
from itertools import zip_longest

import numpy as np
from numpy.typing import NDArray

from .header import Header, TextLine, is_units_row, make_names
from .text import HEADER_LINES

_SEPARATORS = "\t;|, "  # each may stand in a cell, or pad it, in a table that uses an earlier one
_MISSING = r"[+-]?(nan|inf(inity)?)|n/?a|null|none|#(n/a|div/0!|value!|ref!|num!|name\?)"
_NUMBER = re.compile(rf"[+-]?[.,]?\d[\d.,' ]*(e[+-]?\d+)?|{_MISSING}", re.I)
_SKIPPED = re.compile(rf'[\s,;|"]*$|\s*(?!{_MISSING})(#|```|sep=)', re.I)
_COMMENT_MARK = re.compile(r"^\s*(#+|%+ |//+)\s*(?=[^\s,;|])")
_CAPTION = re.compile(r"^[\w ]+[:=]\s+")  # as in `columns: x, y`
_SPACE_BEFORE_UNIT = re.compile(r" +(?=[(\[][^()\[\]]*[)\]])")
_IDENTIFIER = re.compile(r"[^\s,;|]+( ?[(\[].*)?")
_SYMBOL = re.compile(r"(\w{1,2}|\w*[\d_]\w*)( ?[(\[].*)?")  # an identifier that is not prose
_MAYBE_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_DECIMAL_COMMA = re.compile(r"[+-]?\d+(,\d+)?(e[+-]?\d+)?", re.I)
_PLAIN = str.maketrans("\u2212\xa0\u2009\u202f\u2019", "-   '")  # typographers' signs and spaces
_PLAIN |= {code + 0xFEE0: code for code in range(0x21, 0x7F)}  # and full-width forms

Row = tuple[int, list[str]]  # a line's number, and its cells


def parse_numbers(text: str, features: int | None = None) -> tuple[NDArray[np.float64], Header]:
    """The rows, and the lines of text around them. A ValueError says where a fault is.

    The expected number of `features` only settles whether `1,5` is one number or two.
    """
    all_lines = dict(enumerate(text.translate(_PLAIN).splitlines(), 1))
    lines = {n: x for n, x in all_lines.items() if not _SKIPPED.match(x)}
    separator = _separator(list(lines.values())[: 2 * HEADER_LINES], features)
    all_rows = [(n, _cells(n, line, separator)) for n, line in lines.items()]
    (header_number, header), units, rows = _find_header(all_rows)
    # Tables that were joined end to end repeat their header.
    rows = [row for row in rows if row[1] != header and (not units or row[1] != units)]
    table = zip_longest(header, *(cells for _, cells in rows), fillvalue="")
    skipped = next(at for at, column in enumerate(table) if any(column))
    if header[:1] == [""] and all(header[1:]):  # pandas puts its row numbers there
        skipped = 1
    names = make_names(header[skipped:], units[skipped:])
    rows = [(number, cells[skipped:]) for number, cells in rows]
    width = len(names) or Counter(len(cells) for _, cells in rows).most_common(1)[0][0]
    for number, cells in rows:
        if len(cells) != width:
            others = "the header has" if names else "other rows have"
            count = f"{len(cells)} cell{'s' * (len(cells) != 1)}"
            quoted = f": {lines[header_number]!r:.80}" if names else ""
            raise ValueError(f"line {number} has {count}, but {others} {width}{quoted}")
    values = _values(rows, separator)
    names_line = TextLine(header_number, lines[header_number], names) if names else None
    text_lines = {
        number: line
        for number, line in all_lines.items()
        if (number < rows[0][0] or number not in lines) and number != header_number and line.strip()
    }
    return values, _make_header(names_line, text_lines, rows[0][0], separator, width)


def _make_header(
    names_line: TextLine | None,
    text_lines: dict[int, str],
    first_frame_number: int,
    separator: str,
    column_count: int,
) -> Header:
    """Without a `names_line`, the nearest comment or title that lists names is the header."""
    leading, later, units = list[TextLine](), list[TextLine](), list[str]()
    for number, text in reversed(text_lines.items()):
        cells, is_evident = _split_names(number, text, separator, column_count)
        line = TextLine(number, text, make_names(cells))
        if number > first_frame_number:
            later.append(line)
        elif names_line is None and cells and is_units_row(cells):
            units = cells
            leading.append(line)
        elif names_line is None and is_evident:
            names_line = TextLine(number, text, make_names(cells, units))
        else:
            leading.append(line)
    if names_line is None and len(set(units)) == column_count > 1:  # as in `V,A`, with no names
        names_line = next(line for line in leading if line.names == make_names(units))
    return Header(names_line, tuple(leading), tuple(later))


def _split_names(
    number: int, text: str, separator: str, column_count: int
) -> tuple[list[str], bool]:
    """A text cell for each column, or none, and whether they are evidently names and not prose.

    `numpy.savetxt` writes its header as a comment, with whatever separator its caller typed.
    """
    text = _COMMENT_MARK.sub("", text).strip()
    uncaptioned = _CAPTION.sub("", text)
    for variant in (uncaptioned, text):
        variant = variant[1:-1] if re.fullmatch(r"\[[^\[]*\]|\([^(]*\)", variant) else variant
        for delimiter in dict.fromkeys(separator + _SEPARATORS):
            cells = _cells(number, variant, delimiter)
            if len(cells) == column_count and not any(map(_NUMBER.fullmatch, cells)):
                pattern = _SYMBOL if delimiter == " " else _IDENTIFIER
                is_evident = delimiter == separator or all(map(pattern.fullmatch, cells))
                return cells, is_evident and column_count > 1
    return [], False


def _cells(number: int, line: str, separator: str) -> list[str]:
    """Less any empty ones at the end."""
    line = _SPACE_BEFORE_UNIT.sub("", line.strip()) if separator == " " else line
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error as error:
        raise ValueError(f"line {number}: {error}") from error
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _separator(lines: list[str], features: int | None) -> str:
    """The first that most lines of numbers have outside quotes."""
    plain = [re.sub(r'"[^"]*"', "0", line).strip() for line in lines]
    numeric = [i for i, x in enumerate(plain) if re.fullmatch(r"[-+\d\s.,;|'eE]+", x)]
    rows = [plain[i] for i in numeric] or plain[-1:]
    found = next((x for x in _SEPARATORS if 2 * sum(x in row for row in rows) > len(rows)), ";")
    if found != "," or not all(_DECIMAL_COMMA.fullmatch(x) for row in rows for x in row.split()):
        return found
    if any(" " in row for row in rows):
        return " "
    above = plain[numeric[0] - 1] if numeric and numeric[0] else ""
    if "," in above:
        return ","
    if any(re.search(r",0\d", row) for row in rows):
        return ";"
    if not re.fullmatch(r"\w+( ?[(\[].*)?", above):  # or else a title, or one column's name
        return ","
    if features or not all("," in row for row in rows):
        return "," if features == 2 else ";"
    raise ValueError(
        f"{rows[0]!r:.40} may be one number or two: name both columns, or use decimal points"
    )


def _find_header(rows: list[Row]) -> tuple[Row, list[str], list[Row]]:
    """The row of names, the row of units and the frames. The first two may have no cells."""

    def numbers(at: int) -> list[bool]:
        return [bool(_NUMBER.fullmatch(cell)) for cell in rows[at][1] if cell] or [False]

    places = range(len(rows))
    starts = (at for test in (all, any) for at in places if test(numbers(at)))
    if (start := next(starts, None)) is None:
        raise ValueError("no rows of numbers")
    if start + 2 < len(rows) and len(rows[start][1]) == 1 < len(rows[start + 1][1]):
        start += 2 * (not any(numbers(start + 1)))  # a title such as 2024, above a header
    while start and any(numbers(start - 1)):  # a faulty row, and not a header
        start -= 1
    (line, first), below = rows[start], rows[start + 1 :]
    index, units = start - 1, []
    if index > 0 and len(rows[index - 1][1]) >= len(first) and is_units_row(rows[index][1]):
        index, units = index - 1, rows[index][1]
    above, header = rows[index] if start else (0, [])
    named, filled = (sum(map(bool, cells)) for cells in (header, first))
    title = named != filled and header[:1] != [""] and (named == 1 or above < line - 1)
    if header and not title and not _is_comment_or_units(header):
        return (above, header), units, rows[start:]
    if below and _numbers_columns(rows[start], below[0]):
        return rows[start], [], below
    return (0, []), [], rows[start:]


def _is_comment_or_units(cells: list[str]) -> bool:
    return bool(_COMMENT_MARK.match(cells[0])) or (bool(cells[0]) and is_units_row(cells))


def _numbers_columns(row: Row, below: Row) -> bool:
    """Unless it is given names, pandas writes the header 0, 1, 2 and so on."""
    (line, cells), fractions = row, [bool(re.search("[.,]", cell)) for cell in below[1]]
    counting = [str(column) for column in range(len(cells))]
    if cells == counting and len(cells) == 2 and all(fractions):
        raise ValueError(f"line {line} may be a header or a frame: give the columns names")
    indexed = cells == ["", *counting[:-1]] and below[1][:1] == ["0"]
    return indexed or (cells == counting and len(cells) > 2 and any(fractions))


def _values(rows: list[Row], separator: str) -> NDArray[np.float64]:
    grouping = _grouping(rows, separator)
    values = np.array([[_value(cell, grouping) for cell in cells] for _, cells in rows])
    if len(faults := np.argwhere(~np.isfinite(values))):
        (number, cells), column = rows[faults[0, 0]], faults[0, 1]
        fault = f"{cells[column]!r:.40} is not a finite number" if cells[column] else "it is empty"
        raise ValueError(f"line {number}, column {column + 1}: {fault}")
    return values


def _grouping(rows: list[Row], separator: str) -> re.Pattern[str]:
    """What parts thousands: not the decimal mark, which the unmistakable numbers show."""
    decimals, doubtful = set[str](), list[tuple[int, str]]()
    for number, cells in rows:
        for cell in cells:
            if _MAYBE_GROUPED.fullmatch(cell):
                doubtful.append((number, cell))
            elif (marks := re.findall("[.,]", cell)) and _NUMBER.fullmatch(cell):
                repeated = marks.count(marks[-1]) > 1
                decimals.add(",.".replace(marks[-1], "") if repeated else marks[-1])
    if not decimals:  # semicolons are the sign of a spreadsheet that writes decimal commas
        decimals = {cell[-4] for _, cell in doubtful}
        if "," in decimals and separator != ";":
            decimals.add(".")
    if doubtful and len(decimals) > 1:
        number, cell = doubtful[0]
        raise ValueError(
            f"line {number}: {cell!r} may be a fraction or thousands: "
            "use decimal points, and no marks between thousands"
        )
    return re.compile(rf"(?<=\d)[{'.' if decimals == {','} else ','}' ](?=\d{{3}}(?!\d))")


def _value(cell: str, grouping: re.Pattern[str]) -> float:
    try:  # Python alone would read 1_2 as 12
        return np.nan if "_" in cell else float(grouping.sub("", cell).replace(",", "."))
    except ValueError:
        return np.nan
