"""Every preset goes from reviews to a served model, at a tiny size."""

import json
import random
from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers, processors, trainers

from bot.app import App
from bot.errors import Refusal
from bot.retraining import examples, promotion, report, text_models
from bot.retraining.orders import Order
from bot.retraining.stress import stress_sets
from nlp.stars import StarModel
from nlp.training.backbone import token_batch
from nlp.training.recipe import Recipe
from nlp.training.stars.assembly import assemble
from nlp.training.stars.design import Design
from nlp.training.stars.presets import PRESETS
from tests.conftest import settings_for

VERDICTS = {1: "vile", 2: "stale", 3: "passable", 4: "tasty", 5: "heavenly"}
DISHES = ["soup", "rice", "pie", "tea", "curry"]
SMALL = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "vocab_size": 200}
FAMILIES = {
    "bert": ("<cls> $A <sep>", transformers.BertConfig(**SMALL, intermediate_size=32)),
    "roberta": (
        "<cls> $A <sep>",
        transformers.RobertaConfig(**SMALL, intermediate_size=32, max_position_embeddings=514),
    ),
    "distilbert": ("<cls> $A <sep>", transformers.DistilBertConfig(**SMALL, hidden_dim=32)),
    "xlnet": (
        "$A <sep> <cls>",
        transformers.XLNetConfig(vocab_size=200, d_model=32, n_layer=1, n_head=2, d_inner=32),
    ),
}


def review(stars, draw):
    return f"the {draw.choice(DISHES)} was {'so ' * draw.randrange(4)}{VERDICTS[stars]}"


@pytest.fixture(scope="module")
def reviews(tmp_path_factory):
    draw, file = random.Random(0), tmp_path_factory.mktemp("stars") / "reviews.jsonl"
    rows = ({"text": f"day {n}: {review(1 + n % 5, draw)}", "stars": 1 + n % 5} for n in range(300))
    file.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return file


@pytest.fixture(scope="module")
def bases(tmp_path_factory, reviews):
    """A folder for each family of encoders, in the form that the hub's have."""
    folders = {}
    for family, (template, config) in FAMILIES.items():
        tokenizer, special = Tokenizer(models.BPE()), ["<s>", "<pad>", "<cls>", "<sep>"]
        tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
        trainer = trainers.BpeTrainer(vocab_size=200, special_tokens=special, show_progress=False)
        tokenizer.train([str(reviews)], trainer)
        tokenizer.post_processor = processors.TemplateProcessing(
            template, special_tokens=[("<cls>", 2), ("<sep>", 3)]
        )
        folders[family] = folder = tmp_path_factory.mktemp(family)
        transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained(folder)
        transformers.set_seed(0)
        transformers.AutoModel.from_config(config).save_pretrained(folder)
    return folders


@pytest.fixture(scope="module")
def glove(tmp_path_factory):
    file, draw = tmp_path_factory.mktemp("glove") / "glove.50d.txt", np.random.default_rng(0)
    words = [*VERDICTS.values(), *DISHES, "the", "was"]
    file.write_text("".join(f"{w} {' '.join(map(str, draw.normal(size=50)))}\n" for w in words))
    return file


@pytest.fixture
def tiny(reviews, bases, glove):
    def order(name, **more):
        design, recipe = PRESETS[name]
        family = next((f for f in ("xlnet", "roberta", "bert") if f in recipe.base), None)
        parts = {"width": 16} if design.width else {}
        if design.encoder == "lstm":
            parts["vectors"] = f"encoder:{bases['bert']}" if design.vectors else str(glove)
        base = family and str(bases[family])
        given = {"base": base, "overrides": {"steps": 4}, "preset": name, "parts": parts} | more
        return Order("stars", "", [reviews], **given)

    return order


@pytest.fixture
def empty_app(tmp_path):
    """With models of its own, which a test may promote."""
    with App(settings_for(tmp_path)) as app:
        yield app


def assert_serves_what_was_trained(folder):
    """The graph was traced on one short text; torch gets a padded batch of others."""
    design, served = Design.load(folder), StarModel(folder)
    network = assemble(design, Recipe(str(folder)), [], {}).eval()
    texts = ["vile", "(((", "the tea was so tasty, wasn't it?", "the pie was stale. " * 300]
    ids = [design.window(design.ids(network.tokenizer, text)) for text in texts]
    with torch.no_grad():
        logits = (network if design.encoder else network.ngrams).logits(**token_batch(ids))
        expected = network.joined(logits[..., None]).softmax(-1)
    found = [served.rate(text).probabilities for text in texts]
    assert np.array(found) == pytest.approx(expected.numpy(), abs=0.02)


@pytest.mark.filterwarnings("error:.*start afresh")
@pytest.mark.parametrize("name", PRESETS)
def test_a_preset_trains_exports_and_serves(name, empty_app, tiny):
    card, store = text_models.train(empty_app, tiny(name)), empty_app.models.store
    promotion.promote(store, "stars", card.version, force=True)
    assert empty_app.models.stars.version == card.version
    assert_serves_what_was_trained(store.folder("stars"))
    assert card.curve[-1]["rows"] > 0


def test_there_are_seventeen():
    assert len(PRESETS) == 17


@pytest.mark.parametrize(
    ("name", "rate"),
    [
        ("glove-bilstm", 0.01),
        ("bilstm-sum", 0.02),
        ("transformer-256", 0.5),
        ("xlnet-v2", 0.01),
    ],
)
def test_each_kind_of_encoder_learns(name, rate, empty_app, tiny):
    order = tiny(name, overrides={"rate": rate, "epochs": 10, "batch_rows": 16, "dropout": 0})
    assert text_models.train(empty_app, order).scores["accuracy"] > 0.9


def test_the_floor_learns_from_a_few_hundred_reviews_by_default(empty_app, reviews):
    card = text_models.train(empty_app, Order("stars", "", [reviews], preset="tfidf"))
    assert card.scores["accuracy"] > 0.9
    assert card.scores["calibration_error"] < 0.2


def test_a_base_can_be_any_encoder(empty_app, reviews, bases):
    order = Order("stars", "", [reviews], base=str(bases["distilbert"]), overrides={"steps": 2})
    card = text_models.train(empty_app, order)
    assert_serves_what_was_trained(empty_app.models.store.folder("stars", card.version))
    assert str(bases["distilbert"].parent) not in json.dumps(card.recipe)


def test_training_stops_when_validation_stops_improving(empty_app, tiny, tmp_path):
    """The dev file disagrees with the training file, so the first check is the best."""
    draw, dev = random.Random(1), tmp_path / "dev.jsonl"
    rows = ({"text": review(1 + n % 5, draw), "stars": 1 + (n + 1) % 5} for n in range(50))
    dev.write_text("".join(json.dumps(row) + "\n" for row in rows))
    order = tiny("bilstm-sum", dev=[dev], overrides={"rate": 0.02, "batch_rows": 16})
    card = text_models.train(empty_app, order)
    assert [point["epoch"] for point in card.curve] == [1, 2, 3]
    assert card.scores["accuracy"] == pytest.approx(card.curve[0]["accuracy"], abs=0.05)


def test_ngrams_read_past_the_window_and_calibration_learns_to_trust_them(
    empty_app, bases, tmp_path
):
    draw, files = random.Random(0), [tmp_path / "train.jsonl", tmp_path / "dev.jsonl"]
    for file in files:
        texts = (f"{'the soup ' * 6}{review(1 + n % 5, draw)}{' the pie' * 6}" for n in range(1000))
        file.write_text(
            "".join(json.dumps({"text": t, "stars": 1 + n % 5}) + "\n" for n, t in enumerate(texts))
        )
    order = Order("stars", "", files[:1], files[1:], str(bases["bert"]), {"steps": 1}, length=8)
    scores = text_models.train(empty_app, replace(order, parts={"ngrams": True})).scores
    assert scores["accuracy"] > 0.9
    assert scores["calibration_error"] < 0.15  # 0.8 without


def test_a_few_reviews_teach_how_hard_a_campus_is_to_please(empty_app, bases, tmp_path):
    rows = ({"text": f"the soup, day {n}", "stars": 2 if n % 4 else 4} for n in range(300))
    (file := tmp_path / "few.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    order = Order("stars", "", [file], base=str(bases["bert"]), overrides={"steps": 1})
    model = StarModel(
        empty_app.models.store.folder("stars", text_models.train(empty_app, order).version)
    )
    assert model.rate("the soup").probabilities == pytest.approx([0, 0.75, 0, 0.25, 0], abs=0.06)


def test_stress_sets_are_seeded_and_keep_their_labels(reviews):
    rows = examples.from_files("stars", [reviews])
    sets = stress_sets(rows, 0)
    assert sets == stress_sets(rows, 0) != stress_sets(rows, 1)
    assert {row.label for row in sets["one_class"]} == {2}
    assert len(set(sets["typos"]) - set(rows)) > 50
    assert all(
        len(text) >= 3000 and VERDICTS[1 + stars % 5] not in text
        for text, stars in sets["very_long"]
    )
    assert all(text.index(VERDICTS[stars]) > 1000 for text, stars in sets["verdict_last"])


@pytest.mark.parametrize(
    ("schedule", "paces"),
    [("linear", [0, 0.533, 0]), ("step", [1, 0.85, 0.7225]), ("warmup", [0.35, 1, 0.707])],
)
def test_schedules(schedule, paces):
    found = [Recipe(schedule=schedule).pace(30_000 * n, n, n / 2) for n in range(3)]
    assert found == pytest.approx(paces, abs=0.001)


def test_other_contents_make_another_version_and_a_finished_one_is_kept(
    empty_app, tiny, glove, tmp_path
):
    file, store = tmp_path / "vectors.txt", empty_app.models.store
    order = tiny("glove-bilstm", parts={"vectors": str(file)})
    file.write_text(glove.read_text())
    first = text_models.train(empty_app, order).version
    written = (store.folder("stars", first) / "model.onnx").stat().st_mtime_ns
    assert text_models.train(empty_app, order).version == first
    file.write_text(glove.read_text().replace("-", ""))
    assert text_models.train(empty_app, order).version != first
    assert (store.folder("stars", first) / "model.onnx").stat().st_mtime_ns == written


@pytest.mark.parametrize("name", ["tfidf", "bilstm-sum"])
def test_training_carries_on_from_a_promoted_preset(name, empty_app, tiny, reviews):
    order = tiny(name, overrides={"rate": 0.05, "epochs": 10, "batch_rows": 16})
    promotion.promote(
        empty_app.models.store, "stars", text_models.train(empty_app, order).version, force=True
    )
    card = text_models.train(empty_app, Order("stars", "", [reviews], overrides={"steps": 1}))
    assert (card.scores["accuracy"] > 0.9, card.curve[-1]["epoch"] < 1) == (True, True)


def test_a_time_budget_ends_a_run(empty_app, tiny):
    order = tiny("glove-bilstm", overrides={"epochs": 500, "minutes": 1e-9})
    assert len(text_models.train(empty_app, order).curve) == 1


def test_any_number_of_models_share_a_report(empty_app, tiny, reviews):
    names = ["tfidf", "glove-bilstm"]
    versions = [text_models.train(empty_app, tiny(name)).version for name in names]
    table, file = report.evaluate(empty_app, "stars", [reviews], versions, stress_seed=0)
    header, _, *rows = table.splitlines()
    assert all(measure in header for measure in ("mae", "latency_ms", "size_mb", "verdict_last"))
    assert [row.split()[2] for row in rows] == [*names, "(live)"]
    assert {plot.stem for plot in file.parent.glob("*.png")} == {"latency", "curves", "calibration"}


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("tfidf", {"preset": "lstm"}, "Choose from tfidf, glove-bilstm"),
        ("tfidf", {"base": "bert"}, "takes no --base"),
        ("glove-bilstm", {"parts": {}}, "needs --vectors"),
        ("glove-bilstm", {"parts": {"vectors": "glove.txt"}}, "no file glove.txt"),
        ("glove-bilstm", {"parts": {"vectors": __file__}}, "not a GloVe or word2vec file"),
        ("glove-bilstm", {"parts": {"vectors": "spacy:en_none"}}, "is not installed"),
        ("transformer-256", {"parts": {"refined": True}}, "cannot be refined"),
        ("roberta-v1", {"parts": {"vectors": "word2vec"}}, "for the BiLSTM and transformer"),
        ("roberta-v1", {"base": "/no/such/folder"}, "cannot be loaded"),
        ("glove-bilstm", {"overrides": {"rate": 1e38}}, "diverged"),
        ("bert-base", {"length": 600}, "at most 512 tokens"),
    ],
)
def test_an_order_that_cannot_work_is_refused(name, change, message, empty_app, tiny):
    with pytest.raises(Refusal, match=message):
        text_models.train(empty_app, replace(tiny(name), **change))
