"""The encoder under every text model."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoConfig, AutoModel, AutoTokenizer, set_seed

from nlp.training.recipe import Recipe, Unusable

UNKNOWN = -100  # a label that the loss leaves out


class Backbone(NamedTuple):
    encoder: nn.Module
    tokenizer: Tokenizer
    width: int


def pretrained(recipe: Recipe, layers: int | None = None) -> Backbone:
    set_seed(recipe.seed)
    # On a CPU, fused attention trains at two thirds of the plain kind's speed.
    options: dict[str, Any] = {"attn_implementation": "eager", "dtype": torch.float32}
    # Families name these differently. Dropping attention costs a CPU much time, for little.
    dropouts: dict[str, Any] = dict.fromkeys(("hidden_dropout_prob", "dropout"), recipe.dropout)
    dropouts |= dict.fromkeys(("attention_probs_dropout_prob", "attention_dropout"), 0.0)
    try:
        config = AutoConfig.from_pretrained(recipe.base, **dropouts)
        if config.is_encoder_decoder:
            raise ValueError("It has a decoder as well.")
        config.num_hidden_layers = layers or config.num_hidden_layers
        if recipe.continues:  # `restore` loads the weights, once the heads exist too
            encoder = AutoModel.from_config(config, **options)
            tokenizer = Tokenizer.from_file(f"{recipe.base}/tokenizer.json")
        else:
            encoder = AutoModel.from_pretrained(recipe.base, config=config, **options)
            tokenizer = AutoTokenizer.from_pretrained(recipe.base).backend_tokenizer
    except (OSError, ValueError) as problem:
        reason = str(problem).partition("\n")[0]
        raise Unusable(f"The encoder {recipe.base} cannot be loaded. {reason}") from None
    encoder.pooler = None
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return Backbone(encoder, tokenizer, config.hidden_size)


class Network(nn.Module):
    """An encoder and its tokenizer. Subclasses add heads, a loss (`forward`) and `serve`."""

    def __init__(self, backbone: Backbone) -> None:
        super().__init__()
        self.encoder, self.tokenizer, self.width = backbone

    def states(self, ids: Tensor, mask: Tensor | None = None) -> Tensor:
        hidden: Tensor = self.encoder(input_ids=ids, attention_mask=mask).last_hidden_state
        return hidden

    def serve(self, *inputs: Any) -> Any:
        """Compute what the exported model outputs, for one text without padding."""
        raise NotImplementedError


def padded(rows: Sequence[Sequence[int]], filler: int = 0) -> Tensor:
    tensors = [torch.tensor(row, dtype=torch.long) for row in rows]
    return pad_sequence(tensors, batch_first=True, padding_value=filler)


def token_batch(rows: Sequence[Sequence[int]]) -> dict[str, Tensor]:
    return {"ids": padded(rows), "mask": padded([[1] * len(row) for row in rows])}


def masked_mean(states: Tensor, mask: Tensor) -> Tensor:
    return (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)


def pick(states: Tensor, positions: Tensor) -> Tensor:
    """Take the given positions from each row of a batch."""
    if torch.onnx.is_in_onnx_export():  # one row only, and ONNX has a far cheaper way for that
        return states.index_select(1, positions[0])
    return states.gather(1, positions[..., None].expand(-1, -1, states.shape[-1]))
