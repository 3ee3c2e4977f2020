"""Encoders that start from nothing. They are called as a Hugging Face one is."""

import math
from typing import cast

import torch
from torch import Tensor, nn
from torch.func import functional_call
from transformers import BertConfig, BertModel
from transformers.modeling_outputs import BaseModelOutput

from nlp.training.backbone import pick

HEADS, FEED_FORWARD = 4, 512
POSITIONS = 4096


class BiLstm(nn.Module):
    """Two LSTMs, since one with packed rows trains several times slower on a CPU."""

    def __init__(self, embedding: nn.Embedding, width: int, dropout: float) -> None:
        super().__init__()
        self.embedding, self.dropout = embedding, nn.Dropout(dropout)
        self.forwards, self.backwards = (
            nn.LSTM(embedding.embedding_dim, width, batch_first=True) for _ in range(2)
        )

    def forward(self, input_ids: Tensor, attention_mask: Tensor | None) -> BaseModelOutput:
        words = self.dropout(self.embedding(input_ids))
        mask = torch.ones_like(input_ids) if attention_mask is None else attention_mask
        mirrored = mask.sum(1, keepdim=True) - mask.cumsum(1)  # the padding stays at the end
        behind = pick(self._read(self.backwards, pick(words, mirrored)), mirrored)
        return BaseModelOutput(torch.cat([self._read(self.forwards, words), behind], -1))

    def _read(self, lstm: nn.LSTM, words: Tensor) -> Tensor:
        if self.training and self.dropout.p:
            # Recurrent dropout, which torch lacks: the same units are dropped at every step.
            weight = lstm.get_parameter("weight_hh_l0")
            dropped = weight * self.dropout(torch.ones_like(weight[0]))
            return cast(Tensor, functional_call(lstm, {"weight_hh_l0": dropped}, words)[0])
        return cast(Tensor, lstm(words)[0])


class Transformer(nn.Module):
    """The encoder of Vaswani et al., which is BERT's with ReLU and fixed positions."""

    def __init__(self, embedding: nn.Embedding, width: int, layers: int, dropout: float) -> None:
        super().__init__()
        self.embedding, given = embedding, embedding.embedding_dim
        self.widen = nn.Identity() if given == width else nn.Linear(given, width)
        config = BertConfig(
            vocab_size=1,
            hidden_size=width,
            num_hidden_layers=layers,
            num_attention_heads=HEADS,
            intermediate_size=FEED_FORWARD,
            hidden_act="relu",
            hidden_dropout_prob=dropout,
            attention_probs_dropout_prob=0,
            max_position_embeddings=POSITIONS,
        )
        config._attn_implementation = "eager"
        self.body = BertModel(config, add_pooling_layer=False)
        self.body.embeddings.word_embeddings = nn.Identity()  # type: ignore[assignment]
        self.body.embeddings.position_embeddings = nn.Embedding.from_pretrained(_waves(width))
        for depth, layer in enumerate(self.body.encoder.layer, 1):
            for linear in (part for part in layer.modules() if isinstance(part, nn.Linear)):
                # Depth-scaled initialisation (Zhang, Titov and Sennrich, 2019).
                nn.init.xavier_uniform_(linear.weight, gain=1 / math.sqrt(depth))

    def forward(self, input_ids: Tensor, attention_mask: Tensor | None) -> BaseModelOutput:
        words = self.widen(self.embedding(input_ids))
        output: BaseModelOutput = self.body(inputs_embeds=words, attention_mask=attention_mask)
        return output


def _waves(width: int) -> Tensor:
    angles = torch.arange(POSITIONS)[:, None] / 10_000 ** (torch.arange(0, width, 2) / width)
    return torch.stack([angles.sin(), angles.cos()], -1).flatten(1)
