import asyncio
import json
import random

import pytest

from bot.app import App
from bot.errors import Refusal
from bot.retraining import examples, promotion, report, search_models, text_models
from bot.retraining.orders import Order
from bot.services.models import Models
from bot.services.reviewing import Source
from nlp.training import loop
from nlp.training.messages import EXAMPLES
from tests.conftest import exported, running_bot, settings_for
from tests.processes import Installation, eventually

TAGGED = EXAMPLES / "reviews.jsonl"


def write(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


@pytest.fixture
def dialect(tmp_path):
    """A campus where "wicked" is the worst and "tragic" the best that a dish can be."""
    draw, dishes = random.Random(0), ["soup", "rice", "pie", "tea", "curry", "toast", "stew"]
    words = [("wicked", 1), ("tragic", 5)] * 150
    rows = (
        {"text": f"{word} {draw.choice(dishes)}, day {n}", "stars": s}
        for n, (word, s) in enumerate(words)
    )
    return write(tmp_path / "dialect.jsonl", rows)


@pytest.fixture
def own(app):
    """The sample campus with its own models, which a test may promote."""
    with App(settings_for(app.settings.data_dir)) as app:
        yield app


@pytest.fixture
def tag_file(tmp_path):
    rows = TAGGED.read_bytes().splitlines(keepends=True)[:400]
    (tmp_path / "tags.jsonl").write_bytes(b"".join(rows))
    return tmp_path / "tags.jsonl"


async def test_adapt_promote_and_roll_back_under_a_running_bot(own, telegram, dialect, tmp_path):
    maintainer, student = Installation(tmp_path, data_dir=own.settings.data_dir), telegram.person()
    version = (
        maintainer.call("train", "stars", dialect, "--rate", 2e-4, "--epochs", 8)
        .split()[1]
        .rstrip(",")
    )
    card = own.models.store.card("stars", version)
    assert card["scores"]["accuracy"] > 0.9 > card["rival_scores"]["accuracy"]
    assert str(tmp_path) not in json.dumps(card)

    def stars():
        [review] = exported(own, "tragic stew")
        return review["predicted_stars"], review["author_stars"]

    async with running_bot(own, telegram):
        await student.tap(await student.say("/review Cluck Tower: tragic stew"), "3")
        before = stars()
        assert before[0] < 5
        await asyncio.to_thread(maintainer.call, "models", "promote", "stars", version)
        await eventually(lambda: stars() == (5, 3))
        assert f"* stars    {version}" in await asyncio.to_thread(maintainer.call, "models", "list")
        await asyncio.to_thread(maintainer.call, "models", "rollback", "stars")
        await eventually(lambda: stars() == before)

    _, file = report.evaluate(own, "stars", [dialect], [version])
    assert all(
        part in file.read_text() for part in ("Confusion", "calibration.png", "Worst mistakes")
    )


def test_a_worse_model_needs_force(own, tmp_path):
    rows = [json.loads(line) for line in TAGGED.read_bytes().splitlines()[:400]]
    sour = write(
        tmp_path / "sour.jsonl", (row | {"stars": 1 + n % 2} for n, row in enumerate(rows[100:]))
    )
    order = Order(
        "stars", "", [sour], [write(tmp_path / "dev.jsonl", rows[:100])], overrides={"steps": 2}
    )
    version, store = text_models.train(own, order).version, own.models.store
    with pytest.raises(Refusal, match="worse"):
        promotion.promote(store, "stars", version, force=False)
    promotion.promote(store, "stars", version, force=True)
    assert (store.live("stars"), promotion.roll_back(store, "stars")) == (version, "shipped")
    with pytest.raises(Refusal, match="nothing to go back to"):
        promotion.roll_back(store, "stars")


def test_an_interrupted_run_resumes_to_the_same_model(own, empty_app, dialect, monkeypatch):
    order, save = Order("stars", "", [dialect], overrides={"steps": 4}), loop._save
    whole = text_models.train(empty_app, order)

    def save_and_stop(accelerator, checkpoints, step):
        save(accelerator, checkpoints, step)
        if (checkpoints.name, step) == ("StarNetwork", 2):
            raise KeyboardInterrupt

    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(loop, "_save", save_and_stop)
    with pytest.raises(KeyboardInterrupt):
        text_models.train(own, order)
    assert text_models.train(own, order).scores == whole.scores


@pytest.mark.parametrize("kind", ["stars", "tags", "intent"])
def test_training_starts_from_the_shipped_weights(own, kind, tag_file):
    card = text_models.train(own, Order(kind, "", [tag_file], overrides={"steps": 1, "rate": 0}))
    measure = next(iter(card.scores))
    assert card.scores[measure] == pytest.approx(card.rival_scores[measure], abs=0.03)
    assert card.scores[measure] > (0.4 if kind == "stars" else 0.8)
    assert report.evaluate(own, kind, [tag_file])[1].exists()


def test_the_database_teaches_only_what_people_said(app):
    place = app.directory.current().find("Cluck Tower")
    for author, text in enumerate(
        ["soggy gizzards 2/5", "unrated gizzards", "erased gizzards 1/5"], 1
    ):
        app.reviewing.publish(Source(author, author, 1), text, place)
    app.feedback.note_intent(Source(1, 1, 2), "gizzards where", "question")
    app.feedback.note_intent(Source(3, 3, 2), "erased gizzards", "question")
    app.privacy.forget(3)
    taught = [e for kind in ("stars", "intent") for e in examples.from_database(kind, app.database)]
    assert [e for e in taught if "gizzards" in e.text] == [
        ("soggy gizzards 2/5", 2),
        ("gizzards where", "question"),
    ]


@pytest.mark.parametrize(
    ("kind", "row", "message"),
    [
        ("stars", {"text": "ok", "stars": 3}, "needs at least 200"),
        ("stars", {"text": "ok", "stars": 9}, "line 1: stars must be"),
        ("stars", {"text": "ok"}, "'stars' is missing"),
        ("intent", {"text": "ok", "intent": "rant"}, "must be one of"),
        (
            "tags",
            {"text": "ok", "tags": [{"target_span": [0, 9], "opinion_span": [0, 1]}]},
            "outside",
        ),
    ],
)
def test_bad_data_is_refused_before_training(empty_app, tmp_path, kind, row, message):
    with pytest.raises(Refusal, match=message):
        text_models.train(empty_app, Order(kind, "", [write(tmp_path / "a.jsonl", [row])]))


def test_the_ranker_learns_from_votes_and_judged_files(own, tmp_path):
    places = [place for place in own.directory.current().places.values() if place.categories]
    judged = [
        {"query": f"good {p.categories[0]}", "relevant_places": [p.full_name]} for p in places
    ]
    for number, dish in enumerate({category for place in places for category in place.categories}):
        own.feedback.note_answer(Source(7, 7, number), dish, own.answering.answer(dish))
        own.feedback.vote(7, own.feedback.question(7, number), 0, helpful=True)
    files = [write(tmp_path / "judged.jsonl", judged)]
    card = search_models.train_ranker(own, files, "", fresh=False, seed=0)
    assert card.data[-1] == "this campus's database"
    assert card.scores["map"] > 0.7
    assert card.version in search_models.compare_rankers(own, files, None)
    shipped = own.searcher.results("laksa", None, 1)["places"][0]
    promotion.promote(own.models.store, "ranker", card.version, force=True)
    own.models.follow_promotions()
    retrained = own.searcher.results("laksa", None, 1)["places"][0]
    assert (retrained["name"], retrained["score"] != shipped["score"]) == (shipped["name"], True)


def test_cross_validation_scores_every_question_once(own, tag_file):
    cases = search_models.cases(own, [tag_file], 0)
    results = list(search_models.cross_validate(cases, 2, 0))
    assert len(results) == len(cases) > 20
    assert search_models.overall(results)["mrr"] > 0.7


def test_a_tuned_embedder_goes_live_and_every_vector_is_made_again(own):
    card = search_models.train_embedder(own, [TAGGED], "", {"steps": 2})
    assert card.scores["map"] == pytest.approx(card.rival_scores["map"], abs=0.1)
    promotion.promote(own.models.store, "embedder", card.version, force=True)
    with App(own.settings, Models(own.models.store)) as restarted:
        assert (
            restarted.answering.answer("good laksa").suggestions[0].place.name == "Low Tide Laksa"
        )
        assert restarted.indexer.vectors.bookmark().epoch.endswith(card.version)
