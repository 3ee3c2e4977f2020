"""Two workers, PostgreSQL and a two-node SolrCloud take messages while a worker and a node die.

python benchmarks/scale_out.py [--messages 5000]
"""

import argparse
import asyncio
import csv
import itertools
import json
import shutil
import sys
import tempfile
from collections import Counter
from contextlib import AsyncExitStack, suppress
from pathlib import Path

import aiohttp
import requests
from sqlalchemy import select
from tqdm import tqdm

from bot import sample
from bot.app import App
from retrieval.vectors.codes import encode
from storage import search_records
from storage.inbox import Inbox
from storage.schema import Review
from tests.conftest import settings_for
from tests.processes import Installation, eventually
from tests.services import HOST, Postgres, free_port, two_solr_nodes
from tests.telegram_double import Telegram

QUERIES = Path(__file__).with_name("data") / "sample-queries.jsonl"
COLLECTION = "reviews"
AT_ONCE = 40  # people waiting for a reply; Telegram opens as many connections to a webhook
QUESTION_EVERY = 5
PATIENCE_SECONDS = 180


def texts():
    with (sample.FOLDER / "reviews.csv").open(encoding="utf-8") as file:
        reviews = itertools.cycle(list(csv.DictReader(file)))
    questions = itertools.cycle(map(json.loads, QUERIES.read_bytes().splitlines()))
    for number in itertools.count(1):
        if number % QUESTION_EVERY:
            yield "/review {place} {canteen}: {text}".format_map(next(reviews))
        else:
            yield f"/ask {next(questions)['query']}"


class Campus:
    """People who each send one message, and Telegram's side of the webhook."""

    def __init__(self, telegram, session, ports):
        self._telegram, self._session, self._ports = telegram, session, ports
        self._read, self.replies, self.texts = 0, {}, {}

    async def send(self, text):
        person = self._telegram.person()
        self.texts[person.id] = text
        update = {"update_id": next(self._telegram.numbers), "message": person.message(text)}
        with suppress(TimeoutError):
            async with asyncio.timeout(PATIENCE_SECONDS):
                await self._deliver(update, len(self.texts))
                while person.id not in self.replies:
                    await asyncio.sleep(0.05)
                    self._read_replies()

    async def _deliver(self, update, turn):
        """Again and again until some worker answers 200, as Telegram and a balancer would."""
        headers = {"X-Telegram-Bot-Api-Secret-Token": self._telegram.webhook["secret_token"]}
        for attempt in itertools.count(turn):
            url = f"http://{HOST}:{self._ports[attempt % len(self._ports)]}/hook"
            with suppress(aiohttp.ClientError):
                async with self._session.post(url, json=update, headers=headers) as response:
                    if response.ok:
                        return
            await asyncio.sleep(0.05)

    def _read_replies(self):
        unread, self._read = self._telegram.sent[self._read :], len(self._telegram.sent)
        self.replies |= {call.chat: call.text for call in unread if call.message}


def agrees(app, node):
    """Read the node's own replicas, and compare each document with what SQL says it should be."""

    def documents(collection, *fields):
        params = {"q": "*:*", "fl": ",".join(["revision", *fields]), "rows": 10**7}
        url = f"{node.url}/{collection}/select?distrib=false"
        answer = requests.get(url, params, timeout=60)
        found = answer.json()["response"]["docs"] if answer.ok else []
        held = Counter(tuple(map(doc.get, fields)) for doc in found if "revision" not in doc)
        return [doc["revision"] for doc in found if "revision" in doc], held

    with app.database.read() as session:
        entries = list(search_records.entries(session, None))
    bookmark, (codes, reviews, _) = [app.database.position().revision], encode(entries)
    ids = Counter((str(entry.id),) for entry in entries)
    sentences = Counter(zip(reviews.tolist(), (c.tobytes().hex() for c in codes), strict=True))
    return (
        all(entry.sentences for entry in entries)
        and documents(COLLECTION, "id") == (bookmark, ids)
        and documents(f"{COLLECTION}_vectors", "review", "code") == (bookmark, sentences)
    )


async def run(messages, folder, app, cloud):
    """Return the campus, and whether the surviving node came to agree with SQL."""
    installation = Installation(
        folder,
        database_url=app.settings.database_url,
        solr_url=cloud.urls(COLLECTION),
        vectors="solr",
        webhook_url="https://bot.example.test/hook",
    )
    ports = [free_port(), free_port()]
    async with AsyncExitStack() as stack:
        telegram = await stack.enter_async_context(Telegram())
        session = await stack.enter_async_context(aiohttp.ClientSession())
        workers = [
            await stack.enter_async_context(
                installation.running(telegram, webhook_port=port, data_dir=folder / str(port))
            )
            for port in ports
        ]
        await eventually(lambda: agrees(app, cloud.nodes[0]), PATIENCE_SECONDS)
        doomed = cloud.leader(f"{COLLECTION}_vectors")
        [survivor] = [node for node in cloud.nodes if node is not doomed]
        kills = {messages // 3: doomed.kill, 2 * messages // 3: workers[0].kill}
        campus = Campus(telegram, session, ports)
        queue = enumerate(tqdm(itertools.islice(texts(), messages), total=messages, disable=None))

        async def sender():
            for number, text in queue:
                if number in kills:
                    kills[number]()
                await campus.send(text)

        await asyncio.gather(*(sender() for _ in range(AT_ONCE)))
        inbox = Inbox(app.database, shared=True)
        try:  # what the dead worker left half done is done again, and must not be stored again
            await eventually(lambda: not inbox.size() and agrees(app, survivor), PATIENCE_SECONDS)
        except TimeoutError:
            return campus, False
        return campus, True


def report(app, campus, agreed):
    """Print the outcome, and return whether nothing was lost."""
    authors = {person for person, text in campus.texts.items() if text.startswith("/review")}
    with app.database.read() as session:
        copies = Counter(session.scalars(select(Review.author_id)))
    stored, twice = (sum(copies[author] > least for author in authors) for least in (0, 1))
    replies = [campus.replies.get(person) for person in campus.texts]
    unanswered = sum(reply is None or "went wrong" in reply for reply in replies)
    refused = sum("unavailable for a moment" in (reply or "") for reply in replies)
    print(f"sent: {len(replies):,} ({len(authors):,} reviews, the rest questions)")
    print(f"stored: {stored:,}\nstored twice: {twice:,}\nunanswered: {unanswered:,}")
    print(f"told that search is unavailable: {refused:,}")
    print(f"the surviving Solr node agrees with SQL: {'yes' if agreed else 'no'}")
    return stored == len(authors) and not twice and not unanswered and agreed


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--messages", type=int, default=5000)
    messages = parser.parse_args().messages
    if messages < 3:
        parser.error("--messages must be 3 or more, so that both kills fall among them")
    folder = Path(tempfile.mkdtemp(prefix="foodhunter-"))
    print(f"The workers log to {folder / 'bot.log'}, which is kept on failure.", file=sys.stderr)
    with (
        Postgres() as postgres,
        two_solr_nodes(benchmark=True) as cloud,
        App(settings_for(folder, database_url=postgres.new_database())) as app,
    ):
        sample.fill(app)  # SQL only: the workers create and fill the collections
        if not report(app, *asyncio.run(run(messages, folder, app, cloud))):
            sys.exit(1)
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
