"""`foodhunter import` and `foodhunter export`."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from bot.errors import Refusal
from scripts.common import Encoding, note, open_app


class Format(StrEnum):
    CSV = "csv"
    JSONL = "jsonl"


def import_(
    files: Annotated[
        list[Path], typer.Argument(help="CSV, TSV, xlsx or JSON Lines; may be gzipped.")
    ],
    places: Annotated[
        bool, typer.Option("--places", help="They list places, not reviews.")
    ] = False,
    column: Annotated[
        list[str] | None,
        typer.Option(help='Map a header, as in text="How was it?".', metavar="NAME=HEADER"),
    ] = None,
    encoding: Encoding = "utf-8",
    day_first: Annotated[
        bool | None,
        typer.Option(
            "--day-first/--month-first", help="How to read 03/04/2026.", show_default=False
        ),
    ] = None,
) -> None:
    """Import reviews (columns place and text) or places (column name)."""
    from storage.files.tables import Layout, read_rows

    pairs = [mapping.partition("=") for mapping in column or ()]
    if not all(ours and theirs for ours, _, theirs in pairs):
        raise Refusal('--column takes our name and your header, as in --column text="How was it?".')
    layout = Layout(encoding, {ours.strip().lower(): theirs for ours, _, theirs in pairs})
    tables = [read_rows(file, ["name"] if places else ["place", "text"], layout) for file in files]
    with open_app() as app:
        if places:
            done = app.importer.places([row for table in tables for row in table])
            typer.echo(f"Places: {done.added:,} added, {done.known:,} updated.")
        else:
            done = app.importer.reviews(tables, day_first)
            app.indexer.update_indexes()
            typer.echo(
                f"Reviews: {done.added:,} imported, {done.known:,} already here. "
                f"New places: {done.new_places:,}."
            )


def export(
    file: Annotated[Path | None, typer.Argument(help="Standard output, if left out.")] = None,
    format_: Annotated[
        Format | None, typer.Option("--format", help="csv, unless FILE ends in .jsonl.")
    ] = None,
) -> None:
    """Write out every published review, without authors."""
    from bot.services import exporting

    kind = format_ or (Format.JSONL if file and file.suffix == ".jsonl" else Format.CSV)
    if file and file.suffix.lower() in (".xlsx", ".xls", ".gz", ".db"):
        raise Refusal("export writes .csv or .jsonl. Excel opens the first.")
    write = exporting.write_table if kind is Format.CSV else exporting.write_lines
    encoding = "utf-8-sig" if file and kind is Format.CSV else "utf-8"  # Excel needs the mark
    with (
        open_app() as app,
        open(
            file or sys.stdout.fileno(), "w", encoding=encoding, newline="", closefd=bool(file)
        ) as output,
    ):
        write(output, exporting.published(app.database, app.directory, app.settings.zone))
    if file:
        note(f"Wrote {file}.")
