"""`foodhunter models`."""

from enum import StrEnum
from typing import Annotated

import typer

from scripts.common import note, settings

commands = typer.Typer(help="List, promote and roll back models.", no_args_is_help=True)

PICKED_UP = "A running bot takes it up within seconds."


class Kind(StrEnum):
    STARS = "stars"
    TAGS = "tags"
    INTENT = "intent"
    RANKER = "ranker"
    EMBEDDER = "embedder"


@commands.command("list")
def list_() -> None:
    """List every model. A star marks the live ones."""
    from bot.services.models import model_store

    store = model_store(settings().data_dir)
    for kind in Kind:
        for version in store.versions(kind):
            card = store.card(kind, version)
            scores = [f"{name} {value:.3f}" for name, value in card.get("scores", {}).items()]
            about = f"{scores[0]} on {card['scored_on']}" if scores else ""
            about = f"{card['preset']}: {about}" if card.get("preset") else about
            mark = "*" if version == store.live(kind) else " "
            typer.echo(f"{mark} {kind:9}{version:10}{about}".rstrip())


@commands.command()
def promote(
    kind: Kind,
    version: str,
    force: Annotated[
        bool, typer.Option("--force", help="Even if it is not shown to be as good.")
    ] = False,
) -> None:
    """Make a trained model live, unless it scored worse than the live one."""
    from bot.retraining import promotion
    from bot.services.models import model_store

    promotion.promote(model_store(settings().data_dir), kind, version, force=force)
    typer.echo(f"{kind} {version} is live.")
    note(PICKED_UP)


@commands.command()
def rollback(kind: Kind) -> None:
    """Go back to the model that was live before."""
    from bot.retraining import promotion
    from bot.services.models import model_store

    typer.echo(
        f"{kind} {promotion.roll_back(model_store(settings().data_dir), kind)} is live again."
    )
    note(PICKED_UP)
