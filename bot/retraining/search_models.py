"""Trains, scores and cross-validates the ranker and the embedder."""

import tempfile
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from itertools import chain
from pathlib import Path
from statistics import mean
from typing import Any

from tqdm import tqdm

from bot.app import App
from bot.errors import Refusal
from bot.retraining import cards, judgements, promotion
from bot.retraining.examples import is_held_out
from bot.retraining.judgements import JudgedSet
from bot.retraining.scores import Scores
from bot.services.models import Models
from nlp.training.recipe import Recipe
from retrieval.case import Case
from retrieval.ranknet import RankNet
from storage import search_records

LEAST_QUESTIONS = 20
EMBEDDER = Recipe("sentence-transformers/all-MiniLM-L6-v2", epochs=2, rate=3e-5, batch_tokens=1024)

Measured = tuple[str, Scores]  # one question's source and scores


def train_ranker(
    app: App, files: Sequence[Path], command: str, *, fresh: bool, seed: int
) -> cards.Card:
    from retrieval.training import ranknet

    store, judged = app.models.store, cases(app, files, seed)
    held_out = [case for case in judged if is_held_out(case.group)]
    kept = [case for case in judged if not is_held_out(case.group)]
    _check_enough(sum(case.pool is not None for case in kept), len(held_out))
    recipe = {"base": None if fresh else store.live("ranker"), "seed": seed}
    inputs = [app.analyst.versions, *((c.query.text, c.reviews, c.places) for c in kept)]
    version = cards.fingerprint(["ranker", recipe, *inputs])
    folder = store.folder("ranker", version)
    ranknet.train(kept, folder, None if fresh else store.folder("ranker"), seed)

    card = cards.Card("ranker", version, command, recipe, _sources(files, judged), len(kept))
    live = store.live("ranker")
    versions = [v for v in (version, live) if store.folder("ranker", v).exists()]
    results = {v: overall(measured(held_out, RankNet(store.folder("ranker", v)))) for v in versions}
    card.record(f"held-out questions ({len(held_out)})", results, live)
    cards.finish(card, folder)
    return card


def train_embedder(
    app: App, files: Sequence[Path], command: str, overrides: dict[str, Any]
) -> cards.Card:
    """It is scored under the live ranker, which was fitted to the live embedder and favours it."""
    from nlp.training import embedder

    store, recipe = app.models.store, replace(EMBEDDER, **overrides)
    answers, held_out = [], []
    for judged in _sets(app, files, app.models, recipe.seed):
        held_out += gather([_held_out(judged)])
        with judged.campus.database.engine.connect() as connection:
            for question in (q for q in judged.questions if not is_held_out(q.group)):
                relevant = [review for review, grade in question.reviews.items() if grade > 0]
                if texts := search_records.texts(connection, relevant):
                    answers.append((question.query, sorted(texts.values())))
    _check_enough(len(answers), len(held_out))
    version = cards.fingerprint(["embedder", recipe, *answers])
    folder = store.folder("embedder", version)
    embedder.train(answers, recipe, folder)

    card = cards.Card(
        "embedder", version, command, asdict(recipe), _sources(files, held_out), len(answers)
    )
    card.write(folder)  # a model cannot be loaded without one
    again = gather(map(_held_out, _sets(app, files, Models(store, embedder=folder), recipe.seed)))
    live, ranker = store.live("embedder"), app.models.ranker
    results = {version: overall(measured(again, ranker)), live: overall(measured(held_out, ranker))}
    card.record(f"held-out questions ({len(held_out)})", results, live)
    cards.finish(card, folder)
    return card


def cross_validate(cases: Sequence[Case], folds: int, seed: int) -> Iterator[Measured]:
    """Score each question with a ranker trained afresh on the other folds of every source."""
    from retrieval.training import ranknet

    groups = sorted({(c.source, zlib.crc32(c.group.encode(), seed), c.group) for c in cases})
    fold_of = {(source, group): at % folds for at, (source, _, group) in enumerate(groups)}
    _check_enough(len(cases), len(groups) // folds)
    for fold in tqdm(range(folds), "Folds"):
        held_out = [case for case in cases if fold_of[case.source, case.group] == fold]
        with tempfile.TemporaryDirectory() as folder:
            kept = [case for case in cases if fold_of[case.source, case.group] != fold]
            ranknet.train(kept, Path(folder), None, seed)
            yield from measured(held_out, RankNet(Path(folder)))


def compare_rankers(app: App, files: Sequence[Path], candidate: str | None) -> str:
    """Sources that either ranker learnt from are scored on their held-out questions only."""
    store, live = app.models.store, app.models.store.live("ranker")
    version = promotion.known(store, "ranker", candidate or store.versions("ranker")[-1])
    card = store.card("ranker", version)
    seen = {*card["data"], *store.card("ranker", live)["data"], judgements.GENERATED}
    fair = [c for c in cases(app, files, 0) if c.source not in seen or is_held_out(c.group)]
    if not fair:
        raise Refusal("There are no held-out questions to score on. Name a judged query file.")
    results = {
        v: overall(measured(fair, RankNet(store.folder("ranker", v)))) for v in (version, live)
    }
    promotion.note_comparison(store, "ranker", version, f"{len(fair)} questions", results)
    return cards.table(results)


def cases(app: App, files: Sequence[Path], seed: int) -> list[Case]:
    return gather(_sets(app, files, app.models, seed))


def gather(sets: Iterable[JudgedSet]) -> list[Case]:
    """Put each question through the very steps that the bot's answers take."""
    gathered = []
    for judged in sets:
        searcher = judged.campus.searcher
        for question in tqdm(judged.questions, f"Searching {judged.name}", delay=1):
            query = searcher.query(question.query, question.place)
            found = searcher.gather(query), judged.campus.profiles.catalogue
            gathered.append(
                Case(judged.name, question.group, query, *found, question.reviews, question.places)
            )
    return gathered


def measured(cases: Iterable[Case], ranker: RankNet) -> list[Measured]:
    return [(case.source, scores) for case in cases if (scores := case.measure(ranker))]


def by_source(results: Iterable[Measured]) -> dict[str, Scores]:
    grouped = defaultdict(list)
    for source, scores in results:
        grouped[source].append(scores)
    return {source: _mean(rows) for source, rows in grouped.items()}


def overall(results: Iterable[Measured]) -> Scores:
    """Each source counts equally. `map` comes first, as the measure that promotion goes by."""
    scores = _mean(list(by_source(results).values()) or [{"map": 0}])
    return {"map": scores["map"]} | scores


def _mean(rows: Sequence[Scores]) -> Scores:
    return {name: mean(row[name] for row in rows) for name in rows[0]}


def _sets(app: App, files: Sequence[Path], models: Models, seed: int) -> Iterator[JudgedSet]:
    return chain(judgements.load(app, files, models, seed), judgements.from_votes(app, models))


def _held_out(judged: JudgedSet) -> JudgedSet:
    return replace(judged, questions=[q for q in judged.questions if is_held_out(q.group)])


def _sources(files: Sequence[Path], cases: Sequence[Case]) -> list[str]:
    voted = any(case.source == cards.CAMPUS for case in cases)
    return [*map(cards.short_name, files), *[cards.CAMPUS] * voted]


def _check_enough(kept: int, held_out: int) -> None:
    if kept < LEAST_QUESTIONS or not held_out:
        raise Refusal(
            f"There are {kept} judged questions to train on and {held_out} to check with. "
            f"Training needs at least {LEAST_QUESTIONS} and 1: add files, or wait for more votes."
        )
