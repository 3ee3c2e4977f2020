import asyncio
import random
import shutil
from collections import Counter

import aiohttp
import pytest
from sqlalchemy import event
from sqlalchemy.exc import OperationalError

from bot.app import App
from bot.delivery import running
from bot.errors import Refusal
from storage.inbox import Inbox
from tests.conftest import add_reviews, exported, running_bot, settings_for
from tests.processes import Installation, eventually
from tests.services import free_port
from tests.telegram_double import TOKEN, Rejected


@pytest.fixture
def installation(tmp_path, app):
    return Installation(tmp_path, data_dir=app.settings.data_dir)


def orders(app):
    return Counter(review["text"] for review in exported(app, "tasty wings"))


async def all_answered(telegram, people):
    for person in people:
        await telegram.next(lambda call, person=person: call.chat == person.id and "★" in call.text)


async def post_to_webhook(telegram, ports, person):
    """Deliver as Telegram does: again and again, until some worker answers 200."""
    update = {
        "update_id": next(telegram.numbers),
        "message": person.message(f"/review Cluck Tower: tasty wings {person.id}"),
    }
    headers = {"X-Telegram-Bot-Api-Secret-Token": telegram.webhook["secret_token"]}
    async with aiohttp.ClientSession(headers=headers) as session, asyncio.timeout(120):
        for attempt in range(10_000):
            port = ports[(person.id + attempt) % len(ports)]
            try:
                async with session.post(f"http://127.0.0.1:{port}/hook", json=update) as response:
                    if response.ok:
                        return
            except aiohttp.ClientError:
                await asyncio.sleep(0.2)


async def test_kills_while_polling_lose_and_repeat_nothing(app, telegram, installation):
    people, pause = [telegram.person() for _ in range(120)], random.Random(0)
    for start in range(0, len(people), 40):
        async with installation.running(telegram):
            for person in people[start : start + 40]:
                await person.post(f"/review Cluck Tower: tasty wings {person.id}")
            await asyncio.sleep(pause.uniform(0.02, 0.4))
    async with installation.running(telegram):
        await all_answered(telegram, people)
    assert orders(app) == Counter(f"tasty wings {person.id}" for person in people)
    assert not any(secret in installation.log.read_text() for secret in (TOKEN, "tasty wings"))


async def test_a_kill_behind_a_webhook_loses_and_repeats_nothing(app, telegram, installation):
    port, people = free_port(), [telegram.person() for _ in range(60)]
    hook = {"webhook_url": "https://bot.example.test/hook", "webhook_port": port}
    async with installation.running(telegram, **hook):
        async with aiohttp.ClientSession() as session:
            for headers in ({}, {"X-Telegram-Bot-Api-Secret-Token": "guess"}):
                refused = await session.post(
                    f"http://127.0.0.1:{port}/hook", json={}, headers=headers
                )
                assert refused.status == 403
        posts = asyncio.gather(*(post_to_webhook(telegram, [port], person) for person in people))
        await telegram.next(lambda call: "★" in call.text)
    async with installation.running(telegram, **hook):
        await posts
        await all_answered(telegram, people)
    assert orders(app) == Counter(f"tasty wings {person.id}" for person in people)


async def test_a_worker_takes_over_from_one_that_died(tmp_path, telegram, models, postgres_url):
    installation = Installation(
        tmp_path, database_url=postgres_url, webhook_url="https://bot.example.test/hook"
    )
    ports, people = [free_port(), free_port()], [telegram.person() for _ in range(80)]
    with App(settings_for(tmp_path / "reader", database_url=postgres_url), models) as app:
        app.editing.add("Cluck Tower", None)
        async with installation.running(telegram, webhook_port=ports[0], data_dir=tmp_path / "a"):
            async with installation.running(
                telegram, webhook_port=ports[1], data_dir=tmp_path / "b"
            ):
                posts = asyncio.gather(*(post_to_webhook(telegram, ports, each) for each in people))
                await telegram.next(lambda call: "★" in call.text)
            await posts
            await all_answered(telegram, people)
        assert orders(app) == Counter(f"tasty wings {person.id}" for person in people)


async def test_a_redelivered_message_is_stored_once(app, student, telegram):
    await student.say("/review Cluck Tower: tasty wings")
    await telegram.push(message=student.last)
    await student.settle()
    assert orders(app) == {"tasty wings": 1}


async def test_outages_delay_replies_and_keep_their_order(student, telegram):
    telegram.faults = [
        Rejected(429, "Too Many Requests", retry_after=1),
        Rejected(502, "Bad Gateway"),
    ]
    for dish in ("wings", "gizzards", "necks"):
        await student.post(f"/review Cluck Tower: tasty {dish}")
    await student.settle()
    assert [call.text.rpartition("-")[2] for call in telegram.said_to(student.id)[:3]] == [
        "wings",
        "gizzards",
        "necks",
    ]


@pytest.mark.parametrize(
    "refusal", [Rejected(403, "Forbidden: bot was blocked"), Rejected(500, "Oops")]
)
async def test_a_chat_that_cannot_be_reached_holds_nobody_up(
    app, student, friend, telegram, refusal
):
    telegram.refusing[student.id] = refusal
    await student.post("/review Cluck Tower: tasty wings")
    assert "Low Tide" in (await friend.say("/ask laksa")).text
    await eventually(lambda: orders(app))
    telegram.refusing.clear()


async def test_an_update_that_cannot_be_read_is_passed_over(student, telegram):
    await telegram.push(message={"message_id": 1, "text": "no chat, no date"})
    assert "Low Tide" in (await student.say("/ask laksa")).text


async def test_a_full_disk_leaves_updates_with_telegram(app, student, telegram, caplog):
    await student.settle()
    await eventually(lambda: not Inbox(app.database, shared=False).size())
    pages = [1]

    @event.listens_for(app.database.engine, "checkout")
    def cap_the_file(connection, *_):
        connection.execute(f"PRAGMA max_page_count={pages[0]}")  # SQLite then reports a full disk

    app.database.scrub()
    await student.post("/review Cluck Tower: tasty wings" + " and more" * 440 + "😋" * 50)
    await eventually(lambda: "Telegram keeps them" in caplog.text)
    assert (len(telegram.unconfirmed), orders(app)) == (1, {})
    pages[0] = 10**9
    await student.settle()
    assert list(orders(app).values()) == [1]


async def test_an_answer_is_sent_once_though_its_handler_must_run_again(app, student, telegram):
    failures = [1]

    @event.listens_for(app.database.engine, "before_cursor_execute")
    def fail_once(_connection, _cursor, statement, *_):
        if statement.startswith("INSERT INTO questions") and failures:
            raise OperationalError(statement, None, OSError(failures.pop()))

    await student.post("/ask laksa")
    await student.settle()
    assert not failures
    assert sum("Low Tide" in call.text for call in telegram.said_to(student.id)) == 1


async def test_what_is_unanswered_is_in_the_inbox_before_it_is_confirmed(app, student, telegram):
    inbox = Inbox(app.database, shared=False)
    telegram.refusing[student.id] = Rejected(500, "Oops")
    await student.post("/ask laksa")
    await eventually(lambda: not telegram.unconfirmed)
    assert inbox.size() == 1
    telegram.refusing.clear()
    await eventually(lambda: not inbox.size())


async def test_a_commit_that_only_seemed_to_fail_leaves_nothing_to_replay(
    app, student, telegram, monkeypatch, caplog
):
    def keep_and_fail(inbox, items, keep=Inbox.keep):
        keep(inbox, items)
        raise OperationalError("COMMIT", None, OSError("connection lost"))

    telegram.refusing[student.id] = Rejected(500, "Oops")
    monkeypatch.setattr(Inbox, "keep", keep_and_fail)
    await student.post("/ask laksa")
    await eventually(lambda: "Telegram keeps them" in caplog.text)
    telegram.refusing.clear()
    await eventually(
        lambda: not telegram.unconfirmed and not Inbox(app.database, shared=False).size()
    )
    assert len(telegram.said_to(student.id)) == 1


async def test_a_question_sees_the_review_sent_just_before_it(student, telegram):
    for dish in ("baklava", "goulash", "pierogi"):
        await student.post(f"/review Cluck Tower: divine {dish}")
        await student.post(f"/ask {dish}")
    await student.settle()
    answers = [call.text for call in telegram.said_to(student.id)[1:6:2]]
    assert ["“divine" in answer for answer in answers] == [True] * 3


async def test_an_unreachable_database_leaves_updates_with_telegram(
    tmp_path, models, telegram, postgres, caplog
):
    student = telegram.person()
    with App(settings_for(tmp_path, database_url=postgres.new_database()), models) as app:
        app.editing.add("Cluck Tower", None)
        async with running_bot(app, telegram):
            await asyncio.to_thread(postgres.stop)
            try:
                await student.post("/review Cluck Tower: tasty wings")
                await eventually(lambda: "Telegram keeps them" in caplog.text)
                assert len(telegram.unconfirmed) == 1
            finally:
                await asyncio.to_thread(postgres.start)
            await student.settle()
        assert orders(app) == {"tasty wings": 1}


@pytest.mark.parametrize("harm", ["delete", "corrupt"])
async def test_a_lost_index_is_rebuilt_from_sql(tmp_path, sample_folder, models, telegram, harm):
    folder = shutil.copytree(sample_folder, tmp_path / "data")
    for file in [file for file in (folder / "indexes").rglob("*") if file.is_file()]:
        file.unlink() if harm == "delete" else file.write_bytes(b"junk")
    with App(settings_for(folder), models) as app:
        async with running_bot(app, telegram):
            assert "Low Tide" in (await telegram.person().say("/ask laksa")).text
        assert app.indexer.keywords.search("laksa", 1)


async def test_reviews_are_taken_and_answered_while_solr_is_down(
    tmp_path, models, telegram, solr, caplog
):
    student = telegram.person()
    with App(settings_for(tmp_path, solr_url=solr.collection_url()), models) as app:
        add_reviews(app, {"place": "Taco Van", "text": "crisp tortillas"})
        async with running_bot(app, telegram):
            assert "crisp tortillas" in (await student.say("/ask tortillas")).text
            await asyncio.to_thread(solr.stop)
            try:
                await student.say("/review Taco Van: divine baklava")
                assert "divine baklava" in (await student.say("/ask baklava")).text
                await eventually(lambda: "vectors alone" in caplog.text)
            finally:
                await asyncio.to_thread(solr.start)
            await eventually(
                lambda: app.indexer.keywords and app.indexer.keywords.search("baklava", 1)
            )


async def test_an_import_beside_the_bot_is_searchable(student, installation, tmp_path):
    (tmp_path / "more.csv").write_text("place,text\nTaco Van,divine baklava\n")
    await asyncio.to_thread(installation.call, "import", "more.csv")
    assert "Taco Van" in (await student.say("/ask baklava")).text


async def test_a_second_poller_is_told_why_it_stops(app, telegram):
    telegram.rival_polls = True
    with pytest.raises(Refusal, match="Another program is polling"):
        await running.run(
            app, running.telegram_bot(app.settings.model_copy(update={"api_url": telegram.url}))
        )


async def test_a_wrong_token_is_named_but_not_printed(telegram, installation):
    wrong = "7000001:wrong-but-long-enough-to-be-a-token"
    said = await asyncio.to_thread(installation.refusal, "run", api_url=telegram.url, token=wrong)
    assert ("BotFather" in said, wrong in said, said.count("\n")) == (True, False, 1)


async def test_health_metrics_and_a_clean_stop(telegram, installation):
    port = free_port()
    async with (
        installation.running(telegram, monitor_port=port) as process,
        aiohttp.ClientSession() as session,
    ):
        person = telegram.person()
        await person.settle()
        await person.settle()
        assert (await session.get(f"http://127.0.0.1:{port}/health")).status == 200
        assert (
            'updates_total{outcome="done"}'
            in await (await session.get(f"http://127.0.0.1:{port}/metrics")).text()
        )
        process.terminate()
        assert await process.wait() == 0
    assert "FOODHUNTER_OWNERS" in installation.log.read_text()
