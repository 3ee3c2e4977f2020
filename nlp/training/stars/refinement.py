"""Moves words towards neighbours of like sentiment (Yu, Wang, Lai and Zhang, 2017).

"Good" and "bad" are used in the same places, so plain word vectors put them side by side.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from sklearn.neighbors import NearestNeighbors

from nlp.runtime import Floats

NEIGHBOURS = 10
STAYING = 1.0  # the pull of a word's own vector; its best neighbour's is 1, the next one's 1/2
ROUNDS = 3  # many more would draw whole neighbourhoods into one point
LEAST_REVIEWS = 10
NEUTRAL, LEAST_FEELING = 5, 0.75  # on the lexicons' scale of 1 to 9


def refined(vectors: Floats, valences: Mapping[int, float]) -> Floats:
    """`valences` is keyed by token. The tokens that it lacks stay where they are."""
    tokens = [token for token in valences if vectors[token].any()]
    if len(tokens) < 2:
        return vectors
    moving, feeling = vectors[tokens], np.array([valences[token] for token in tokens])
    search = NearestNeighbors(n_neighbors=min(NEIGHBOURS, len(tokens) - 1), metric="cosine")
    near = search.fit(moving).kneighbors(return_distance=False)
    likest_first = np.abs(feeling[near] - feeling[:, None]).argsort(1, kind="stable")
    near = np.take_along_axis(near, likest_first, 1)
    pulls = 1 / np.arange(1, near.shape[1] + 1)
    for _ in range(ROUNDS):
        moving = (STAYING * moving + pulls @ moving[near]) / (STAYING + pulls.sum())
    result = vectors.copy()
    result[tokens] = moving
    return result


def valences_from_stars(reviews: Sequence[tuple[list[int], int]], tokens: int) -> dict[int, float]:
    """A word's valence is the mean rating of the reviews it is in, were all ratings as common."""
    counts = np.zeros((tokens, 5))
    for ids, stars in reviews:
        counts[ids, stars - 1] += 1  # once, however often a review repeats the word
    rates = counts / np.maximum(counts.sum(0), 1)
    common = np.flatnonzero(counts.sum(1) >= LEAST_REVIEWS)
    valences = rates[common] @ np.linspace(1, 9, 5) / rates[common].sum(1)
    felt = np.abs(valences - NEUTRAL) >= LEAST_FEELING
    return dict(zip(common[felt].tolist(), valences[felt].tolist(), strict=True))
