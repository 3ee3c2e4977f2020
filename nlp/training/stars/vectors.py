"""Word vectors for an embedding to start from: a row for each token."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch

from nlp.runtime import Floats
from nlp.training.backbone import Network, masked_mean, pretrained, token_batch
from nlp.training.recipe import Recipe, Unusable

SKIP_GRAM = {"sg": 1, "vector_size": 200, "window": 3, "min_count": 2}
SPREAD = 0.5  # of every matrix's values, so that one learning rate suits them all


def matrix(source: str, words: Sequence[str], reviews: Sequence[list[int]], seed: int) -> Floats:
    """A word that `source` lacks gets zeros."""
    kind, _, name = source.partition(":")
    if source == "word2vec":
        found = _skip_gram(reviews, seed)
    elif kind == "encoder":
        found = _from_encoder(name, words)
    else:
        look_up = _from_spacy(name) if kind == "spacy" else _from_file(Path(source))
        found = {at: row for at, word in enumerate(words) if (row := look_up(word)) is not None}
    if len(found) < 2:
        raise Unusable(f"{source} has no vectors for the words of these reviews.")
    known = np.stack(list(found.values()))
    known -= known.mean(0)
    rows = np.zeros((len(words), known.shape[1]), np.float32)
    rows[list(found)] = known * SPREAD / known.std()
    return rows


def _skip_gram(reviews: Sequence[list[int]], seed: int) -> dict[int, Floats]:
    from gensim.models import Word2Vec

    names = [str(token) for token in range(1 + max(map(max, reviews)))]
    sentences = [[names[token] for token in review] for review in reviews]
    learnt = Word2Vec(sentences, seed=seed, workers=1, **SKIP_GRAM).wv  # two would race
    return {int(name): learnt[name] for name in learnt.index_to_key}


def _from_encoder(name: str, words: Sequence[str]) -> dict[int, Floats]:
    """Read each word by itself, as the second paper did to make a matrix of ELMo."""
    network = Network(pretrained(Recipe(name))).eval()
    ids = {at: network.tokenizer.encode(word).ids[:16] for at, word in enumerate(words) if word}
    ordered, found = sorted(ids, key=lambda at: len(ids[at])), dict[int, Floats]()
    with torch.no_grad():
        for start in range(0, len(ordered), 512):
            part = ordered[start : start + 512]
            batch = token_batch([ids[at] for at in part])
            pooled = masked_mean(network.states(**batch), batch["mask"])
            found.update(zip(part, pooled.numpy(), strict=True))
    return found


def _from_spacy(pipeline: str) -> Callable[[str], Floats | None]:
    import spacy

    try:
        vocab = spacy.load(pipeline).vocab
    except OSError:
        raise Unusable(f"The spaCy pipeline {pipeline} is not installed.") from None
    return lambda word: np.asarray(vocab.get_vector(word)) if vocab.has_vector(word) else None


def _from_file(file: Path) -> Callable[[str], Floats | None]:
    """GloVe's format is word2vec's without the first line, which holds two counts."""
    from gensim import utils
    from gensim.models import KeyedVectors

    try:
        with utils.open(file, "rb") as lines:
            glove = len(lines.readline().split()) > 2
        loaded = KeyedVectors.load_word2vec_format(
            file, binary=".bin" in file.suffixes, no_header=glove, encoding="utf-8-sig"
        )
    except (ValueError, EOFError, OSError) as problem:
        raise Unusable(
            f"{file} is not a GloVe or word2vec file ({problem}). "
            "A binary one must have .bin in its name."
        ) from None
    return lambda word: loaded[word] if loaded.has_index_for(word) else None
