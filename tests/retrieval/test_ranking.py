import pytest
import torch

from bot.app import App
from retrieval.metrics import measure
from retrieval.training.ranknet import pairwise_loss
from tests.conftest import add_reviews, settings_for

QUESTIONS = ["good chicken rice", "soggy noodles", "cheap lunch", "is Mala Midterm clean?", "kopi"]


def test_average_precision_by_hand():
    assert measure("xayb", set("abc")) == pytest.approx(
        {"map@1": 0, "map@3": 1 / 6, "map@5": 1 / 3, "map": 1 / 3, "mrr": 1 / 2}
    )


def test_the_loss_is_ranknet_s():
    loss = pairwise_loss(torch.tensor([2.0, 0.5, 9.0]), torch.tensor([1.0, 0.0, 1.0]))
    assert loss == pytest.approx(-torch.tensor([1.5, 8.5]).sigmoid().log().mean())


def test_negated_praise_does_not_answer_a_wish_for_the_good(empty_app):
    texts = "This is not good chicken rice.", "Silky, fragrant chicken rice.", "Good coffee."
    add_reviews(empty_app, *({"place": f"Stall {n}", "text": text} for n, text in enumerate(texts)))
    first = [
        empty_app.searcher.results(q, None, 1)["reviews"][0]["text"]
        for q in ("good chicken rice", "lousy chicken rice")
    ]
    assert first == [texts[1], texts[0]]


def test_a_lone_complaint_is_found_among_hundreds_of_raves(empty_app):
    raves = [
        {"place": "Loved", "text": f"{word} pizza{'!' * n}"}
        for word in ("Great", "Best", "Good")
        for n in range(80)
    ]
    add_reviews(
        empty_app, *raves, {"place": "Other", "text": "I went on Monday and the pizza was soggy."}
    )
    assert [
        s.place.name for s in empty_app.answering.answer("who has the worst pizza?").suggestions
    ] == ["Other"]


def test_categories_are_derived_from_what_reviews_praise(empty_app):
    add_reviews(
        empty_app,
        {"place": "Hatch", "text": "Great food. The waffles are lovely. The tea was awful."},
    )
    empty_app.indexer.current()
    assert empty_app.profiles.catalogue.listings[0].categories == ("waffle",)


def test_a_declared_category_answers_without_a_review(app):
    add_reviews(app, {"place": "Taqueria", "text": "Went on Monday.", "categories": "mexican"})
    assert app.answering.answer("any mexican food?").suggestions[0].place.name == "Taqueria"


@pytest.mark.parametrize("server", ["solr", "solr_cloud"])
def test_solr_ranks_as_the_embedded_index_does(request, app, models, server):
    url = request.getfixturevalue(server).collection_url()
    with App(settings_for(app.settings.data_dir, solr_url=url), models) as on_solr:
        for question in QUESTIONS:
            ours, theirs = (
                each.searcher.results(question, None, 3)["reviews"] for each in (app, on_solr)
            )
            assert [review["id"] for review in ours] == [review["id"] for review in theirs]
        assert on_solr.indexer.keywords.search("laksa", 1)
