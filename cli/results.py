"""Printing results: a model's score, and the rows of a sweep or a study."""

from collections.abc import Mapping, Sequence
from typing import Any

from .display import print_table, tally

LONG = 16  # text of this length that all rows share is printed once, below the table


def confusion(truth: str, answer: str, count: int) -> str:
    return f"{truth} as {answer} ({count:,})"


def at_margin(result: Mapping[str, Any], margin: int) -> list[str]:
    """What a `Score.summary` measured at the margin, and what it did not."""
    counts, lines = result["counts"], []
    if words := counts["words"]:
        lines.append(
            f"At its margin of {margin}: {tally(counts['words_accepted'], words, 'words')} "
            f"accepted rightly, and {counts['words_mistaken']:,} accepted as another word."
        )
    if others := counts["others"]:
        lines.append(f"Other words wrongly accepted: {tally(counts['others_accepted'], others)}.")
    else:
        lines.append("No other words were tested, so how often it accepts them is not known.")
    if silences := counts["silences"]:
        lines.append(f"Silence wrongly accepted: {tally(counts['silences_accepted'], silences)}.")
    return lines


def _number(key: str, value: Any) -> str:
    if key.endswith(("accuracy", "errors", "caught")) and isinstance(value, float):
        return f"{value:.1%}"
    if isinstance(value, bool) or not isinstance(value, int | float):
        return "" if value is None else str(value)
    return f"{value:,.0f}" if isinstance(value, int) or abs(value) >= 1000 else f"{value:.3g}"


def _cell(row: Mapping[str, Any], key: str) -> str:
    """A column `x_sd` is shown beside `x`, as ± one standard deviation."""
    from ..audio.text import printable

    shown = (_number(key, row.get(name)) for name in (key, f"{key}_sd"))
    return printable(" ± ".join(filter(None, shown)))


def _keys(rows: Sequence[Mapping[str, Any]]) -> list[str]:
    keys = list(dict.fromkeys(key for row in rows for key in row))
    return [key for key in keys if not (key.endswith("_sd") and key[:-3] in keys)]


def _heading(key: str) -> str:
    return key.replace("_", " ").capitalize()


def print_markdown(tables: Mapping[str, Sequence[Mapping[str, Any]]]) -> None:
    """Each table that has rows, under its title, in the form that the manual holds it."""
    for title, rows in tables.items():
        if keys := _keys(rows):
            lines = [[*map(_heading, keys)], *([_cell(row, key) for key in keys] for row in rows)]
            widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
            lines.insert(1, ["-" * width for width in widths])
            padded = (" | ".join(map(str.ljust, line, widths)) for line in lines)
            print(f"{title}:\n", *(f"| {line} |" for line in padded), "", sep="\n")


def print_rows(rows: Sequence[Mapping[str, Any]], title: str = "") -> None:
    keys = _keys(rows)
    shared = [
        key
        for key in keys
        if len(rows) > 1 and len({_cell(row, key) for row in rows}) == 1
        if isinstance(rows[0].get(key), str) and (len(rows[0][key]) >= LONG or key == "data")
    ]
    columns = [key for key in keys if key not in shared]
    header = [key.replace("_", " ") for key in columns]
    print_table(header, ([_cell(row, key) for key in columns] for row in rows), title)
    for key in shared:
        print(f"{_heading(key)}: {_cell(rows[0], key)}")
