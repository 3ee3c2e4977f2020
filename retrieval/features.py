"""What the ranker sees. Training and answering both come through here.

Each feature is a named column, scaled to lie near 0 to 1. Changing them means retraining.
"""

from collections.abc import Mapping

import numpy as np

from retrieval.catalogue import Catalogue
from retrieval.pool import Match, Pool
from retrieval.query import Query
from retrieval.records import Floats, term_hashes

Columns = Mapping[str, Floats]

ECHOES = 5  # the nearest sentences, which show how reviewers word what was asked
VOICES = 3  # people whose reviews are each a feature of their place


def of_sentences(query: Query, pool: Pool) -> Columns:
    wish, each = query.wish, pool.for_sentences
    focus_terms = term_hashes(query.keywords)
    focus = Match(pool, focus_terms)
    rest = Match(pool, [term for term in term_hashes(query.text) if term not in focus_terms])
    coverage, is_target = focus.coverage(), focus.grid("share").sum(1) / 100
    as_written = focus.as_written(term_hashes(query.keywords, stem=False))

    def agreeing(praise: Floats, complaint: Floats, any_opinion: Floats) -> Floats:
        sided = wish.praise * praise + wish.complaints * complaint
        agreement: Floats = (sided + wish.either * any_opinion) / 100
        return agreement

    def opposing(praise: Floats, complaint: Floats) -> Floats:
        return (wish.praise * complaint + wish.complaints * praise) / 100

    on_focus = focus.grid("praise"), focus.grid("complaint")
    on_topics = [pool.sentences[side].astype(np.float32) for side in ("praise", "complaint")]
    topics_agree = agreeing(on_topics[0], on_topics[1], np.maximum(*on_topics))
    topics_oppose = opposing(*on_topics)

    cosine, focus_cosine = pool.vectors @ query.vector, pool.vectors @ query.focus_vector
    echo = pool.vectors[np.argsort(-(cosine + focus_cosine))[:ECHOES]].mean(0)
    ones = np.ones(len(cosine), np.float32)
    return {
        # The words
        "bm25": each(np.log1p(pool.bm25)) / 2,
        "bm25_of_best": each(pool.bm25 / max(pool.bm25.max(), 1e-6)),
        "coverage": coverage,
        "all_words": (coverage == 1) * ones,
        "as_written": as_written,
        "word_order": focus.in_order(),
        "other_words": rest.coverage(),
        "negated": focus.grid("negated").max(1),
        # The meaning
        "cosine": cosine,
        "cosine_from_best": cosine - cosine.max(),
        "focus_cosine": focus_cosine,
        "focus_cosine_from_best": focus_cosine - focus_cosine.max(),
        "review_cosine": each(np.add.reduceat(cosine, pool.firsts) / pool.lengths),
        "echo": pool.vectors @ echo,
        # The opinion on the very thing asked about, on its topic, and on anything
        "is_target": is_target,
        "is_target_exactly": (np.abs(is_target - 1) < 0.05) * (as_written == 1) * ones,
        "is_target_in_part": (is_target > 0) * (is_target < 0.95) * ones,
        "agrees": agreeing(*on_focus, focus.grid("tagged")).mean(1),
        "opposes": opposing(*on_focus).max(1),
        "topic_agrees": topics_agree @ query.topics,
        "topic_opposes": topics_oppose @ query.topics,
        "any_agrees": topics_agree.max(1),
        "any_opposes": topics_oppose.max(1),
        "stars_agree": each((pool.stars - 3) / 2 * wish.sign),
        # The setting
        "length": np.log1p(pool.sentences["terms"], dtype=np.float32) / 3,
        "wants_complaints": ones * wish.complaints,
        "wants_either": ones * wish.either,
        "focus_words": ones * min(len(focus_terms), 6) / 3,
    }


def of_places(
    query: Query, catalogue: Catalogue, pool: Pool | None, sentences: Columns, scores: Floats
) -> Columns:
    """`scores` holds the ranker's score for each review in `pool`."""
    voices = np.zeros((VOICES, len(catalogue.ids)), np.float32)
    support, dissent, people, nearest, held = np.zeros((5, len(catalogue.ids)), np.float32)
    if pool is not None:
        heard, rows, turns = _one_review_a_person(pool, catalogue, scores)
        chance = 1 / (1 + np.exp(-scores[heard]))
        voices[turns[turns < VOICES], rows[turns < VOICES]] = chance[turns < VOICES]
        against = pool.best_of_review(sentences["opposes"] * sentences["coverage"])
        np.add.at(support, rows, chance)
        np.add.at(dissent, rows, against[heard])
        np.add.at(people, rows, 1)
        np.maximum.at(nearest, rows, pool.best_of_review(sentences["cosine"])[heard])
        np.maximum.at(held, rows, pool.best_of_review(sentences["coverage"])[heard])

    category_bm25, category_coverage = catalogue.word_match(query.keywords)
    question_category, mean_category = catalogue.meaning_match(query.vector)
    mean_category = 3 * (mean_category - mean_category.mean())
    character = 3 * catalogue.characters @ query.vector
    support_of_best = support / max(support.max(), 1e-6)
    first_guess = support_of_best + mean_category + character
    return {
        **{f"voice_{turn + 1}": voice for turn, voice in enumerate(voices)},
        "support": np.log1p(support),
        "support_of_best": support_of_best,
        "dissent": np.log1p(dissent),
        "people": np.log1p(people) / 2,
        "share_of_reviews": people / (catalogue.reviews + 2),
        "cosine": nearest,
        "coverage": held,
        "category_bm25": category_bm25 / 2,
        "category_coverage": category_coverage,
        "category_cosine": catalogue.meaning_match(query.focus_vector)[0],
        "question_category": question_category,
        "mean_category": mean_category,
        "topic_agrees": catalogue.standings @ query.topics * query.wish.sign,
        "character": character,
        "like_the_best": 3 * catalogue.likeness(np.exp(2 * (first_guess - first_guess.max()))),
        "typical": 10 * catalogue.typicality,
        "rating_agrees": (catalogue.ratings - 3) / 2 * query.wish.sign,
    }


def matrix(columns: Columns) -> Floats:
    return np.stack(list(columns.values()), axis=1, dtype=np.float32)


def _one_review_a_person(pool: Pool, catalogue: Catalogue, scores: Floats) -> np.ndarray:
    """Return each person's best review of a place, the place's row, and its rank there."""
    voices: dict[int, set[int]] = {}
    heard = []
    for review in np.argsort(-scores, kind="stable").tolist():
        row = catalogue.row_of.get(pool.places[review])
        if row is not None and pool.people[review] not in voices.setdefault(row, set()):
            heard.append((review, row, len(voices[row])))
            voices[row].add(pool.people[review])
    return np.array(heard, np.int64).reshape(-1, 3).T
