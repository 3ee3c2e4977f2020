"""Serves the two trained RankNets: one scores sentences, the other places."""

from pathlib import Path
from typing import Protocol

import onnxruntime

from retrieval.records import Floats

SHIPPED = Path(__file__).with_name("weights")


class Scorer(Protocol):
    def sentences(self, features: Floats, vectors: Floats, question: Floats) -> Floats: ...

    def places(self, features: Floats) -> Floats: ...


class RankNet:
    def __init__(self, folder: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._sentences, self._places = (
            onnxruntime.InferenceSession(folder / name, options, ["CPUExecutionProvider"])
            for name in ("sentences.onnx", "places.onnx")
        )

    def sentences(self, features: Floats, vectors: Floats, question: Floats) -> Floats:
        feed = {"features": features, "vectors": vectors, "question": question}
        scores: Floats = self._sentences.run(None, feed)[0]
        return scores

    def places(self, features: Floats) -> Floats:
        scores: Floats = self._places.run(None, {"features": features})[0]
        return scores
