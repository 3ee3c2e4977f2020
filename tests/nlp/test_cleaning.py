import pytest
from hypothesis import given
from hypothesis import strategies as st

from nlp.cleaning import clean, stemmed
from nlp.stars import Intake
from nlp.training.stars import vocabulary
from nlp.training.stars.presets import PRESETS

UNTIDY = "We loved it on 3/10!! I'm told they'll deliver: https://a.test/menu Don't xyzzy"


@pytest.mark.parametrize(
    ("typed", "cleaned"),
    [
        ("Soup was cold (but [very] cheap, mind)", "Soup was cold but very cheap , mind"),
        ("Menu at www.example.test/a?b=1 today", "Menu at today"),
        ("So crisp!!!!!!", "So crisp ! ! !"),
        ("I couldn’t finish and WON'T return", "I could not finish and Will not return"),
        ("It's the chef's best; can't fault it", "It is the chefs best ; can not fault it"),
        ("Paid $4.50 on 2-7", "Paid $ four . five zero on two seven"),
        (
            UNTIDY,
            "We loved it on three one zero ! ! I am told they will deliver : Do not xyzzy",
        ),
    ],
)
def test_the_five_rules(typed, cleaned):
    assert clean(typed) == cleaned


@given(st.text())
def test_cleaned_text_is_words_and_accepted_symbols(text):
    assert all(part in ".,!?:;$" or part.isalnum() for part in clean(text).split())
    assert not any(character.isdecimal() for character in clean(text))


@pytest.mark.parametrize(
    ("preset", "ending"),
    [("bilstm-sum", ["do", "not", "<UNK>"]), ("transformer-360-wce-bpe", list("xyzzy"))],
)
def test_an_unseen_word_is_unknown_to_stems_and_spelt_by_byte_pairs(preset, ending):
    design = PRESETS[preset].design
    tokenizer = vocabulary.learn(design, [design.prepare(UNTIDY.removesuffix("xyzzy"))])
    assert tokenizer.encode(design.prepare(UNTIDY)).tokens[-len(ending) :] == ending


def test_forms_of_a_word_share_a_stem():
    assert stemmed("Really loved this , loving dumplings") == "realli love this , love dumpl"


@given(st.integers(0, 40), st.integers(1, 15), st.integers(0, 15))
def test_a_window_is_the_two_ends_with_nothing_twice(length, head, tail):
    window = Intake(head=head, tail=tail).window(list(range(length)))
    assert window == [at for at in range(length) if at < head or at >= length - tail]
