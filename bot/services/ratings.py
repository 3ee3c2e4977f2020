"""A place's rating, and when a difference between two can be believed."""

import math
import operator
from dataclasses import dataclass

from storage.tallies import Sides

# Lists are ordered as if each place also had this many middling votes,
# so that one rave or one rant tops nothing.
PRIOR_VOTES, PRIOR_STARS = 3, 3.0
LEAST_TO_COMPARE = 4  # people on each side
LEAST_VARIANCE = 0.6  # a few people who happen to agree have not shown that everyone does


def lead(sides: Sides) -> float:
    """Return how far praise leads complaints, from -1 to 1, shrunk in the same way."""
    return (sides.positive - sides.negative) / (sum(sides) + PRIOR_VOTES)


@dataclass(frozen=True)
class Score:
    """Sums over people, each of whom votes the mean of their stars for a place."""

    people: int = 0
    total: float = 0
    squares: float = 0
    reviews: int = 0
    predicted: int = 0  # reviews whose stars are the model's

    def __add__(self, other: "Score") -> "Score":
        return Score(*map(operator.add, vars(self).values(), vars(other).values()))

    @property
    def mean(self) -> float:
        return self.total / self.people

    @property
    def shrunken(self) -> float:
        return (self.total + PRIOR_VOTES * PRIOR_STARS) / (self.people + PRIOR_VOTES)

    def change_from(self, before: "Score", errors: float = 2) -> float:
        """Return the difference in stars if it exceeds this many standard errors, or else 0."""
        if min(self.people, before.people) < LEAST_TO_COMPARE:
            return 0
        change = self.mean - before.mean
        noise = math.sqrt(self._variance_of_mean() + before._variance_of_mean())
        return change if abs(change) > max(errors * noise, 0.15) else 0

    def _variance_of_mean(self) -> float:
        variance = (self.squares - self.total * self.mean) / (self.people - 1)
        return max(variance, LEAST_VARIANCE) / self.people
