"""Measures of the text models. The first of each is the one that promotion goes by."""

from collections.abc import Hashable, Sequence
from statistics import mean

from nlp.stars import Rating
from nlp.text import overlap
from nlp.training.tagged import Opinion, Tagged

Scores = dict[str, float]

BINS = 10


def of_labels(pairs: Sequence[tuple[Hashable, Hashable]]) -> Scores:
    """Take (true, predicted) pairs."""

    def f1(label: Hashable) -> float:
        return _f1(pairs.count((label, label)), sum(pair.count(label) for pair in pairs))

    labels = {true for true, _ in pairs}
    return {"accuracy": mean(a == b for a, b in pairs), "macro_f1": mean(map(f1, labels))}


def of_stars(pairs: Sequence[tuple[int, Rating]]) -> Scores:
    misses = [abs(true - rating.stars) for true, rating in pairs]
    gaps = (rows * abs(claimed - right) for claimed, right, rows in calibration(pairs))
    return of_labels([(true, rating.stars) for true, rating in pairs]) | {
        "within_one": mean(miss <= 1 for miss in misses),
        "mae": mean(misses),
        "calibration_error": sum(gaps) / len(pairs),
    }


def calibration(pairs: Sequence[tuple[int, Rating]]) -> list[tuple[float, float, int]]:
    """Return the mean confidence, the accuracy and the size of each band of confidence."""
    bands: dict[int, list[tuple[float, bool]]] = {}
    for true, rating in pairs:
        confidence = rating.confidence
        bands.setdefault(int(confidence * BINS), []).append((confidence, true == rating.stars))
    return [
        (mean(c for c, _ in band), mean(right for _, right in band), len(band))
        for _, band in sorted(bands.items())
    ]


def of_tags(pairs: Sequence[tuple[Tagged, Tagged]]) -> Scores:
    """For `f1` both spans must overlap the true ones; for `exact_f1` they must equal them."""
    close = sum(len(true.opinions) - len(missed(true, found)) for true, found in pairs)
    exact = sum(len(_exactly(true) & _exactly(found)) for true, found in pairs)
    wanted, given = (sum(len(pair[side].opinions) for pair in pairs) for side in (0, 1))
    return {
        "f1": _f1(close, wanted + given),
        "exact_f1": _f1(exact, wanted + given),
        "precision": close / max(given, 1),
        "recall": close / max(wanted, 1),
    }


def missed(true: Tagged, found: Tagged) -> list[Opinion]:
    left = list(true.opinions)
    for tag in found.opinions:
        alike = (
            other
            for other in left
            if other.sentiment == tag.sentiment
            and overlap(other.target, tag.target)
            and overlap(other.opinion, tag.opinion)
        )
        if match := next(alike, None):
            left.remove(match)
    return left


def _exactly(row: Tagged) -> set[Hashable]:
    return {(tag.target, tag.opinion, tag.sentiment) for tag in row.opinions}


def _f1(right: int, true_and_predicted: int) -> float:
    return 2 * right / max(true_and_predicted, 1)
