"""Times each path through a real `foodhunter run`, on a copy of a campus.

python -m benchmarks.speed BACKUP.zip [--servers]

--servers puts the copy on PostgreSQL and Solr. Chat times are from the message reaching the
Bot API server on loopback to the reply reaching it.
"""

import argparse
import asyncio
import random
import re
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from statistics import median

from sqlalchemy import select, update

from benchmarks.chat_language import rows
from bot.app import App
from storage.schema import Review, Subscription, now
from storage.tallies import days_ago
from tests.conftest import settings_for
from tests.processes import Installation
from tests.services import Postgres, Solr
from tests.telegram_double import Telegram

ROUNDS = 30
DIGESTS = 1000
DISHES = ["pizza", "fries", "coffee", "sushi", "price", "service", "fried chicken", "salad"]


def report(name, seconds):
    typical, slowest = 1000 * median(seconds), 1000 * max(seconds)
    print(f"{name:32}{typical:9.0f}{slowest:9.0f}", flush=True)


async def timed(send):
    await asyncio.sleep(0.05)  # the bot goes back to its long poll
    began = time.perf_counter()
    await send()
    return time.perf_counter() - began


async def chat(telegram, places, draw):
    reviews = [row["text"] for row in rows("chat-reviews.jsonl")]
    questions = [row["text"] for row in rows("chat-intents.jsonl") if row["intent"] == "question"]
    paths = {
        "/review": lambda: f"/review {draw.choice(places)}: {draw.choice(reviews)}",
        "/ask": lambda: f"/ask {draw.choice(questions)}",
        "plain review": lambda: f"{draw.choice(reviews)} at {draw.choice(places)}",
        "plain question": lambda: draw.choice(questions),
        "/top": lambda: f"/top {draw.choice(['', *DISHES])}",
        "/place": lambda: f"/place {draw.choice(places)}",
        "/summary Place all": lambda: f"/summary {draw.choice(places)} all",
        "/summary all": lambda: "/summary all",
    }
    for name, text in paths.items():
        seconds = []
        for _ in range(ROUNDS // 3 if "summary" in name else ROUNDS):
            person = telegram.person()
            seconds.append(await timed(lambda person=person, text=text: person.say(text())))
            await person.settle()
        report(name, seconds)
    report(
        "inline",
        [
            await timed(lambda: telegram.person().inline(draw.choice(questions)))
            for _ in range(ROUNDS)
        ],
    )


async def replies_during(telegram, work):
    """Return how long `work` took, and the time of each answer given meanwhile."""
    began, task, seconds = time.perf_counter(), asyncio.ensure_future(work), []
    while not task.done():
        seconds.append(await timed(lambda: telegram.person().say("/ask good pizza")))
    await task
    return time.perf_counter() - began, seconds


async def digests(telegram, app):
    since, due = len(telegram.sent), {"minute": 0, "due_at": now(), "covered_until": days_ago(7)}
    with app.database.write() as session:
        session.add_all(Subscription(chat_id=-n, thread_id=0, **due) for n in range(1, DIGESTS + 1))
    await telegram.next(lambda call: call.chat < 0, since)

    async def all_sent():
        while sum(call.chat < 0 for call in telegram.sent[since:]) < DIGESTS:
            await asyncio.sleep(0.05)

    took, seconds = await replies_during(telegram, all_sent())
    report(f"digest to {DIGESTS:,} chats", [took])
    report("  /ask meanwhile", seconds)
    with app.database.write() as session:
        session.execute(update(Subscription).values(due_at=None))


async def measure(installation, app):
    def command(*arguments):
        return asyncio.to_thread(installation.call, *arguments)

    places = [place.full_name for place in app.directory.current().places.values()]
    with app.database.read() as session:
        texts = session.scalars(select(Review.text).limit(1500)).all()
    more = installation.folder / "more.csv"
    more.write_text(
        "place,text\n" + "".join(f"Imported,{re.sub(r'[^a-zA-Z. ]', ' ', t)} ok\n" for t in texts)
    )

    print(f"{'milliseconds':32}{'median':>9}{'slowest':>9}")
    async with Telegram() as telegram:
        began = time.perf_counter()
        async with installation.running(telegram) as process:
            await telegram.person().say("/ask good pizza")
            report("start to first answer", [time.perf_counter() - began])
            await chat(telegram, places, random.Random(0))
            await digests(telegram, app)
            took, seconds = await replies_during(telegram, command("import", more))
            report(f"import {len(texts):,} reviews", [took])
            report("  /ask meanwhile", seconds)
            status = Path(f"/proc/{process.pid}/status").read_text()
    for arguments in (["--help"], ["export"], ["reindex"]):
        report(arguments[0], [await timed(lambda arguments=arguments: command(*arguments))])
    print(f"peak memory of the bot: {int(re.search(r'VmHWM:.*?([0-9]+)', status)[1]) // 1024} MB")


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("backup", type=Path)
    parser.add_argument("--servers", action="store_true")
    given = parser.parse_args()
    with ExitStack() as stack:
        folder, urls = Path(stack.enter_context(tempfile.TemporaryDirectory())), {}
        if given.servers:
            urls["database_url"] = stack.enter_context(Postgres()).new_database()
            urls["solr_url"] = stack.enter_context(Solr(benchmark=True)).collection_url()
        installation = Installation(folder, **urls)
        print(installation.call("restore", given.backup.resolve()), end="")
        app = stack.enter_context(App(settings_for(folder / "data", **urls)))
        asyncio.run(measure(installation, app))


if __name__ == "__main__":
    main()
