"""How the shipped models must behave, whatever their scores."""

import itertools
import random
from pathlib import Path
from statistics import mean

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks import chat_language
from nlp.training.noise import with_typos

DISHES = ["laksa", "chicken rice", "pizza", "nasi lemak", "iced coffee", "pad thai"]


def tags(models, text):
    return {tag.label: tag.sentiment for tag in models.tags.tag(text)}


def test_the_first_paper_s_examples(models):
    assert tags(models, "The food from this beautiful restaurant is awful.") == {
        "beautiful-restaurant": "positive",
        "awful-food": "negative",
    }
    [tag] = models.describe("This food is not good at all.")["tags"]
    assert list(tag.values()) == ["not-good-food", (5, 9), (13, 21), "negative", "food"]


@pytest.mark.parametrize("dish", DISHES)
def test_negation_turns_a_verdict_both_ways_for_any_dish(models, dish):
    name = dish.replace(" ", "-")
    assert tags(models, f"The {dish} was tasty.") == {f"tasty-{name}": "positive"}
    assert tags(models, f"The {dish} wasn't tasty.") == {f"not-tasty-{name}": "negative"}
    assert tags(models, f"The {dish} was oily.") == {f"oily-{name}": "negative"}
    assert tags(models, f"The {dish} was not oily at all.") == {f"not-oily-{name}": "positive"}
    good, not_good, bad, not_bad = (
        models.stars.rate(f"The {dish} was {word}.").expected
        for word in ("good", "not good", "bad", "not bad")
    )
    assert min(good, not_bad) > max(bad, not_good) + 1


@pytest.mark.parametrize(
    ("text", "topic"),
    [
        ("the laksa is overpriced", "price"),
        ("tiny portion", "portion"),
        ("queue damn long", "wait"),
        ("the cashier was rude", "service"),
        ("tables are sticky", "cleanliness"),
        ("the music is too loud", "ambience"),
    ],
)
def test_each_tag_has_its_topic(models, text, topic):
    assert [(tag.topic, tag.sentiment) for tag in models.tags.tag(text)] == [(topic, "negative")]


def test_a_dish_or_place_name_does_not_move_the_stars(models):
    for verdict in ("absolutely delicious", "cold and disgusting"):
        pairs = itertools.product(DISHES, ["Blue Door", "Canteen 2", "Ah Seng's"])
        expected = [models.stars.rate(f"The {d} at {p} was {verdict}.").expected for d, p in pairs]
        assert max(expected) - min(expected) < 0.6


def test_a_typo_seldom_moves_the_stars(models):
    draw, texts = (
        random.Random(0),
        [row["text"] for row in chat_language.rows("chat-reviews.jsonl")],
    )
    moves = [
        models.stars.rate(t).expected - models.stars.rate(with_typos(t, draw, 0.15)).expected
        for t in texts
    ]
    assert mean(abs(move) < 1 for move in moves) > 0.9


def test_a_verdict_at_the_end_of_a_long_review_counts(models):
    opening = "We came on a Tuesday and sat by the window. " * 60
    assert models.stars.rate(opening + "Disgusting food, never coming back.").stars <= 2


def test_only_a_close_call_passes_over_the_likeliest_stars(models):
    ratings = [models.stars.rate(row["text"]) for row in chat_language.rows("chat-reviews.jsonl")]
    passed_over = [r for r in ratings if r.confidence < max(r.probabilities)]
    assert 0 < len(passed_over) < len(ratings) / 5
    assert all(1 < r.stars < 5 and r.confidence > 0.15 for r in passed_over)


def test_chat_language(models):
    scores = chat_language.measure(models)
    floors = {"routing": 0.9, "wish": 0.85, "stars within one": 0.9, "tag recall": 0.8}
    assert {name: scores[name] for name in floors if scores[name] < floors[name]} == {}


@settings(max_examples=60)
@given(st.text(max_size=300))
def test_any_text_gets_a_sound_analysis(models, text):
    found = models.describe(text)
    assert sum(found["probabilities"]) == pytest.approx(1, abs=1e-3)
    for tag in found["tags"]:
        assert all(0 <= a < b <= len(text) for a, b in (tag["target_span"], tag["opinion_span"]))


def test_the_weights_stay_under_80_mb():
    files = [file for file in Path(__file__).parents[2].glob("*/weights/**/*") if file.is_file()]
    assert 10**7 < sum(file.stat().st_size for file in files) < 80 * 10**6
