import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nlp.labels import label, subject
from nlp.text import LONGEST_SENTENCE, sentences
from nlp.training.messages import chat_reviews
from nlp.training.tagged import Tagged, as_typed


@pytest.mark.parametrize(
    "parts",
    [
        ["Paid $4.50 for it.", "Worth it!!", "Mr. Tan was kind"],
        ["so good...", "will be back"],
        ['He said "enjoy."', "I did."],
    ],
)
def test_sentences(parts):
    for gap in (" ", "\n", "  \n\n"):
        text = gap.join(parts)
        assert [text[start:end] for start, end in sentences(text)] == parts


@given(st.text(st.sampled_from('ab A.!?"\n\t\r\x85😋。'), max_size=60), st.integers(1, 40))
def test_sentences_hold_every_character_once_and_none_is_too_long(piece, times):
    text = piece * times
    found = [text[start:end] for start, end in sentences(text)]
    assert "".join("".join(found).split()) == "".join(text.split())
    assert all(0 < len(sentence) <= LONGEST_SENTENCE for sentence in found)


@pytest.mark.parametrize(
    ("text", "target", "opinion", "expected"),
    [
        ("Tender Chicken Rice", "Chicken Rice", "Tender", "tender-chicken-rice"),
        ("fish wasn't very fresh", "fish", "wasn't very fresh", "not-fresh-fish"),
        ("fish isnt that fresh", "fish", "fresh", "not-fresh-fish"),
        ("tea is too sweet", "tea", "sweet", "too-sweet-tea"),
        ("tea is not too sweet", "tea", "sweet", "not-sweet-tea"),
        ("not cheap but good tea", "tea", "good", "good-tea"),
    ],
)
def test_labels(text, target, opinion, expected):
    spans = [(text.index(words), text.index(words) + len(words)) for words in (target, opinion)]
    assert label(text, *spans) == expected


@pytest.mark.parametrize(
    "variants",
    [
        ("queue", "Queues", "line", "lines"),
        ("curry", "curries"),
        ("cookie", "cookies"),
        ("sandwich", "sandwiches"),
    ],
)
def test_variants_are_counted_together(variants):
    assert {subject(variant) for variant in variants} == {variants[0]}


def test_restyling_keeps_each_span_on_its_words():
    draw = random.Random(0)
    for row in map(Tagged.from_row, chat_reviews()):
        typed = as_typed(row, draw)
        for before, after in zip(row.opinions, typed.opinions, strict=True):
            for was, now in ((before.target, after.target), (before.opinion, after.opinion)):
                assert row.text[was[0]] == typed.text[now[0]]
                assert abs((was[1] - was[0]) - (now[1] - now[0])) <= 3
