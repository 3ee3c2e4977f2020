"""A linear model on the TF-IDF of a text's tokens and pairs of tokens."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

BUCKETS = 524_287  # a prime; pairs are hashed into it, so no list of them has to be kept
_SCATTER = 300_007


class Ngrams(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.rarity = nn.Embedding.from_pretrained(torch.ones(BUCKETS, 1))
        self.votes = nn.Embedding.from_pretrained(torch.zeros(BUCKETS, 5), freeze=False)
        self.bias = nn.Parameter(torch.zeros(5))

    def count(self, texts: Sequence[list[int]]) -> None:
        """Set the inverse document frequencies."""
        found_in = torch.zeros(BUCKETS)
        for ids in texts:
            found_in[_grams(torch.tensor([ids]))] += 1
        self.rarity.weight[:, 0] = 1 + ((1 + len(texts)) / (1 + found_in)).log()

    def logits(self, ids: Tensor, mask: Tensor | None = None) -> Tensor:
        grams = _grams(ids)
        weights = self.rarity(grams)
        if mask is not None:
            weights = weights * torch.cat([mask, mask[:, 1:]], 1)[..., None]
        logits: Tensor = (weights * self.votes(grams)).sum(1) / weights.square().sum(1).sqrt()
        return logits + self.bias

    def forward(self, ids: Tensor, mask: Tensor, stars: Tensor) -> Tensor:
        return nn.functional.cross_entropy(self.logits(ids, mask), stars - 1)


def _grams(ids: Tensor) -> Tensor:
    return torch.cat([ids, (ids[:, :-1] + 1) * _SCATTER + ids[:, 1:]], 1) % BUCKETS
