"""`foodhunter places`."""

from typing import Annotated

import typer

from scripts.common import open_app

commands = typer.Typer(
    help='List and mend places. Name one as "Stall", "Stall, Canteen" or "#12".',
    no_args_is_help=True,
)


@commands.command("list")
def list_(
    unconfirmed: Annotated[
        bool, typer.Option("--unconfirmed", help="Only students' additions.")
    ] = False,
) -> None:
    """List places, with their numbers."""
    from bot.views.wording import printable

    with open_app() as app:
        for place in app.directory.current().places.values():
            if not (unconfirmed and place.confirmed):
                state = "" if place.confirmed else " (unconfirmed)"
                typer.echo(printable(f"#{place.id} {place.full_name}{state}"))


@commands.command()
def add(
    name: str, canteen: Annotated[str | None, typer.Option(help="Created if missing.")] = None
) -> None:
    """Add a canteen, or a stall in one."""
    with open_app() as app:
        typer.echo(f"{app.editing.add_named(name, canteen).full_name} is on the list.")


@commands.command()
def confirm(place: str) -> None:
    """Accept a place that a student added."""
    with open_app() as app:
        app.editing.confirm(app.directory.current().find(place))
    typer.echo("Confirmed.")


@commands.command()
def rename(place: str, name: str) -> None:
    """Rename a place. Its old name still finds it."""
    with open_app() as app:
        app.editing.rename(app.directory.current().find(place), name)
    typer.echo("Renamed.")


@commands.command()
def alias(place: str, name: str) -> None:
    """Give a place another name to be found by."""
    with open_app() as app:
        app.editing.alias(app.directory.current().find(place), name)
    typer.echo("Alias added.")


@commands.command()
def remove(place: str) -> None:
    """Delete a place that has no published reviews."""
    with open_app() as app:
        app.editing.remove(app.directory.current().find(place))
    typer.echo("Removed.")


@commands.command()
def merge(duplicate: str, keep: str) -> None:
    """Move a duplicate's reviews, stalls and names to the place to keep."""
    with open_app() as app:
        source, target = map(app.directory.current().find, (duplicate, keep))
        app.editing.merge(source, target)
    typer.echo(f"{source.full_name} is now part of {target.full_name}.")
