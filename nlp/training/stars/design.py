"""What a star model is made of. It is saved with the model, so that training can carry on."""

import json
import re
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Literal, Self

from nlp.stars import DESIGN_FILE, Intake

VECTOR_SOURCES = re.compile("random|word2vec|(spacy|encoder):.+")  # anything else is a file


@dataclass(frozen=True)
class Design(Intake):
    """The defaults are a pretrained encoder, as this project fine-tunes one."""

    tokenizer: Literal["pretrained", "words", "bpe"] = "pretrained"
    vectors: str | None = None  # what the embedding of a model from scratch starts as
    refined: bool = False  # whether words of like sentiment are moved together first
    frozen: bool = False  # whether the embedding then stays as it is
    encoder: Literal["pretrained", "lstm", "transformer"] | None = "pretrained"
    width: int | None = None
    layers: int | None = None
    pooling: Literal["mean", "max", "first", "last", "concat", "sum"] = "mean"
    hidden: int | None = None  # units between the pooling and the stars
    loss: Literal["ordinal", "plain", "weighted"] = "ordinal"
    ngrams: bool = False  # a TF-IDF model of the whole text, beside the encoder or alone
    augmented: bool = True  # with typos, and with our own chat-style reviews
    calibrated: bool = True

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(**json.loads((folder / DESIGN_FILE).read_bytes()))

    def save(self, folder: Path) -> None:
        pathless = replace(self, vectors=self.vectors and Path(self.vectors).name)
        (folder / DESIGN_FILE).write_text(json.dumps(asdict(pathless), indent=2) + "\n")

    def reading(self, tokens: int) -> Self:
        """Return this design with another input length."""
        tail = min(self.tail, tokens * 2 // 3)
        return replace(self, head=tokens - tail, tail=tail)
