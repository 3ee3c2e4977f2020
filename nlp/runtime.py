"""Runs an exported model."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

Floats = NDArray[np.float32]

SHIPPED = Path(__file__).with_name("weights")


class Runtime:
    """An ONNX graph and its tokenizer, safe to share between threads.

    It takes one text at a time. Int8 activations are scaled per batch, so a batch would make
    a text's result depend on its neighbours, and on a CPU it would be no faster.
    """

    def __init__(self, graph: Path, tokenizer: Path, version: str) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # cores are shared out between texts instead
        options.enable_mem_pattern = False  # planned per input length, and lengths never settle
        self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        self._inputs = [given.name for given in self._session.get_inputs()]
        self.tokenizer = Tokenizer.from_file(str(tokenizer))
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()
        self.version = version

    @classmethod
    def load(cls, folder: Path) -> "Runtime":
        """Open a folder that `foodhunter train` wrote."""
        version = json.loads((folder / "card.json").read_bytes())["version"]
        return cls(folder / "model.onnx", folder / "tokenizer.json", version)

    def run(self, *rows: list[int]) -> list[Any]:
        """Feed one row to each of the graph's inputs; return one row of each output."""
        feed = {n: np.array([row], np.int64) for n, row in zip(self._inputs, rows, strict=False)}
        return [output[0] for output in self._session.run(None, feed)]
