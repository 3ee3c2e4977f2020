from collections import Counter, defaultdict
from datetime import timedelta
from statistics import mean

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.app import scratch_app
from bot.services.reviewing import Source
from bot.views import summaries
from bot.views.wording import shorten
from storage.schema import now
from tests.conftest import add_reviews, exported, settings_for

SAID = "Tasty soup.", "Bland soup, rude staff.", "Friendly staff, 2/5", "Lunch."


def rated(place, stars, days_ago, text="Lunch."):
    return [
        {"place": place, "text": text, "stars": n, "date": now() - timedelta(days_ago)}
        for n in stars
    ]


def week(app):
    return app.summarising.last_days(None, 7)


def test_a_change_needs_the_numbers(empty_app):
    add_reviews(empty_app, *rated("Few", [5, 5], 9), *rated("Few", [1, 1], 1))
    add_reviews(empty_app, *rated("Noisy", [5, 1, 5, 4, 5], 9), *rated("Noisy", [1, 5, 2, 5, 3], 1))
    add_reviews(
        empty_app,
        *rated("Slipping", [5, 4, 5, 5, 4, 5], 9),
        *rated("Slipping", [2, 1, 2, 2, 3, 1], 1),
    )
    assert [rated.place.name for rated in week(empty_app).movers] == ["Slipping"]
    assert "Slipping</b> went from ★ 4.7 to 1.8" in summaries.summary(week(empty_app), 7).text


def test_a_rise_in_complaints_and_a_new_place_are_news(empty_app):
    add_reviews(empty_app, *rated("Old", [4] * 8, 9, "Tasty soup."), *rated("New", [4], 1))
    add_reviews(empty_app, *rated("Old", [2] * 8, 1, "The tables were dirty."))
    assert week(empty_app).surges == [("cleanliness", 8, 0)]
    assert [place.name for place in week(empty_app).new] == ["New"]


def test_one_person_has_one_vote(empty_app):
    add_reviews(empty_app, *rated("Stall", [1], 1, "Bland soup."))
    place = empty_app.directory.current().find("Stall")
    for message in range(9):
        empty_app.reviewing.publish(Source(7, 7, message), "Delicious soup 5/5", place)
    summary = week(empty_app)
    assert (summary.score.mean, summary.score.reviews, summary.topics[0].sides) == (
        3,
        10,
        (1, 0, 1),
    )


def test_undated_reviews_count_only_under_all(empty_app):
    add_reviews(empty_app, {"place": "Stall", "text": "Tasty soup."})
    assert [empty_app.summarising.last_days(None, days).score.reviews for days in (30, 0)] == [0, 1]


def test_every_quote_is_verbatim_and_from_the_place_it_names(app):
    for place in (None, *app.directory.current().canteens()):
        summary = app.summarising.last_days(place, 0)
        remarks = [*summary.topics, *summary.praised, *summary.criticised]
        assert len(remarks) > 5
        for remark in remarks:
            assert remark.place.name in [
                r["place"] for r in exported(app, remark.quote.text.strip("…"))
            ]


@given(st.text(), st.integers(2, 40))
def test_shortened_text_fits_in_utf16(text, limit):
    short = shorten(text, limit)
    assert len(short.encode("utf-16-le")) <= 2 * limit
    assert text.startswith(short.removesuffix("…"))


@given(
    st.lists(
        st.tuples(st.integers(1, 3), st.sampled_from(["Alpha", "Bravo"]), st.sampled_from(SAID)),
        max_size=12,
    )
)
@settings(max_examples=15)
def test_counts_agree_with_counting_by_hand(models, posts):
    with scratch_app(settings_for("unused"), models) as app:
        stars, leans = defaultdict(list), Counter()
        for message, (person, name, text) in enumerate(posts):
            place = app.editing.add(name, None)
            review = app.reviewing.publish(Source(person, person, message), text, place).review
            app.tallies.now()  # so that the arrays are updated, and not just read once
            stars[person, name].append(review.stars)
            for tag in review.tags:
                leans[tag.topic, person, name] += {"positive": 1, "negative": -1}.get(
                    tag.sentiment, 0
                )
        summary = app.summarising.last_days(None, 0)
    assert summary.score.total == pytest.approx(sum(map(mean, stars.values())))
    for topic in summary.topics:
        signs = [(lean > 0) - (lean < 0) for key, lean in leans.items() if key[0] == topic.about]
        assert topic.sides == (signs.count(1), signs.count(0), signs.count(-1))
