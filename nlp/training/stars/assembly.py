"""Builds the network that a design describes."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path

import torch
from tokenizers import Tokenizer
from torch import nn
from transformers import set_seed

from nlp.training.backbone import Backbone, pretrained
from nlp.training.export import restore, stored_weights
from nlp.training.recipe import Recipe, Unusable
from nlp.training.stars import refinement, vectors, vocabulary
from nlp.training.stars.design import Design
from nlp.training.stars.encoders import BiLstm, Transformer
from nlp.training.stars.network import StarNetwork

Reviews = Sequence[tuple[str, int]]


def assemble(
    design: Design, recipe: Recipe, reviews: Reviews, lexicon: Mapping[str, float]
) -> StarNetwork:
    """Without a `lexicon`, refinement takes the words' valences from the reviews' stars."""
    set_seed(recipe.seed)
    if design.encoder == "pretrained":
        backbone = pretrained(recipe)
    else:
        backbone = _own_backbone(design, recipe, reviews, lexicon)
    if design.head + design.tail > (most := _longest_input(backbone.encoder)):
        raise Unusable(f"This encoder reads at most {most} tokens. Give a smaller --length.")
    network = StarNetwork(backbone, design, recipe.dropout)
    restore(network, recipe)
    return network


def _longest_input(encoder: nn.Module) -> float:
    for name, table in encoder.named_modules():
        if name.endswith("position_embeddings") and isinstance(table, nn.Embedding):
            # RoBERTa's positions start after its padding.
            return table.num_embeddings - (
                0 if table.padding_idx is None else table.padding_idx + 1
            )
    return math.inf


def _own_backbone(
    design: Design, recipe: Recipe, reviews: Reviews, lexicon: Mapping[str, float]
) -> Backbone:
    if recipe.continues:
        tokenizer = Tokenizer.from_file(f"{recipe.base}/tokenizer.json")
    else:
        tokenizer = vocabulary.learn(design, [design.prepare(text) for text, _ in reviews])
    if design.encoder is None:
        return Backbone(nn.Identity(), tokenizer, 0)

    assert design.width and design.vectors
    if recipe.continues:
        start = stored_weights(Path(recipe.base))["encoder.embedding.weight"]
    elif design.vectors == "random":
        start = torch.randn(tokenizer.get_vocab_size(), design.width) * vectors.SPREAD
    else:
        start = _word_vectors(design, tokenizer, reviews, lexicon, recipe.seed)
    embedding = nn.Embedding.from_pretrained(start, freeze=design.frozen)
    if design.encoder == "lstm":
        return Backbone(
            BiLstm(embedding, design.width, recipe.dropout), tokenizer, 2 * design.width
        )
    encoder = Transformer(embedding, design.width, design.layers or 1, recipe.dropout)
    return Backbone(encoder, tokenizer, design.width)


def _word_vectors(
    design: Design, tokenizer: Tokenizer, reviews: Reviews, lexicon: Mapping[str, float], seed: int
) -> torch.Tensor:
    assert design.vectors
    words = vocabulary.spellings(design, tokenizer, [text for text, _ in reviews])
    encoded = [(design.ids(tokenizer, text), stars) for text, stars in reviews]
    rows = vectors.matrix(design.vectors, words, [ids for ids, _ in encoded], seed)
    if design.refined:
        # A lexicon is stemmed as the reviews are. The second paper's was not, and matched little.
        named = {design.prepare(word).lower(): valence for word, valence in lexicon.items()}
        tokens = (tokenizer.decode([at]).strip() for at in range(len(words)))
        given = {at: named[token] for at, token in enumerate(tokens) if token and token in named}
        if lexicon and not given:
            raise Unusable("No word of the lexicon is in these reviews.")
        rows = refinement.refined(
            rows, given or refinement.valences_from_stars(encoded, len(words))
        )
    return torch.from_numpy(rows)
