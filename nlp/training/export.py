"""Writes a network as int8 ONNX, and reads float weights back from such a file."""

import re
import tempfile
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from accelerate import PartialState
from onnx import numpy_helper
from onnxruntime.quantization import QuantType, quantize_dynamic
from onnxruntime.quantization.quant_utils import add_pre_process_metadata
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from transformers import PreTrainedModel

from nlp.training.backbone import Network
from nlp.training.recipe import Recipe

SMALL_WEIGHT = 20_000  # values; the last layers are this small, and stay exact
_TRANSPOSED, _TURNED_BY_QUANTISER = ".T", "_Transposed"
_REARRANGED = "rearranged.safetensors"  # weights that the graph holds in another form, as an LSTM's


class _Serving(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, *inputs: Tensor) -> Any:
        return self.network.serve(*inputs)


def export(network: Network, folder: Path, **example: list[int]) -> None:
    """Save what `network.serve` computes. `example` has one row for each of its inputs."""
    if not PartialState().is_main_process:
        raise SystemExit  # one process is enough to export and score
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # tracing warns of every Python-side shape check
        torch.onnx.export(
            _Serving(network).eval(),
            tuple(torch.tensor([row]) for row in example.values()),
            f"{scratch}/float.onnx",
            input_names=list(example),
            dynamic_axes={name: {1: f"{name}_length"} for name in example},
            opset_version=20,
            dynamo=False,
        )
        graph = onnx.load(f"{scratch}/float.onnx")
    if rearranged := _name_weights(graph, network):
        save_file(rearranged, folder / _REARRANGED)
    large = {t.name for t in graph.graph.initializer if np.prod(t.dims) > SMALL_WEIGHT}
    add_pre_process_metadata(graph)  # or it advises optimising first, which loading does anyway
    quantize_dynamic(
        graph,
        folder / "model.onnx",
        op_types_to_quantize=["MatMul", "Gather"],
        weight_type=QuantType.QInt8,
        per_channel=True,
        reduce_range=True,  # full-range weights overflow on processors without VNNI
        nodes_to_exclude=[node.name for node in graph.graph.node if large.isdisjoint(node.input)],
    )
    network.tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    if isinstance(network.encoder, PreTrainedModel):
        network.encoder.config.to_json_file(folder / "config.json")


def restore(network: nn.Module, recipe: Recipe) -> None:
    """If `recipe` carries on from an exported model, load the weights it shares with `network`."""
    if not recipe.continues:
        return
    own = {name: weight.shape for name, weight in network.state_dict().items()}
    shared = {n: w for n, w in stored_weights(Path(recipe.base)).items() if own.get(n) == w.shape}
    if missing := network.load_state_dict(shared, strict=False).missing_keys:
        names = ", ".join(missing[:4])
        warnings.warn(f"{recipe.base} has no weights for {names}; they start afresh.", stacklevel=2)


def stored_weights(folder: Path) -> dict[str, Tensor]:
    initializers = onnx.load(folder / "model.onnx").graph.initializer
    stored = {tensor.name: numpy_helper.to_array(tensor) for tensor in initializers}
    for name in [name.removesuffix("_quantized") for name in stored if name.endswith("_quantized")]:
        centred = stored[f"{name}_quantized"].astype(np.float32) - stored[f"{name}_zero_point"]
        stored[name] = centred * stored[f"{name}_scale"]
    weights = load_file(folder / _REARRANGED) if (folder / _REARRANGED).exists() else {}
    for name, values in stored.items():
        own_name, turns = re.subn(rf"({re.escape(_TRANSPOSED)}|{_TURNED_BY_QUANTISER})$", "", name)
        weights[own_name] = torch.tensor(values.T if turns else values)
    return weights


def _name_weights(graph: onnx.ModelProto, network: nn.Module) -> dict[str, Tensor]:
    """Give the graph's weights their names in torch, which the exporter loses by transposing.

    Return the weights that are not to be found in it.
    """
    names: dict[bytes, str] = {}
    for name, weight in network.named_parameters():
        values = weight.detach().numpy()
        names |= {values.T.tobytes(): name + _TRANSPOSED, values.tobytes(): name}
    renamed = {t.name: names.get(t.raw_data, t.name) for t in graph.graph.initializer}
    for tensor in graph.graph.initializer:
        tensor.name = renamed[tensor.name]
    for node in graph.graph.node:
        node.input[:] = [renamed.get(name, name) for name in node.input]
    found = {name.removesuffix(_TRANSPOSED) for name in renamed.values()}
    return {name: w.detach() for name, w in network.named_parameters() if name not in found}
