"""Model cards: what a model was made from, how, and how well it does."""

import hashlib
import json
import os
import re
import shutil
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from bot.retraining.scores import Scores

CAMPUS = "this campus's database"
_NO_LICENCE = "no open licence"
_TERMS = {
    "yelp": f"Yelp's users; {_NO_LICENCE}",
    "short": f"Google Maps users; {_NO_LICENCE}",
    "cebab": "CEBaB, Abraham et al. 2022; CC BY 4.0",
    "aste": "ASTE-Data-V2, Xu et al. 2020, on SemEval (Pontiki et al.); no licence stated",
    "asote": "ASOTE, Li et al. 2021; no licence stated",
    "acos": "ACOS, Cai, Xia and Yu 2021; no licence stated",
    "memd": "MEMD-ABSA (NUSTM); no licence stated",
    "rird": "RIRD, Abdollah Pour et al. 2023; no licence stated",
    "dstc11": "DSTC11 track 5, Zhao et al.; CDLA-Sharing-1.0",
    "intents": "MIT Restaurant (Liu et al. 2013), CLINC150 (Larson et al. 2019; CC BY 3.0), "
    "NUS SMS (Chen and Kan 2013)",
    CAMPUS: "what its people said; not to be passed on",
}


@dataclass
class Card:
    kind: str
    version: str
    command: str
    recipe: dict[str, Any]
    data: list[str]
    rows: int
    preset: str | None = None
    earlier: list[str] = field(default_factory=list)  # commands that came before its own
    scored_on: str = ""
    scores: Scores = field(default_factory=dict)
    rival: str | None = None  # the version that was live when it was scored
    rival_scores: Scores = field(default_factory=dict)
    curve: list[Scores] = field(default_factory=list)  # validation scores, as training went on

    def descend_from(self, parent: Mapping[str, Any]) -> None:
        """Take on the commands and data of the card of a model that this one built on."""
        self.earlier = list(
            dict.fromkeys([*parent.get("earlier", ()), parent["command"], *self.earlier])
        )
        self.data = list(dict.fromkeys([*parent["data"], *self.data]))

    def record(self, scored_on: str, results: Mapping[str, Scores], live: str) -> None:
        """Note how it does beside the live model. Promotion goes by the latest such note."""
        self.scored_on, self.scores = scored_on, results[self.version]
        if live != self.version and live in results:
            self.rival, self.rival_scores = live, results[live]

    def write(self, folder: Path) -> None:
        (folder / "card.json").write_text(json.dumps(asdict(self), indent=2) + "\n")
        (folder / "README.md").write_text(self._markdown(), encoding="utf-8")

    def _markdown(self) -> str:
        recipe = ", ".join(
            f"{name} {value}" for name, value in self.recipe.items() if value or name == "seed"
        )
        own_examples = (
            "\nTraining can also draw on the model-labelled examples in `nlp/training/examples`."
        )
        rows = {"this model": self.scores} | ({self.rival: self.rival_scores} if self.rival else {})
        return "\n".join(
            [
                f"# {self.kind} {self.version}\n",
                "Written by `foodhunter train`. The weights are derived from the data below.\n",
                "```sh",
                *self.earlier,
                f"{self.command}\n```\n",
                f"Recipe: {recipe}.\n",
                f"## Data\n\n{self.rows:,} rows in the last run. All runs drew on:\n",
                *(f"- {name}: {_terms(name)}" for name in self.data),
                f"{own_examples * self.recipe.get('augmented', True)}\n",
                f"## Scores\n\nOn {self.scored_on}:\n",
                table(rows),
            ]
        )


def table(rows: Mapping[str, Scores]) -> str:
    names = list(next(iter(rows.values())))
    lines = [["", *names], ["---"] * (len(names) + 1)]
    lines += [
        [row, *(_figure(name, scores[name]) for name in names)] for row, scores in rows.items()
    ]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def _figure(name: str, value: float) -> str:
    return f"{value:.1f}" if name.endswith(("_ms", "_mb")) else f"{value:.3f}"


def short_name(file: Path) -> str:
    """A card travels with its model, so it holds no more of a path than identifies the file."""
    return f"{file.resolve().parent.name}/{file.name}"


def portable(word: str) -> str:
    """Shorten the path in a word of a command: `PATH`, `--dev=PATH` or `spacy:PATH`."""
    path = re.sub(r"^(--[\w-]+=)?(spacy:|encoder:)?", "", word)
    is_path = "/" in path and os.path.exists(path)
    return word.removesuffix(path) + short_name(Path(path)) if is_path else word


def fingerprint(parts: Iterable[object]) -> str:
    """The same data and recipe give the same version, which is how a run finds its checkpoint."""
    digest = hashlib.sha256()
    for part in parts:
        digest.update(repr(part).encode())
    return digest.hexdigest()[:8]


def digest(path: Path) -> list[str]:
    """Tell a file of vectors, or a folder's weights, from others of the same name."""
    weights = (f for f in sorted(path.glob("*")) if f.suffix in (".onnx", ".safetensors", ".bin"))
    digests = []
    for file in [path] if path.is_file() else weights:
        with file.open("rb") as content:
            digests.append(hashlib.file_digest(content, "sha256").hexdigest())
    return digests


def finish(card: Card, folder: Path) -> None:
    card.write(folder)
    shutil.rmtree(folder / "checkpoints", ignore_errors=True)


def _terms(name: str) -> str:
    folder, _, file = name.partition("/")
    return _TERMS.get(file.partition("-")[0]) or _TERMS.get(folder, "terms not known")
