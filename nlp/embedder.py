"""Sentence-BERT vectors."""

from pathlib import Path

import numpy as np

from nlp.runtime import Floats, Runtime

STOCK = "Xenova/all-MiniLM-L6-v2"  # sentence-transformers/all-MiniLM-L6-v2, as int8 ONNX
STOCK_FILES = "onnx/model_quantized.onnx", "tokenizer.json"
LONGEST = 128  # tokens


class DownloadFailed(Exception):
    """The message says what to do about it."""


class Embedder:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self.version = runtime.version

    def embed(self, text: str) -> Floats:
        """Return a unit vector."""
        *ids, end = self._runtime.tokenizer.encode(text).ids
        ids = [*ids[: LONGEST - 1], end]
        [states] = self._runtime.run(ids, [1] * len(ids), [0] * len(ids))
        total: Floats = states.sum(0)
        return total / np.linalg.norm(total)

    def knows(self, word: str) -> bool:
        """Say whether this is a common English word, and so unlikely to be a typo."""
        return self._runtime.tokenizer.token_to_id(word) is not None


def stock_runtime() -> Runtime:
    graph, tokenizer = map(_fetch, STOCK_FILES)
    return Runtime(graph, tokenizer, STOCK)


def _fetch(name: str) -> Path:
    """Only the first start needs the network."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if isinstance(cached := try_to_load_from_cache(STOCK, name), str):
        return Path(cached)
    try:
        return Path(hf_hub_download(STOCK, name))
    except Exception as error:  # the hub's client raises several unrelated families
        raise DownloadFailed(
            f"Could not download the search model {STOCK} (23 MB) from huggingface.co "
            f"({type(error).__name__}). Check the connection, or set HF_ENDPOINT to a mirror, "
            "and run this again. It is needed only once."
        ) from error
