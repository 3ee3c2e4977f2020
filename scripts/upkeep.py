"""`foodhunter reindex`, `backup`, `restore` and `doctor`."""

from pathlib import Path
from typing import Annotated

import typer

from scripts.common import note, open_app, settings


def reindex() -> None:
    """Rebuild the indexes from the database, and redo what older models rated or tagged."""
    from bot import upkeep

    with open_app() as app:
        upkeep.reindex(app)
    typer.echo("The indexes are rebuilt.")


def backup(file: Annotated[Path, typer.Argument(help="A new file, such as campus.zip.")]) -> None:
    """Save the database and retrained models. The bot may be running."""
    from bot import upkeep

    with open_app() as app:
        typer.echo(f"Saved {upkeep.backup(app, file):,} reviews in {file}.")


def restore(
    file: Path,
    replace: Annotated[bool, typer.Option("--replace", help="Overwrite existing data.")] = False,
) -> None:
    """Load a backup, into SQLite or PostgreSQL whichever it came from."""
    from bot import upkeep

    if replace and (folder := upkeep.set_aside_if_damaged(settings())):
        note(f"The database was damaged, and has been moved to {folder}.")
    with open_app() as app:
        typer.echo(f"Restored {upkeep.restore(app, file, replace=replace):,} reviews.")


def doctor() -> None:
    """Check the token, models, database and indexes, and say how to mend them."""
    from bot.doctor import examine

    healthy = True
    for part, passed, finding in examine(settings()):
        typer.echo(f"{'ok  ' if passed else 'FAIL'} {part}: {finding}")
        healthy &= passed
    raise typer.Exit(0 if healthy else 1)
