"""The same behaviour on SQLite and PostgreSQL."""

import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import select, text, update

from bot import sample, upkeep
from bot.app import App
from bot.errors import Refusal
from bot.services.reviewing import Source
from bot.services.schedules import Schedule
from bot.services.subscriptions import Audience
from bot.views.summaries import as_json
from storage.database import Database, NewerDatabase
from storage.inbox import Inbox, Item
from storage.schema import Base, InboxItem, now
from tests.conftest import add_reviews, exported, settings_for


@pytest.fixture(params=["sqlite", "postgresql"])
def campus(request, tmp_path, models):
    url = request.getfixturevalue("postgres_url") if request.param == "postgresql" else None
    with App(settings_for(tmp_path / "campus", database_url=url), models) as app:
        yield app


def contents(app):
    tables = [t for t in Base.metadata.sorted_tables if t.name not in ("ledger", "changes")]
    with app.database.snapshot() as connection:
        return {
            t.name: connection.execute(select(t).order_by(*t.primary_key)).all() for t in tables
        }


def test_migrations_build_exactly_the_schema(campus):
    with campus.database.snapshot() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []


def test_a_database_from_a_later_release_is_refused(tmp_path):
    database = Database(tmp_path / "a?.db")
    with database.connect() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(NewerDatabase):
        Database(tmp_path / "a?.db")


def test_every_query_gives_what_sqlite_gives(campus, app, tmp_path):
    upkeep.backup(app, tmp_path / "sample.zip")
    upkeep.restore(campus, tmp_path / "sample.zip", replace=False)

    def use(each):
        place = each.directory.current().find("Cluck Tower")
        card = each.reviewing.publish(Source(7, 7, 1), "soggy gizzards", place)
        each.reviewing.edit(7, card.review.id, "filthy trays 1/5")
        each.moderation.report(8, card.review.id)
        each.subscriptions.schedule(Audience(7), Schedule(None, 0))
        each.subscriptions.want_alerts(Audience(7), True)
        each.editing.merge(each.directory.current().find("Mee Semester"), place)
        summary = as_json(each.summarising.last_days(None, 30), 30)
        seen = [
            card.review.id,
            summary,
            [standing.place for standing in each.browsing.top("price", 0).items],
            each.browsing.place(place.id).star_counts,
            each.answering.answer("is Cluck Tower clean?").verdict,
            [s.quote for s in each.answering.answer("good laksa").suggestions],
            [case.reports for case in each.moderation.queue()],
            [trouble.reports for trouble in each.alerts.due(now())],
            len(list(each.digests.due(now() + timedelta(1)))),
            each.moderation.ban(7),
        ]
        each.privacy.forget(7)
        return [*seen, exported(each)]

    assert use(campus) == use(app)


def test_a_backup_under_load_restores_the_same_data(campus, empty_app, tmp_path):
    sample.fill(campus)
    place, stop = campus.directory.current().find("Cluck Tower"), threading.Event()

    def post():
        for message in range(10_000):
            if not stop.is_set():
                campus.reviewing.publish(Source(7, 7, message), "soggy gizzards", place)

    with ThreadPoolExecutor(1) as thread:
        posting = thread.submit(post)
        upkeep.backup(campus, tmp_path / "busy.zip")
        stop.set()
        posting.result()
    upkeep.restore(empty_app, tmp_path / "busy.zip", replace=False)
    restored = exported(empty_app)
    assert len(restored) >= 230
    assert restored == exported(campus)[: len(restored)]

    campus.indexer.current()
    upkeep.backup(campus, tmp_path / "still.zip")
    with pytest.raises(Refusal, match="--replace"):
        upkeep.restore(empty_app, tmp_path / "still.zip", replace=False)
    upkeep.restore(empty_app, tmp_path / "still.zip", replace=True)
    assert contents(empty_app) == contents(campus)


@pytest.mark.parametrize("backup", sorted(Path(__file__).with_name("schemas").glob("*.zip")))
def test_data_of_each_schema_opens_whole(campus, backup):
    upkeep.restore(campus, backup, replace=False)
    assert [name for name, rows in contents(campus).items() if not rows] == []
    assert [(r["place"], r["text"], r["author_stars"]) for r in exported(campus)] == [
        ("Taco Van", "Crisp tortillas", 4),
        ("Taco Van", "Divine baklava 5/5", 5),
    ]
    assert campus.answering.answer("baklava").suggestions[0].quote.text == "Divine baklava 5/5"


def test_concurrent_writers_are_all_indexed(campus):
    add_reviews(campus, {"place": "Taco Van", "text": "Lunch"})
    place = campus.directory.current().find("Taco Van")

    def post(message):
        campus.reviewing.publish(Source(7, 7, message), "divine baklava", place)
        campus.indexer.start()

    with ThreadPoolExecutor(6) as threads:
        list(threads.map(post, range(60)))
    campus.indexer.current()
    assert len(campus.indexer.keywords.search("baklava", 100)) == 60


def test_one_person_s_updates_are_never_with_two_workers(campus):
    first, second = (Inbox(campus.database, shared=True) for _ in range(2))
    assert first.keep([Item(90, 7, "a")]) == set()
    assert second.keep([Item(12, 7, "b"), Item(13, 7, "c"), Item(14, 8, "d")]) == {12, 13}
    assert second.claim() == []
    with campus.database.write() as session:  # the first worker dies, and its lease runs out
        session.execute(update(InboxItem).filter_by(update_id=90).values(leased_until=now()))
    assert second.claim() == ["a", "b", "c"]
    assert first.claim() == []


def test_only_one_worker_at_a_time_sends_digests(postgres_url):
    first, second = Database(postgres_url), Database(postgres_url)
    with first.sole_turn() as mine, second.sole_turn() as theirs:
        assert (mine, theirs) == (True, False)
    with second.sole_turn() as theirs:
        assert theirs
