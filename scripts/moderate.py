"""`foodhunter moderate`."""

from typing import Annotated

import typer

from scripts.common import note, open_app

commands = typer.Typer(help="Deal with reported reviews.", no_args_is_help=True)

Person = Annotated[str, typer.Argument(help='"#12" for that review\'s author, or a Telegram id.')]


@commands.command()
def queue(
    hidden: Annotated[bool, typer.Option("--hidden", help="List hidden ones.")] = False,
) -> None:
    """List reported reviews, most reported first."""
    from bot.views.wording import count, printable

    with open_app() as app:
        cases = app.moderation.hidden() if hidden else app.moderation.queue()
    for review, place, reports in cases:
        state = review.status if hidden else count(reports, "report")
        typer.echo(
            printable(f"#{review.id} ({state}) {place.full_name}: {' '.join(review.text.split())}")
        )
    if not cases:
        note("There are none.")


@commands.command()
def hide(review: int) -> None:
    """Take a review out of answers, summaries and exports."""
    with open_app() as app:
        app.moderation.hide(review)
    typer.echo("Hidden.")


@commands.command()
def restore(review: int) -> None:
    """Publish a hidden review again, or dismiss a review's reports."""
    with open_app() as app:
        app.moderation.keep(review)
    typer.echo("Published, and its reports dismissed.")


@commands.command()
def ban(person: Person) -> None:
    """Stop a person posting, and hide their reviews."""
    with open_app() as app:
        typer.echo(f"Banned. Reviews hidden: {app.moderation.ban(app.moderation.person(person))}.")


@commands.command()
def unban(person: Person) -> None:
    """Lift a ban, and bring back the reviews that it hid."""
    with open_app() as app:
        typer.echo(
            f"Ban lifted. Reviews back: {app.moderation.unban(app.moderation.person(person))}."
        )
