import gzip
import random

import numpy as np
import pytest
from gensim.models import KeyedVectors

from bot.errors import Refusal
from bot.retraining.orders import Order
from nlp.training.recipe import Recipe
from nlp.training.stars import refinement, vectors
from nlp.training.stars.assembly import assemble
from nlp.training.stars.presets import MINILM, PRESETS

WORDS = ["", "soup", "broth", "bicycle", "zzqqx"]
TABLE = {"soup": [1, 0, 0.5], "broth": [1, 0.1, 0.5], "bicycle": [-1, 2, 0]}
GLOVE = "".join(f"{word} {' '.join(map(str, row))}\n" for word, row in TABLE.items())


def cosine(a, b):
    return a @ b / np.linalg.norm(a) / np.linalg.norm(b)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("word2vec.vec", f"3 3\n{GLOVE}".encode()),
        ("glove.txt.gz", gzip.compress(GLOVE.encode())),
        ("windows.txt", GLOVE.replace("\n", "\r\n").encode("utf-8-sig")),
        ("word2vec.bin", None),
    ],
)
def test_every_form_of_file_gives_the_same_matrix(tmp_path, name, content):
    (tmp_path / "glove.txt").write_text(GLOVE)
    if content:
        (tmp_path / name).write_bytes(content)
    else:
        saved = KeyedVectors(3)
        saved.add_vectors(list(TABLE), np.array(list(TABLE.values())))
        saved.save_word2vec_format(tmp_path / name, binary=True)
    glove, other = (vectors.matrix(str(tmp_path / n), WORDS, [], 0) for n in ("glove.txt", name))
    assert other == pytest.approx(glove)
    assert glove.any(1).tolist() == [False, True, True, True, False]


@pytest.mark.parametrize("kind", ["spacy", "encoder"])
def test_a_pipeline_or_an_encoder_gives_vectors_with_meaning(kind, spacy_pipeline):
    name = spacy_pipeline("en_core_web_md") if kind == "spacy" else MINILM
    _, soup, broth, bicycle, _ = vectors.matrix(f"{kind}:{name}", WORDS, [], 0)
    assert cosine(soup, broth) > cosine(soup, bicycle)


def test_skip_gram_is_seeded_and_goes_by_company():
    draw = random.Random(0)
    reviews = [[draw.randrange(50) + 50 * (n % 2) for _ in range(20)] for n in range(1000)]
    first, second = (vectors.matrix("word2vec", [""] * 100, reviews, 0) for _ in range(2))
    assert (first == second).all()
    assert cosine(first[1], first[2]) > 0.5 > cosine(first[1], first[60])


def test_refinement_parts_opposites_and_leaves_other_words():
    plain = np.random.default_rng(0).normal(size=(13, 32)).astype(np.float32)
    moved = refinement.refined(plain, {token: 1 + 8 * (token % 2) for token in range(12)})

    def nearest_agrees(rows):
        gaps = np.linalg.norm(rows[:12, None] - rows[:12], axis=2) + 100 * np.eye(12)
        return (gaps.argmin(1) % 2 == np.arange(12) % 2).mean()

    assert nearest_agrees(moved) == 1 > nearest_agrees(plain)
    assert (moved[12] == plain[12]).all()


def test_valences_allow_for_how_common_each_rating_is():
    filler, praise, complaint = 0, 1, 2
    reviews = [([filler, praise], 5)] * 90 + [([filler, complaint], 1)] * 10
    assert refinement.valences_from_stars(reviews, 3) == {praise: 9, complaint: 1}


def test_a_lexicon_is_matched_by_stems(tmp_path):
    (tmp_path / "lexicon.csv").write_text("Word;Valence\nLovely;8,5\ndelicious;8\nhorrible;1.5\n")
    order = Order("stars", "", preset="bilstm-sum", lexicon=tmp_path / "lexicon.csv")
    reviews = [("lovely soup, delicious soup, horrible soup", 3)]
    plain, refined = (
        assemble(design, Recipe(), reviews, order.valences())
        for design in (PRESETS["bilstm-sum"].design, order.design(Recipe()))
    )
    moved = (plain.encoder.embedding.weight != refined.encoder.embedding.weight).any(1).nonzero()
    assert {plain.tokenizer.id_to_token(at) for at in moved.flatten().tolist()} == {
        "love",
        "delici",
        "horribl",
    }


@pytest.mark.parametrize("row", ["good,high", "good,nan", "good,", ",5"])
def test_a_bad_row_of_a_lexicon_is_named(tmp_path, row):
    (tmp_path / "lexicon.csv").write_text(f"word,valence\nbad,1\n{row}\n")
    with pytest.raises(Refusal, match="line 3"):
        Order("stars", "", lexicon=tmp_path / "lexicon.csv").valences()
