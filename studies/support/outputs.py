"""The files that `compare`, `sweep` and `study` write into a user's folder."""

from dataclasses import dataclass
from pathlib import Path

from ...audio.text import has_table_signature, write_csv
from ...common.files import check_outputs
from ...common.pictures import check_picture
from .rows import Rows


@dataclass(frozen=True)
class Output:
    """A folder of results or a file in it, and whether someone else's file may be replaced."""

    path: Path
    force: bool = False

    def __truediv__(self, name: str) -> "Output":
        return Output(Path(self.path, name), self.force)

    def check(self, *names: str) -> None:
        """Refuse, before any work, the tables and pictures that could not be written here."""
        for file in (self / name for name in names):
            if file.path.suffix == ".csv":
                check_outputs([file.path], has_table_signature, self.force)
            else:
                check_picture(file.path, self.force)

    def write_table(self, rows: Rows) -> None:
        write_csv(self.path, rows, self.force)
