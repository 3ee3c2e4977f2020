"""Retrained models in the data folder, and which of them are live."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

SHIPPED = "shipped"


class ModelStore:
    """`root/<kind>/<version>/` holds a model; `root/<kind>/live.json` lists those promoted."""

    def __init__(self, root: Path, shipped: Mapping[str, Path]) -> None:
        self._root, self._shipped = root, shipped

    def live(self, kind: str) -> str:
        return self._history(kind)[-1]

    def has_history(self, kind: str) -> bool:
        return len(self._history(kind)) > 1

    def versions(self, kind: str) -> list[str]:
        cards = sorted((self._root / kind).glob("*/card.json"), key=os.path.getmtime)
        return [SHIPPED, *(card.parent.name for card in cards)]

    def folder(self, kind: str, version: str | None = None) -> Path:
        version = version or self.live(kind)
        return self._shipped[kind] if version == SHIPPED else self._root / kind / version

    def card(self, kind: str, version: str) -> dict[str, Any]:
        """The stock embedder has none."""
        file = self.folder(kind, version) / "card.json"
        return dict(json.loads(file.read_bytes())) if file.exists() else {}

    def promote(self, kind: str, version: str) -> None:
        self._write(kind, [*self._history(kind), version])

    def roll_back(self, kind: str) -> None:
        self._write(kind, self._history(kind)[:-1])

    def _history(self, kind: str) -> list[str]:
        file = self._root / kind / "live.json"
        return list(json.loads(file.read_bytes())) if file.exists() else [SHIPPED]

    def _write(self, kind: str, history: list[str]) -> None:
        partial = self._root / kind / f"live.{os.getpid()}.json"
        partial.parent.mkdir(parents=True, exist_ok=True)
        partial.write_text(json.dumps(history))
        partial.replace(partial.with_name("live.json"))  # atomic: a reader sees old or new
