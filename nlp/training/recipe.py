"""How a model is trained. Kept apart from torch, so that bad input is refused quickly."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Recipe:
    base: str  # a Hugging Face name, or the folder of a model trained here
    epochs: int
    rate: float
    batch_tokens: int
    dropout: float = 0.0
    seed: int = 0
    steps: int | None = None  # stop after this many batches

    @property
    def continues(self) -> bool:
        return any(Path(self.base).glob("*.onnx"))
