import pytest

from bot.app import App
from bot.errors import Refusal
from bot.services.models import Models, model_store
from nlp import rule_tagger
from tests.conftest import exported, running_bot, settings_for


@pytest.fixture
def parser(spacy_pipeline, monkeypatch):
    monkeypatch.setattr(rule_tagger, "PIPELINE", spacy_pipeline("en_core_web_sm"))


@pytest.mark.usefixtures("parser")
def test_the_rule_pairs_adjectives_with_their_nouns(models):
    tagger = rule_tagger.RuleTagger(models.stars.rate)
    expected = {
        "The food from this beautiful restaurant is awful.": [
            ("awful-food", "negative", "food"),
            ("beautiful-restaurant", "positive", "food"),
        ],
        "This food is not good at all.": [("not-good-food", "negative", "food")],
        "The chicken rice was delicious, but the staff weren't friendly.": [
            ("delicious-chicken-rice", "positive", "food"),
            ("not-friendly-staff", "negative", "service"),
        ],
        "We ate at noon.": [],
        "": [],
    }
    found = {text: [(t.label, t.sentiment, t.topic) for t in tagger.tag(text)] for text in expected}
    assert found == expected


@pytest.mark.usefixtures("parser")
async def test_an_operator_can_select_it(tmp_path, telegram):
    with App(settings_for(tmp_path, tagger="rules")) as app:
        app.editing.add("Taco Van", None)
        async with running_bot(app, telegram):
            card = await telegram.person().say("/review Taco Van: I had a purple taco on Monday.")
        assert "purple-taco" in card.text  # which is no opinion, so the model would leave it out
        assert len(exported(app)) == 1


def test_a_missing_pipeline_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(rule_tagger, "PIPELINE", "en_none")
    with pytest.raises(Refusal, match="spacy download en_core_web_sm"):
        Models(model_store(tmp_path), "rules").load_all()
