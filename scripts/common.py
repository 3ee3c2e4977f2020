"""What the commands share."""

import json
import logging
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.errors import Refusal

if TYPE_CHECKING:
    from bot.app import App
    from bot.settings import Settings

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]
Encoding = Annotated[str, typer.Option(help="The encoding of text files, such as cp1252.")]
Files = Annotated[list[Path] | None, typer.Argument(show_default=False)]


def settings() -> "Settings":
    from bot import logs
    from bot.settings import load_settings

    logs.configure(logging.INFO)
    return load_settings()


def open_app() -> "App":
    from bot.app import App

    return App(settings())


def inputs(
    words: list[str] | None, file: Path | None, column: str, encoding: str
) -> list[dict[str, str]]:
    """Return the one row typed on the command line, or the rows of `--file`."""
    from storage.files import values
    from storage.files.tables import Layout, read_rows

    if bool(words) == bool(file):
        raise Refusal(f"Give either the {column} or --file.")
    if file is None:
        return [{column: values.text(" ".join(words or ()))}]
    rows = read_rows(file, [column], Layout(encoding))
    # Spans count characters of the text as given, so it is not trimmed.
    return [{k: values.storable(row.values.get(k)) for k in (column, "place")} for row in rows]


def print_json(row: object) -> None:
    sys.stdout.write(json.dumps(row) + "\n")


def note(message: str) -> None:
    """Say something that is not a result."""
    typer.echo(message, err=True)
