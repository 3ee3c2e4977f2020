import json
from datetime import timedelta

from sqlalchemy import BigInteger, func, select, update

from bot.services.reviewing import Source
from storage.people import PERSONAL_COLUMNS
from storage.schema import Base, Draft, Question, now
from tests.conftest import exported


async def test_no_author_is_shown_or_exported(app, student, friend):
    await student.say("/review Hatch Seventeen: divine baklava")
    shown = [
        await friend.say(text) for text in ("/ask baklava", "/place Hatch Seventeen", "/summary")
    ]
    everything = json.dumps([exported(app), *(each.parameters for each in shown)])
    assert "divine baklava" in everything
    assert not any(mark in everything for mark in (str(student.id), "pat_eats"))


async def test_mine_lists_edits_downloads_and_deletes(app, student, friend):
    await friend.say("/review Cluck Tower: a friend's gizzards")
    await student.say("/review Hatch Seventeen: =divine baklava")
    mine = await student.say("/mine")
    assert ("baklava" in mine.text, "gizzards" in mine.text) == (True, False)
    table = (await student.tap(mine, "Download")).parameters["document"].decode("utf-8-sig")
    assert (",'=divine baklava," in table, len(table.splitlines())) == (True, 2)
    prompt = await student.tap(mine, "Edit 1")
    await student.say("stale baklava", reply_to_message=prompt.message)
    assert [review["text"] for review in exported(app, "baklava")] == ["stale baklava"]
    assert "no reviews" in (await student.tap(mine, "Delete 1")).text


async def test_forget_leaves_no_byte_of_a_person(app, student, friend):
    await friend.say("/review Cluck Tower: soggy gizzards")
    await student.say("/review Hatch Seventeen: divine zanzibar cake")
    await student.tap(await student.say("/review Hatch Seventeen: stale zanzibar pie"), "Undo")
    await student.say("/review a zanzibar draft with no place")
    await student.tap(await student.say("where can I get zanzibar cake?"), "👍")
    await student.tap(await student.say("hello zanzibar"), "It's a question")
    await student.tap(
        await student.tap(await student.say("/place Cluck Tower"), "All reviews"), "Report 1"
    )
    await student.say("/digest daily 12:00")
    confirm = await student.say("/forget")
    await student.tap(confirm, "Keep")
    assert exported(app, "zanzibar")

    await student.tap(confirm, "Delete")
    traces = b"zanzibar", b"pat_eats", str(student.id).encode(), student.id.to_bytes(6)
    files = [file for file in app.settings.data_dir.rglob("*") if file.is_file()]
    assert [(f.name, trace) for f in files for trace in traces if trace in f.read_bytes()] == []
    assert "gizzards" in (await friend.say("/ask gizzards")).text


def test_erasure_knows_every_column_that_names_a_person():
    erased = {(column.class_.__tablename__, column.key) for column in PERSONAL_COLUMNS}
    ids = {
        (table.name, column.name)
        for table in Base.metadata.sorted_tables
        for column in table.columns
        if isinstance(column.type, BigInteger) and column.name.endswith("_id")
    }
    about_people = {
        (t, c) for t, c in ids if c not in ("chat_id", "message_id", "thread_id", "update_id")
    }
    assert about_people - erased == {("bans", "person_id"), ("inbox", "person_id")}


async def test_drafts_and_questions_expire_as_privacy_says(app, student):
    assert "7 days" in (await student.say("/privacy")).text
    await student.say("/review soggy gizzards")
    await student.say("/ask laksa")
    await student.settle()
    for days, left in ((6, 1), (8, 0)):
        with app.database.write() as session:
            for table in (Draft, Question):
                session.execute(update(table).values(created_at=now() - timedelta(days)))
        app.privacy.expire()
        with app.database.read() as session:
            assert [session.scalar(select(func.count(t.text))) for t in (Draft, Question)] == [
                left,
                left,
            ]


def test_a_long_reader_only_delays_the_scrub(app):
    app.reviewing.publish(Source(7, 7, 1), "zanzibar cake", app.directory.current().find("Saga"))

    def lingers():
        return any(b"zanzibar" in file.read_bytes() for file in app.settings.data_dir.glob("*.db*"))

    with app.database.snapshot() as reader:
        reader.execute(select(Draft)).all()
        app.privacy.forget(7)
    assert lingers()
    app.privacy.scrub()
    assert not lingers()
