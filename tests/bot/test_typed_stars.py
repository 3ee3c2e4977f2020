import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.services.typed_stars import typed_stars

RATINGS = {
    "nice laksa 4/5": 4,
    "3 / 5, a bit dry": 3,
    "4/5 would eat again": 4,
    "solid 8/10": 4,
    "10/10!!": 5,
    "0/5 never again": 1,
    "4.5/5": 5,
    "2 out of 5.": 2,
    "4 stars": 4,
    "Five Stars from me": 5,
    "a 2-star meal": 2,
    "⭐⭐⭐⭐": 4,
    "⭐️⭐️⭐️ okay": 3,
    "★★☆☆☆": 2,
    "4⭐": 4,
    "3*": 3,
    "food 5/5, service 2/5, overall 4/5": 4,
    "went on 3/5 and it was 4/5": 4,
    "not bad, 3/5": 3,
}
NOT_RATINGS = [
    "only a 1/2 portion",
    "ate there on 4/5",
    "4/5/2026 lunch was good",
    "visited 3/10, nice",
    "03/10 lunch",
    "1/5 of the plate was bones",
    "2/5 dumplings were cold",
    "open 24/7",
    "$4/5 pieces",
    "like a 5 star hotel",
    "not worth 5 stars",
    "would be 5 stars if it were hot",
    "minus one star for the queue",
    "2 star fruit juices",
    "food 5/5, service 2/5",
    "7/5",
    "amazing ⭐",
]


@pytest.mark.parametrize(
    ("text", "stars"), [*RATINGS.items(), *((text, None) for text in NOT_RATINGS)]
)
def test_what_is_a_rating(text, stars):
    assert typed_stars(text, predicted=4) == stars


def test_a_lone_star_is_a_rating_when_the_words_agree():
    assert typed_stars("inedible ⭐", predicted=1) == 1


@given(st.text("0123456789/.,* ⭐☆stars out of"))
def test_a_rating_is_always_from_one_to_five(text):
    assert typed_stars(text, 3) in (None, 1, 2, 3, 4, 5)
