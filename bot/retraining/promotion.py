"""Decides whether a trained model may go live."""

from collections.abc import Mapping

from bot.errors import Refusal
from bot.retraining.cards import Card
from bot.retraining.scores import Scores
from bot.services.models import LOADERS
from storage.model_store import SHIPPED, ModelStore


def known(store: ModelStore, kind: str, version: str) -> str:
    if version not in store.versions(kind):
        raise Refusal(f"There is no {kind} model {version}. See `foodhunter models list`.")
    return version


def note_comparison(
    store: ModelStore, kind: str, version: str, scored_on: str, results: Mapping[str, Scores]
) -> None:
    if version not in (store.live(kind), SHIPPED):
        card = Card(**store.card(kind, version))
        card.record(scored_on, results, store.live(kind))
        card.write(store.folder(kind, version))


def promote(store: ModelStore, kind: str, version: str, *, force: bool) -> None:
    card, live = store.card(kind, known(store, kind, version)), store.live(kind)
    if version == live:
        return
    if not force and version != SHIPPED:
        if card["rival"] != live or not card["scores"]:
            raise Refusal(
                f"{version} has not been compared with the live model, {live}. "
                "Run `foodhunter evaluate` on it first, or use --force."
            )
        measure, ours = next(iter(card["scores"].items()))
        if ours < (theirs := card["rival_scores"][measure]):
            raise Refusal(
                f"{version} is worse than the live model: {measure} {ours:.3f} against "
                f"{theirs:.3f}, on {card['scored_on']}. Use --force to promote it anyway."
            )
    try:
        LOADERS[kind](store.folder(kind, version))
    except Exception as error:  # the runtime's errors share no base class
        raise Refusal(
            f"{version} cannot be loaded ({type(error).__name__}). Train it again."
        ) from error
    store.promote(kind, version)


def roll_back(store: ModelStore, kind: str) -> str:
    if not store.has_history(kind):
        raise Refusal(f"No other {kind} model has been live, so there is nothing to go back to.")
    store.roll_back(kind)
    return store.live(kind)
