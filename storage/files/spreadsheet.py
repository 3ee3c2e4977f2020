"""Keeps people's text from being run as a formula when a CSV file is opened."""

import csv
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import TextIO

# Text that already looks guarded is guarded again, so that reading undoes writing exactly.
_RISKY = re.compile(r"'*[=+\-@\t\r]")


def write_csv(file: TextIO, columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> None:
    writer = csv.writer(file)
    writer.writerow(columns)
    writer.writerows([_guarded(row[column]) for column in columns] for row in rows)


def unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _RISKY.match(cell) else cell


def _guarded(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and _RISKY.match(value) else value
