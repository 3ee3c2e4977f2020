"""Scores the live tagger, the dependency rule and nearest-adjective pairing on tag files.

python benchmarks/taggers.py FILE...
"""

import sys
from pathlib import Path

from bot.retraining import cards, examples, scores
from bot.services.models import Models, model_store
from bot.settings import load_settings
from nlp.rule_tagger import NOUNS, RuleTagger
from nlp.training.tagged import Tagged


def by_nearness(doc):
    for sentence in doc.sents:
        nouns = [word for word in sentence if word.pos_ in NOUNS and word.dep_ != "compound"]
        for adjective in (word for word in sentence if word.pos_ == "ADJ" and nouns):
            yield min(nouns, key=lambda noun: (abs(noun.i - adjective.i), -noun.i)), adjective


def main():
    models = Models(model_store(load_settings().data_dir))
    taggers = {
        "model": models.tags,
        "dependency rule": RuleTagger(models.stars.rate),
        "nearest adjective": RuleTagger(models.stars.rate, by_nearness),
    }
    for file in map(Path, sys.argv[1:]):
        rows = examples.from_files("tags", [file])
        results = {
            name: scores.of_tags([(row.label, Tagged.by(tagger, row.text)) for row in rows])
            for name, tagger in taggers.items()
        }
        print(f"{file.name}\n{cards.table(results)}")


if __name__ == "__main__":
    main()
