"""Users' text files in, and CSV out."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from importlib import metadata
from pathlib import Path

from ..common.files import head, write_output
from .files import reject_model_file

MAX_TEXT_BYTES = 256 << 20
HEADER_LINES = 50  # a header may have this many lines of titles and comments above it
SIGNATURE_COLUMN = "scalynet_version"  # the last column of every table from `write_csv`
_SEPARATORS = ",;\t|"
# A spreadsheet runs a cell that starts so, and shows it as text after an apostrophe.
_FORMULA = re.compile(r"'*\s*[=+\-@]|'*[\t\r]")
_SKIPPED = ("#", "```")  # a comment, and the fence around text that was pasted from Markdown
_QUOTED = re.compile(r'"(?:[^"]|"")*"')


def read_text(path: str | Path) -> str:
    """UTF-8, with or without a byte-order mark. Every line ends in a line feed."""
    reject_model_file(path)
    if Path(path).stat().st_size > MAX_TEXT_BYTES:
        raise ValueError(f"{path}: larger than the limit of {MAX_TEXT_BYTES >> 20} MiB for text")
    try:
        text = Path(path).read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ValueError(f"{path}, line {line}: not UTF-8 text; save it as UTF-8") from error
    if "\0" in text:
        raise ValueError(f"{path}: not UTF-8 text; save it as UTF-8")
    return text


def tidy(text: str) -> str:
    """One spelling for text that looks the same: composed, with single plain spaces inside."""
    return unicodedata.normalize("NFC", " ".join(re.sub("[\u200b\ufeff]", "", text).split()))


def read_lexicon(path: str | Path) -> list[str]:
    """The `name` column of a table, or else one entry a line. A # starts a comment."""
    lines = io.StringIO(read_text(path)).readlines()
    found = _find_header(lines, ["name"], least=2)
    cells = (
        (row["name"] for _, row in read_table(path, ["name"], least=2))
        if found
        else _list(path, lines)
    )
    entries = [entry for entry in map(tidy, cells) if entry and not entry.startswith(_SKIPPED)]
    if not found and entries and entries[0].lower() == "name":  # the header of a single column
        del entries[0]
    if not entries:
        raise ValueError(f"{path}: the lexicon has no entries")
    return entries


def _list(path: str | Path, lines: list[str]) -> Iterator[str]:
    # Outside CSV, a comma and a space belong to their entry, as in "Smith, Jo".
    between = re.compile(
        f"[{_SEPARATORS}]" if Path(path).suffix.lower() == ".csv" else "[;\t|]|,(?! )"
    )
    for number, line in enumerate(lines, 1):
        line = line.strip(_SEPARATORS + " \n")  # the separators of a spreadsheet's empty cells
        if line == "sep=" or tidy(line).startswith(_SKIPPED):
            continue
        if line.startswith('"') and line.count('"') % 2:
            raise ValueError(f"{path}, line {number}: a quote is left open")
        if between.search(_QUOTED.sub("", line)):
            raise ValueError(
                f"{path}, line {number}: several cells, but no header row with the column 'name'; "
                "add one, or put quotes around the entry"
            )
        yield _unguard(line[1:-1].replace('""', '"') if _QUOTED.fullmatch(line) else line)


def printable(text: object) -> str:
    """Text for a terminal, with control characters and undecodable bytes written as escapes."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", lambda c: ascii(c[0])[1:-1], str(text))


def listed(items: Sequence[str], most: int = 6) -> str:
    """As in `a, b and 7 more`."""
    return ", ".join(items[:most]) + (f" and {len(items) - most:,} more" * (len(items) > most))


def read_table(
    path: str | Path,
    required: Sequence[str],
    optional: Mapping[str, str] | None = None,
    least: int = 1,
) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row's line number, and its cell in each of the named columns ("" if there is none).

    `optional` gives each such column a regular expression for names that may have been meant for
    it, and a table that has one of those in its place is refused. A header has `least` names or
    more.
    """
    lines, optional = io.StringIO(read_text(path)).readlines(), optional or {}
    if not (found := _find_header(lines, required, least)):
        columns = f"column{'s' * (len(required) > 1)} {' and '.join(map(repr, required))}"
        raise ValueError(f"{path}: the table has no header row with the {columns}")
    above, separator, header = found
    mistaken = {
        column: name
        for name, others in optional.items()
        for column in header
        if name not in header and re.fullmatch(others, re.sub(r"[\W_]", "", column))
    }
    if mistaken:
        columns, names = (
            " and ".join(map(repr, dict.fromkeys(x))) for x in (mistaken, mistaken.values())
        )
        raise ValueError(
            f"{path}: the header has {columns}, but only {names} would be read. Rename the "
            "column, with any times in seconds, or remove it if it means something else"
        )
    for name in (*required, *optional):
        if header.count(name) > 1:
            raise ValueError(f"{path}: two columns are named {name}")
    rows = csv.reader(lines[above:], delimiter=separator, skipinitialspace=True)
    line = above + 1
    try:
        for row in rows:
            cells = [cell.strip() for cell in row]
            if any("\n" in cell for cell in row) and not _closed(
                lines[line - 1 : above + rows.line_num], separator
            ):
                raise csv.Error("a quote is left open")
            if any(cells[len(header) :]):
                raise csv.Error(f"more cells than the header has; quote any {separator!r} in one")
            named = dict(zip(header, map(_unguard, cells), strict=False))
            # Tables that were joined end to end repeat their header.
            if any(cells) and any(tidy(named.get(name, "")).lower() != name for name in required):
                yield line, {name: named.get(name, "") for name in (*required, *optional)}
            line = above + rows.line_num + 1
    except csv.Error as error:
        raise ValueError(f"{path}, line {line}: {error}") from error


def _closed(lines: list[str], separator: str) -> bool:
    """A stray quote would swallow the rows below it, where a true cell of many lines is closed."""
    try:
        return bool(
            list(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
        )
    except csv.Error:
        return False


def _find_header(
    lines: list[str], required: Sequence[str], least: int = 1
) -> tuple[int, str, list[str]] | None:
    """The line number, separator and names of the first row with `least` named cells or more."""
    for number, line in enumerate(lines[:HEADER_LINES], 1):
        for separator in _SEPARATORS:
            cells = next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True))
            header = [tidy(cell).lower() for cell in cells]
            if set(required) <= set(header) and sum(map(bool, header)) >= least:
                return number, separator, header
    return None


def _guard(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def _unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def has_table_signature(path: Path) -> bool:
    """Whether the header ends in the signature column, as `write_csv` leaves it."""
    header, line_end, _ = head(path).partition(b"\r\n")
    is_first_line = bool(line_end) and b"\n" not in header
    return is_first_line and header.split(b",")[-1] == SIGNATURE_COLUMN.encode()


def write_csv(path: str | Path, rows: Sequence[Mapping[str, object]], force: bool = False) -> None:
    """A column for each key of any row. Text that a spreadsheet would run gets an apostrophe.

    Without `force`, it replaces only a table that has the signature column.
    """
    version = metadata.version("scalynet")
    columns = list(dict.fromkeys(key for row in rows for key in row))
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow([*map(_guard, columns), SIGNATURE_COLUMN])
    writer.writerows([*(_guard(row.get(key)) for key in columns), version] for row in rows)
    # Without the mark, Excel takes other scripts for the local code page.
    content = text.getvalue()
    data = content.encode("utf-8" if content.isascii() else "utf-8-sig")
    write_output(path, data, has_table_signature, force)
