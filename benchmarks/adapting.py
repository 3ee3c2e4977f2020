"""Adapts the shipped star model to 1,000 reviews, and takes it live and back under a running bot.

python -m benchmarks.adapting TRAIN_FILE TEST_FILE

Both files are sampled evenly by stars, which stands for a campus far harder to please than the
public data, where most reviews have five.
"""

import asyncio
import json
import random
import sys
import tempfile
from pathlib import Path

from sqlalchemy import select

from bot import sample
from bot.app import App
from bot.retraining import examples
from storage.schema import Review
from tests.conftest import exported, settings_for
from tests.processes import Installation, eventually
from tests.telegram_double import Telegram


def evenly(source, most, file):
    rows = examples.from_files("stars", [Path(source)])
    by_stars = [[row for row in rows if row.label == stars] for stars in range(1, 6)]
    size, draw = min(most // 5, *map(len, by_stars)), random.Random(0)
    drawn = (row for each in by_stars for row in draw.sample(each, size))
    file.write_text("".join(json.dumps({"text": t, "stars": s}) + "\n" for t, s in drawn))
    print(f"{file.name}: {5 * size} reviews")
    return file


async def promote_and_roll_back(campus, app, version):
    def stars(column):
        return [review[column] for review in exported(app)]

    async def take(*step):
        print(await asyncio.to_thread(campus.call, "models", *step), end="")
        app.models.follow_promotions()
        await eventually(lambda: made_by(app) == {app.models.stars.version})
        changed = sum(a != b for a, b in zip(predicted, stars("predicted_stars"), strict=True))
        print(f"  {changed} of {len(predicted)} stored predictions differ from the first ones;")
        print(f"  authors' stars are as they were: {stars('author_stars') == given}")

    predicted, given = stars("predicted_stars"), stars("author_stars")
    async with Telegram() as telegram, campus.running(telegram):
        await take("promote", "stars", version)
        await take("rollback", "stars")


def made_by(app):
    with app.database.read() as session:
        return {models.split()[0] for models in session.scalars(select(Review.models))}


def main():
    with tempfile.TemporaryDirectory() as name, App(settings_for(Path(name) / "data")) as app:
        campus = Installation(Path(name))
        sample.fill(app)
        train = evenly(sys.argv[1], 1000, campus.folder / "train.jsonl")
        test = evenly(sys.argv[2], 5000, campus.folder / "test.jsonl")
        version = campus.call("train", "stars", train).split()[1].rstrip(",")
        print(campus.call("evaluate", "stars", test))
        asyncio.run(promote_and_roll_back(campus, app, version))


if __name__ == "__main__":
    main()
