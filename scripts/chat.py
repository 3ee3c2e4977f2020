"""`foodhunter chat`."""

from typing import Annotated

import typer

from scripts.common import note, settings

SAMPLE = """This campus is fictional, and its reviews are model-written. Nothing you add is kept.
Try:  where can I get good chicken rice?
      Low Tide Laksa: rich broth but a tiny portion
      /summary Kingfisher Court 30d"""


def chat(
    sample: Annotated[bool, typer.Option("--sample", help="Use a fictional campus.")] = False,
) -> None:
    """Talk to the bot in the terminal, or pipe lines to it."""
    from bot.app import App
    from bot.delivery import terminal_chat
    from bot.sample import sample_campus

    given = terminal_chat.as_owner(settings())
    with sample_campus(given) if sample else App(given) as app:
        app.models.load_all()
        note(SAMPLE if sample else "This is your campus's real data.")
        note("A number presses that button. /help says more, and Ctrl-D leaves.\n")
        terminal_chat.converse(app)
