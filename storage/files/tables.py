"""Reads CSV, TSV, xlsx and JSON Lines into rows with line numbers."""

import csv
import gzip
import io
import json
import re
import zipfile
import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from storage.files.spreadsheet import unguarded

LARGEST_FILE = 500_000_000  # bytes, once unpacked
HEADER_WITHIN = 50  # rows
SEPARATORS = ",;\t|"
csv.field_size_limit(LARGEST_FILE)

_Cells = Iterable[tuple[int, list[Any]]]


class BadFile(Exception):
    """The message names the file, the cause and, where there is one, the remedy."""


@dataclass(frozen=True)
class Layout:
    """What the person said about a file."""

    encoding: str = "utf-8"
    columns: Mapping[str, str] = field(default_factory=dict)  # our name -> the file's header


@dataclass(frozen=True)
class Row:
    where: str  # "reviews.csv, line 7"
    values: dict[str, Any]


def read_rows(path: Path, required: Collection[str], layout: Layout | None = None) -> list[Row]:
    """Return the rows that are not blank. Keys are lower case, with `_` for spaces."""
    table = _Table(path, required, layout or Layout())
    kind = Path(path.name.lower().removesuffix(".gz")).suffix
    try:
        content = _content(path)
        if kind in (".xlsx", ".xls", ".ods"):
            return table.from_workbook(content)
        text = content.decode(table.layout.encoding).removeprefix("\ufeff")
        if kind in (".jsonl", ".ndjson", ".json") or text.lstrip().startswith('{"'):
            return table.from_json_lines(text)
        return table.from_delimited(text)
    except UnicodeError as error:
        raise BadFile(
            f"{path.name} is not {table.layout.encoding} text. Save it as CSV UTF-8, or name its "
            "encoding, as in --encoding cp1252 or --encoding utf-16."
        ) from error
    except LookupError as error:
        raise BadFile(f"There is no encoding called {table.layout.encoding}.") from error
    except (OSError, EOFError, zlib.error) as error:
        raise BadFile(f"Cannot read {path}: {getattr(error, 'strerror', '') or error}.") from error


def _content(path: Path) -> bytes:
    if path.stat().st_size <= LARGEST_FILE:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            content = file.read(LARGEST_FILE + 1)
        if _unpacked_size(content) <= LARGEST_FILE:
            return content
    raise BadFile(f"{path.name} holds over {LARGEST_FILE // 10**6} MB. Split it into parts.")


def _unpacked_size(content: bytes) -> int:
    try:
        return sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).infolist())
    except zipfile.BadZipFile:
        return len(content)


def _key(header: object) -> str:
    return re.sub(r"[\s_-]+", "_", str(header).strip().casefold())


class _Table:
    def __init__(self, path: Path, required: Collection[str], layout: Layout) -> None:
        self.name, self.layout = path.name, layout
        self._required = {*required, *layout.columns}
        self._renamed = {_key(theirs): ours for ours, theirs in layout.columns.items()}
        self._closest: list[str] = []  # the row most like a header, for the error message

    def from_json_lines(self, text: str) -> list[Row]:
        rows = []
        for number, line in enumerate(io.StringIO(text, newline=None), 1):
            if not line.strip():
                continue
            where = f"{self.name}, line {number}"
            try:
                values = json.loads(line)
            except (ValueError, RecursionError):
                values = None
            if not isinstance(values, dict):
                raise BadFile(f"{where}: not JSON Lines, which has one whole object on each line.")
            rows.append(Row(where, dict(zip(self._keys(values), values.values(), strict=True))))
        if rows and not self._is_header(
            list({key: 0 for row in rows for key in row.values}), False
        ):
            raise self._no_header()
        return rows

    def from_delimited(self, text: str) -> list[Row]:
        headers = []
        lines = list(islice(io.StringIO(text, newline=""), HEADER_WITHIN))
        for separator in SEPARATORS:
            rows = (next(csv.reader([line], **_dialect(separator)), []) for line in lines)
            headers += [(at, separator) for at, row in enumerate(rows) if self._is_header(row)]
        if not headers:
            raise self._no_header()
        skipped, separator = min(headers, key=lambda header: header[0])
        return self._rows(self._delimited_cells(text, skipped, separator))

    def from_workbook(self, content: bytes) -> list[Row]:
        from python_calamine import CalamineError, load_workbook

        try:
            book = load_workbook(io.BytesIO(content))
            sheets = {
                name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(False)
                for name in book.sheet_names
            }
        except CalamineError as error:
            raise BadFile(f"{self.name} is not a workbook that can be read: {error}.") from error
        found, rows = False, []
        for name, cells in sheets.items():
            at = next(
                (n for n, row in enumerate(cells[:HEADER_WITHIN]) if self._is_header(row)), -1
            )
            if at >= 0:
                found = True
                sheet = f"sheet {name}, " if len(sheets) > 1 else ""
                rows += self._rows(enumerate(cells[at:], at + 1), sheet)
        if not found:
            raise self._no_header()
        return rows

    def _delimited_cells(self, text: str, skipped: int, separator: str) -> _Cells:
        lines = islice(io.StringIO(text, newline=""), skipped, None)
        reader, line = csv.reader(lines, strict=True, **_dialect(separator)), skipped + 1
        try:
            for cells in reader:
                yield line, [unguarded(cell) for cell in cells]
                line = skipped + reader.line_num + 1
        except csv.Error as error:
            raise BadFile(
                f'{self.name}, line {line}: a value that opens with " must also end with it, '
                f'and any " inside must be doubled ({error}).'
            ) from error

    def _rows(self, numbered: _Cells, sheet: str = "") -> list[Row]:
        lines: Iterator[tuple[int, list[Any]]] = iter(numbered)
        keys = self._keys(next(lines)[1])
        if twice := sorted({key for key in keys if key and keys.count(key) > 1} & self._required):
            raise BadFile(f"{self.name} has two columns called {twice[0]}. Rename one.")
        rows = []
        for number, cells in lines:
            where = f"{self.name}, {sheet}line {number}"
            if any(str(cell).strip() for cell in cells[len(keys) :]):
                raise BadFile(
                    f"{where}: more values than columns. Put text that has a separator in quotes."
                )
            if any(str(cell).strip() for cell in cells) and self._keys(cells) != keys:
                padded = [*cells, *[""] * len(keys)]
                rows.append(Row(where, dict(zip(keys, padded, strict=False))))
        return rows

    def _keys(self, headers: Iterable[object]) -> list[str]:
        """A column that the person mapped takes the place of one that has our name."""
        keys = map(_key, headers)
        return [self._renamed.get(k, "" if k in self.layout.columns else k) for k in keys]

    def _is_header(self, cells: list[Any], rename: bool = True) -> bool:
        keys = self._keys(cells) if rename else cells

        def likeness(row: list[str]) -> tuple[int, bool]:
            return len(self._required.intersection(row)), len(row) > 1

        if likeness(keys) > likeness(self._closest) or not self._closest:
            self._closest = keys
        return self._required.issubset(keys)

    def _no_header(self) -> BadFile:
        missing = sorted(self._required.difference(self._closest))
        if "\0" in "".join(self._closest):
            return BadFile(
                f"{self.name} is not UTF-8 text. If it is UTF-16, use --encoding utf-16."
            )
        seen = ", ".join(filter(None, self._closest))[:120] or "nothing"
        return BadFile(
            f"{self.name} has no column called {' or '.join(missing)} (found: {seen}). "
            f'Rename one, or import with --column {missing[0]}="Its header".'
        )


def _dialect(separator: str) -> dict[str, Any]:
    return {"delimiter": separator, "skipinitialspace": True}
