"""Choosing some parts of a study, as `--only` does."""

from collections.abc import Collection, Mapping, Sequence


def chosen_parts(
    only: Sequence[str], parts: Collection[str], groups: Mapping[str, Sequence[str]]
) -> list[str]:
    """The parts that are named, or whose group is, each once."""
    names = [part for name in only for part in groups.get(name.lower(), [name.lower()])]
    if unknown := [name for name in names or [""] if name not in parts]:
        raise ValueError(f"no part {unknown[0]!r}: choose from {', '.join([*parts, *groups])}")
    return list(dict.fromkeys(names))
