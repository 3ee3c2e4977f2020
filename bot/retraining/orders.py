"""What a maintainer asked `foodhunter train` for, and the recipe and design that follow."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from bot.errors import Refusal
from nlp.training.recipe import Recipe
from nlp.training.stars.design import VECTOR_SOURCES, Design
from nlp.training.stars.presets import PRESETS
from storage.files import values
from storage.files.tables import Row, read_rows

# From a pretrained encoder, and onwards from a model that already does the job.
_FRESH = Recipe(rate=2e-4, head_rate=1e-3, batch_tokens=1024)
FRESH = {
    "stars": replace(_FRESH, batch_tokens=3072),
    "tags": replace(_FRESH, epochs=6, dropout=0.1),
    "intent": replace(_FRESH, epochs=2),
}
ONWARDS = Recipe(epochs=2, rate=3e-5, batch_tokens=1024, dropout=0.1)
ONWARD_STARS = {  # by encoder
    "pretrained": replace(ONWARDS, head_rate=1e-3),
    "lstm": replace(ONWARDS, rate=3e-4),
    "transformer": replace(ONWARDS, rate=1e-4),
    None: replace(ONWARDS, rate=1e-2),
}


@dataclass(frozen=True)
class Order:
    kind: str
    command: str
    files: Sequence[Path] = ()
    dev: Sequence[Path] = ()
    base: str | None = None
    overrides: dict[str, Any] = field(default_factory=dict)  # of the recipe
    # stars
    preset: str | None = None
    parts: dict[str, Any] = field(default_factory=dict)  # overrides of the design
    length: int | None = None
    lexicon: Path | None = None
    # tags
    teacher: str | None = None
    unlabelled: Sequence[Path] = ()
    taught_rows: int = 0
    # intent
    phrases: Sequence[Path] = ()

    def __post_init__(self) -> None:
        if self.preset and self.preset not in PRESETS:
            raise Refusal(f"There is no preset {self.preset}. Choose from {', '.join(PRESETS)}.")
        if bool(self.teacher) != bool(self.unlabelled):
            raise Refusal("--teacher and --unlabelled go together.")

    @property
    def from_live_model(self) -> bool:
        return not (self.base or self.preset)

    def recipe(self, live: Path) -> Recipe:
        if self.from_live_model:
            usual = ONWARD_STARS[Design.load(live).encoder] if self.kind == "stars" else ONWARDS
            if "rate" in self.overrides:  # nothing starts from noise, so it is everything's
                usual = replace(usual, head_rate=None)
            return replace(usual, base=str(live), **self.overrides)
        usual = PRESETS[self.preset].recipe if self.preset else FRESH[self.kind]
        return replace(usual, base=self.base or usual.base, **self.overrides)

    def design(self, recipe: Recipe) -> Design:
        if self.preset:
            design = PRESETS[self.preset].design
        else:
            design = Design.load(Path(recipe.base)) if recipe.continues else Design()
        parts: dict[str, Any] = self.parts | ({"refined": True} if self.lexicon else {})
        design = replace(design, **parts)

        embeds = design.encoder in ("lstm", "transformer") and bool(self.preset)
        vectors = design.vectors or ""
        if self.preset and self.base and design.encoder != "pretrained":
            raise Refusal(f"{self.preset} has no pretrained encoder, so it takes no --base.")
        if not embeds and {"vectors", "refined"} & parts.keys():
            raise Refusal("Word vectors are for the BiLSTM and transformer presets.")
        if embeds and not vectors:
            raise Refusal(
                f"{self.preset} needs --vectors: GloVe's glove.6B.50d.txt as in the paper, "
                "or spacy:en_core_web_md, or word2vec."
            )
        if embeds and not (VECTOR_SOURCES.fullmatch(vectors) or Path(vectors).is_file()):
            raise Refusal(
                f"There is no file {vectors}. --vectors takes a GloVe or word2vec file, "
                "word2vec, random, spacy:PIPELINE or encoder:NAME."
            )
        if design.refined and vectors == "random":
            raise Refusal("Random vectors cannot be refined. Name some with --vectors.")
        return design.reading(self.length) if self.length else design

    def valences(self) -> dict[str, float]:
        rows = read_rows(self.lexicon, ["word", "valence"]) if self.lexicon else []
        if self.lexicon and not rows:
            raise Refusal(f"{self.lexicon} has no words.")
        return dict(map(_valence, rows))


def _valence(row: Row) -> tuple[str, float]:
    with suppress(ValueError):
        word, number = (values.text(row.values.get(column)) for column in ("word", "valence"))
        if word and math.isfinite(valence := float(number.replace(",", "."))):
            return word, valence
    raise Refusal(f"{row.where}: it needs a word, and a number for its valence.")
