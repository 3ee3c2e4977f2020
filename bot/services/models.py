"""The live models, each loaded on first use."""

import os
import threading
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from bot.errors import Refusal
from nlp.embedder import Embedder, stock_runtime
from nlp.intent import IntentModel
from nlp.runtime import SHIPPED, Runtime
from nlp.stars import StarModel
from nlp.tags import SpanTagger, Tagger
from retrieval import ranknet
from storage.model_store import ModelStore

T = TypeVar("T")
R = TypeVar("R")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

LOADERS: dict[str, Callable[[Path], Any]] = {
    "stars": StarModel,
    "tags": lambda folder: SpanTagger(Runtime.load(folder)),
    "intent": lambda folder: IntentModel(Runtime.load(folder)),
    "embedder": lambda folder: Embedder(
        Runtime.load(folder) if folder.exists() else stock_runtime()
    ),
    "ranker": ranknet.RankNet,
}


def model_store(data_dir: Path) -> ModelStore:
    shipped = {kind: SHIPPED / kind for kind in LOADERS} | {"ranker": ranknet.SHIPPED}
    return ModelStore(data_dir / "models", shipped)


class Models:
    def __init__(self, store: ModelStore, tagger: str = "model", /, **instead: Path) -> None:
        """`instead` names folders to use in place of live models, to try a candidate."""
        self.store, self._tagger, self._instead = store, tagger, instead
        self._loaded: dict[str, tuple[Path, Any]] = {}
        self.beside = ThreadPoolExecutor(CORES, "model").submit  # so that two passes overlap
        self._loading = {kind: threading.Lock() for kind in LOADERS}

    @property
    def stars(self) -> StarModel:
        return self._get("stars", StarModel)

    @property
    def tags(self) -> Tagger:
        return self._get("tags", Tagger)

    @property
    def intent(self) -> IntentModel:
        return self._get("intent", IntentModel)

    @property
    def embedder(self) -> Embedder:
        return self._get("embedder", Embedder)

    @property
    def ranker(self) -> ranknet.RankNet:
        return self._get("ranker", ranknet.RankNet)

    def describe(self, text: str, *, explained: bool = False) -> dict[str, Any]:
        """Return all that the models say of a text, as `analyze --json` prints it."""
        rating, shown = (
            self.stars.rate(text),
            ("label", "target_span", "opinion_span", "sentiment", "topic"),
        )
        found: dict[str, Any] = {
            "stars": rating.stars,
            "probabilities": [round(chance, 5) for chance in rating.probabilities],
            "intent": self.intent.read(text).intent,
            "tags": [{name: getattr(tag, name) for name in shown} for tag in self.tags.tag(text)],
        }
        if explained:
            from nlp.explaining import explain

            found["explanation"] = [each._asdict() for each in explain(self.stars, text)]
        return found

    def load_all(self) -> None:
        list(in_parallel(partial(self._get, type_=object), LOADERS))

    def follow_promotions(self) -> None:
        """Swap in models promoted since they were loaded. Work in hand keeps the old ones."""
        for kind, (folder, _) in list(self._loaded.items()):
            if folder != self._folder(kind):
                self._load(kind)

    def _get(self, kind: str, type_: type[T]) -> T:
        with self._loading[kind]:
            if kind not in self._loaded:
                self._load(kind)
        model = self._loaded[kind][1]
        assert isinstance(model, type_)
        return model

    def _load(self, kind: str) -> None:
        folder = self._folder(kind)
        by_rule = kind == "tags" and self._tagger == "rules"
        self._loaded[kind] = folder, self._rule_tagger() if by_rule else LOADERS[kind](folder)

    def _rule_tagger(self) -> Tagger:
        try:
            from nlp.rule_tagger import RuleTagger

            return RuleTagger(lambda phrase: self.stars.rate(phrase))
        except (ImportError, OSError):
            raise Refusal(
                "FOODHUNTER_TAGGER=rules needs spaCy. In a clone, run: "
                "pip install '.[rules]' && python -m spacy download en_core_web_sm"
            ) from None

    def _folder(self, kind: str) -> Path:
        return self._instead.get(kind) or self.store.folder(kind)


def in_parallel(work: Callable[[T], R], items: Collection[T]) -> Iterator[R]:
    """Map on every core, in order. Models release the interpreter while they run."""
    if len(items) == 1:
        yield from map(work, items)
        return
    rest = iter(items)
    with ThreadPoolExecutor(CORES) as threads:
        while batch := list(islice(rest, 128 * CORES)):  # so that Ctrl-C has little to wait for
            yield from threads.map(work, batch)
