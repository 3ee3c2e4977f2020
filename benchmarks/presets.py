"""Trains and scores the star models of the papers under one budget, for docs/presets.md.

    python benchmarks/presets.py DATA WORK           # start one for each core
    python benchmarks/presets.py DATA WORK --table   # then this, with nothing else running

DATA holds yelp-train-0.jsonl.gz, yelp-dev.jsonl and yelp-test.jsonl. A stopped run carries on.
"""

import argparse
import gzip
import json
import time
from itertools import islice
from pathlib import Path
from statistics import median
from timeit import timeit

import torch
from filelock import FileLock, Timeout
from transformers import pipeline

from bot.app import App
from bot.retraining import cards, examples, plots, report, scores, text_models
from bot.retraining.orders import Order
from bot.retraining.stress import stress_sets
from bot.settings import Settings
from nlp.training import loop
from nlp.training.stars.presets import MINILM, PRESETS

MINUTES, TRAIN_ROWS, DEV_ROWS = 5, 50_000, 400
NLPTOWN = "nlptown/bert-base-multilingual-uncased-sentiment"


def runs(spacy_vectors):
    """Return each row's name and its order's fields."""
    word2vec = {"vectors": "word2vec"}
    named = {name: {"preset": name} for name in PRESETS if not name.startswith("xlnet")}
    named["glove-bilstm"]["parts"] = {"vectors": f"spacy:{spacy_vectors}"}
    return named | {
        "minilm": {"base": MINILM},
        "bilstm-sum, word2vec": {"preset": "bilstm-sum", "parts": word2vec},
        "bilstm-sum, refined word2vec": {
            "preset": "bilstm-sum",
            "parts": word2vec | {"refined": True},
        },
        "tfidf, raw": {"preset": "tfidf", "parts": {"cleaner": "none"}},
        "tfidf, 128 tokens": {"preset": "tfidf", "length": 128},
    }


def first_rows(file, rows, work):
    with (gzip.open if file.suffix == ".gz" else open)(file, "rb") as lines:
        target = work / file.name.removesuffix(".gz")
        if not target.exists():
            target.write_bytes(b"".join(islice(lines, rows)))
    return [target]


def scored(app, version, test):
    models = text_models.candidate(app, "stars", version)
    result = scores.of_stars(text_models.predict(models, "stars", test))
    return {
        "version": version,
        "scores": result | report.under_stress(models, stress_sets(test, 0)),
    }


def train_the_rest(app, data, work, test, spacy_vectors):
    torch.set_num_threads(1)
    loop.clock = time.process_time  # so that other work takes nothing from a model's budget
    train = first_rows(data / "yelp-train-0.jsonl.gz", TRAIN_ROWS, work)
    dev = first_rows(data / "yelp-dev.jsonl", DEV_ROWS, work)
    for name, fields in runs(spacy_vectors).items():
        try:
            with FileLock(work / f"{name}.lock", blocking=False):
                if not (result := work / f"{name}.json").exists():
                    print(name, flush=True)
                    order = Order(
                        "stars", name, train, dev, overrides={"minutes": MINUTES}, **fields
                    )
                    version = text_models.train(app, order).version
                    result.write_text(json.dumps(scored(app, version, test)))
        except Timeout:
            continue  # another process has it


def nlptown(test):
    """As people run it: float32, through a transformers pipeline."""
    torch.set_num_threads(1)
    rate = pipeline("text-classification", NLPTOWN, truncation=True)
    seconds = [timeit(lambda row=row: rate(row.text), number=1) for row in test[: report.TIMED]]
    size = sum(weight.nbytes for weight in rate.model.parameters())
    return {"latency_ms": 1000 * median(seconds), "size_mb": size / 1e6}


def print_table(app, work, test, names):
    store, rows, curves = app.models.store, {}, {}
    results = {name: json.loads((work / f"{name}.json").read_text()) for name in names}
    for name, result in (results | {"shipped": scored(app, "shipped", test)}).items():
        version = result["version"]
        models = text_models.candidate(app, "stars", version)
        models.stars.rate("Warm up.")
        curves[name] = store.card("stars", version)["curve"]
        rows[name] = result["scores"] | report.costs(models, store.folder("stars", version), test)
    del curves["shipped"]  # it was validated on other reviews
    plots.accuracy_against_latency(rows, work / "latency.png")
    plots.validation_curves(curves, work / "curves.png")
    print(cards.table(rows), "nlptown", nlptown(test))
    for name, curve in curves.items():
        print(f"{name} read {curve[-1]['rows']:,} reviews")


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--table", action="store_true")
    parser.add_argument("--spacy", default="en_core_web_md", help="a pipeline's name or folder")
    given = parser.parse_args()
    test = examples.from_files("stars", [given.data / "yelp-test.jsonl"])
    with App(Settings(_env_file=None, data_dir=given.work)) as app:
        if given.table:
            print_table(app, given.work, test, runs(given.spacy))
        else:
            train_the_rest(app, given.data, given.work, test, given.spacy)


if __name__ == "__main__":
    main()
