"""How a model is trained. Kept apart from torch, so that bad input is refused quickly."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

# The second paper's schedules.
STEP_DECAY = 0.85
WARM_UP_STEPS, WARM_UP_FROM = 30_000, 0.35


class Unusable(Exception):
    """Training cannot go on with what it was given. The message says why."""


@dataclass(frozen=True)
class Recipe:
    base: str = ""  # a Hugging Face name, or the folder of a model trained here
    epochs: int = 1
    rate: float = 0.0
    head_rate: float | None = None  # a head that starts from noise may learn faster
    batch_tokens: int | None = None
    batch_rows: int | None = None
    dropout: float = 0.0
    optimizer: Literal["adamw", "adam", "sgd"] = "adamw"
    schedule: Literal["linear", "constant", "step", "warmup"] = "linear"
    patience: int | None = None  # stop this many epochs after the best validation loss
    seed: int = 0
    steps: int | None = None  # stop after this many batches
    minutes: float | None = None  # or after this long

    @property
    def continues(self) -> bool:
        return bool(self.base) and Path(self.base, "card.json").exists()

    def pace(self, step: int, epoch: int, share_done: float) -> float:
        """Return what the learning rate is multiplied by."""
        if self.schedule == "linear":  # up for a sixteenth of the run, then down to nothing
            return max(0, min(16 * share_done, (1 - share_done) * 16 / 15))
        if self.schedule == "step":
            return STEP_DECAY**epoch
        if self.schedule == "warmup":
            warm = step / WARM_UP_STEPS
            return WARM_UP_FROM + (1 - WARM_UP_FROM) * warm if warm < 1 else 1 / math.sqrt(warm)
        return 1
