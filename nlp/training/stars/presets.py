"""The models of the two papers. docs/presets.md lists what they left open, and what we chose."""

from dataclasses import replace
from typing import Any, NamedTuple

from nlp.training.recipe import Recipe
from nlp.training.stars.design import Design

MINILM = "sentence-transformers/all-MiniLM-L6-v2"


class Preset(NamedTuple):
    design: Design
    recipe: Recipe

    def summary(self) -> str:
        design = self.design
        encoder = self.recipe.base or design.encoder or "linear"
        return f"{encoder}, {design.head + design.tail} tokens, cleaner: {design.cleaner}"


_PAPER = Design(cleaner="rules", tail=0, loss="plain", augmented=False, calibrated=False)
_ADAM = Recipe(epochs=10, rate=1e-3, batch_rows=64, optimizer="adam", schedule="constant")
_SGD = Recipe(epochs=10, rate=0.2, batch_rows=32, dropout=0.2, optimizer="sgd", patience=2)


def _bilstm(pooling: Any) -> Preset:
    """A matrix from a contextual encoder stands in for the paper's ELMo."""
    design = replace(_PAPER, cleaner="stems", head=1000, tokenizer="words", encoder="lstm")
    design = replace(design, vectors=f"encoder:{MINILM}", frozen=True, width=128, pooling=pooling)
    hidden = 128 if pooling == "concat" else 64
    return Preset(replace(design, hidden=hidden), replace(_ADAM, patience=2))


def _transformer(width: int, tokens: int, schedule: Any, layers: int, **parts: Any) -> Preset:
    design = replace(_PAPER, head=tokens, vectors="random", encoder="transformer")
    design = replace(design, width=width, layers=layers, hidden=128, **parts)
    return Preset(design, replace(_SGD, schedule=schedule))


def _pretrained(base: str, tokens: int, batch: int, **parts: Any) -> Preset:
    design = replace(replace(_PAPER, tail=1, pooling="first"), **parts)  # tail: the closing token
    recipe = Recipe(base, epochs=1, rate=4e-5, batch_rows=batch, dropout=0.1, optimizer="adam")
    return Preset(design.reading(tokens), recipe)


_GLOVE = replace(_PAPER, cleaner="none", head=500, tokenizer="words", encoder="lstm", width=100)
_BERT = _pretrained("google-bert/bert-base-uncased", 512, 8, cleaner="none", hidden=256)
_STEMS = {"cleaner": "stems", "tokenizer": "words"}
_WCE_BPE = {"loss": "weighted", "tokenizer": "bpe"}
_XLNET = {"tail": 2, "pooling": "last"}  # its classifier token comes last, after a separator

PRESETS = {
    "tfidf": Preset(
        replace(_PAPER, head=10_000, tokenizer="words", encoder=None, ngrams=True),
        Recipe(epochs=2, rate=0.02, batch_rows=256),
    ),
    # Le and Hui, "Machine Learning for Food Review and Recommendation"
    "glove-bilstm": Preset(
        replace(_GLOVE, pooling="max", hidden=50), replace(_ADAM, epochs=4, dropout=0.1)
    ),
    "bert-base": Preset(_BERT.design, replace(_BERT.recipe, epochs=2)),
    # Jiwani, Pathak and Wadhwa, "Yelp Me Rate This"
    "bilstm-concat": _bilstm("concat"),
    "bilstm-sum": _bilstm("sum"),
    "transformer-256": _transformer(256, 250, "step", 4, **_STEMS),
    "transformer-256-cls": _transformer(256, 250, "step", 4, **_STEMS, pooling="first"),
    "transformer-360-wce-bpe": _transformer(360, 250, "step", 4, **_WCE_BPE),
    "transformer-512-wce-bpe": _transformer(512, 500, "warmup", 4, **_WCE_BPE),
    "transformer-5layer-wce-bpe": _transformer(256, 500, "warmup", 5, **_WCE_BPE),
    "distilroberta-v1": _pretrained("distilbert/distilroberta-base", 256, 32),
    "distilroberta-v2": _pretrained("distilbert/distilroberta-base", 256, 32, cleaner="none"),
    "distilroberta-v3": _pretrained("distilbert/distilroberta-base", 128, 32),
    "roberta-v1": _pretrained("FacebookAI/roberta-base", 256, 16),
    "roberta-v2": _pretrained("FacebookAI/roberta-base", 128, 16),
    "xlnet-v1": _pretrained("xlnet/xlnet-base-cased", 512, 8, **_XLNET),
    "xlnet-v2": _pretrained("xlnet/xlnet-base-cased", 128, 16, **_XLNET),
}
