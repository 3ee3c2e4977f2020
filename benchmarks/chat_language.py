"""Scores the live models on chat-style text that they were not trained on.

python benchmarks/chat_language.py
"""

import json
from pathlib import Path
from statistics import mean

from bot.retraining import scores
from bot.services.models import Models, model_store
from bot.settings import load_settings
from nlp.training.tagged import Tagged

DATA = Path(__file__).with_name("data")


def rows(name: str) -> list[dict]:
    return list(map(json.loads, (DATA / name).read_bytes().splitlines()))


def measure(models: Models) -> dict[str, float]:
    reviews, messages = rows("chat-reviews.jsonl"), rows("chat-intents.jsonl")
    readings = [(row, models.intent.read(row["text"])) for row in messages]
    pairs = [(Tagged.from_row(row), Tagged.by(models.tags, row["text"])) for row in reviews]
    topics = [
        true.topic == found.topic
        for wanted, given in pairs
        for true in wanted.opinions
        for found in given.opinions
        if (true.target, true.opinion) == (found.target, found.opinion)
    ]
    tags = scores.of_tags(pairs)
    return {
        "routing": mean(row["intent"] == found.intent for row, found in readings),
        "wish": mean(
            row["wish"] == max(found.wishes, key=found.wishes.get)
            for row, found in readings
            if "wish" in row
        ),
        "stars within one": mean(
            abs(row["stars"] - models.stars.rate(row["text"]).stars) <= 1 for row in reviews
        ),
        "tag recall": tags["recall"],
        "tag precision": tags["precision"],
        "topic": mean(topics),
    }


if __name__ == "__main__":
    for name, value in measure(Models(model_store(load_settings().data_dir))).items():
        print(f"{name}: {value:.3f}")
