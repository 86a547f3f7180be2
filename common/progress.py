"""How long work tells its caller how far it has come."""

from collections.abc import Callable

# report(task, done, total)
Report = Callable[[str, int, int], None]


def quiet(task: str, done: int, total: int) -> None:
    """A `Report` that shows nothing."""
