"""A star model's network: encoder, pooling, head and loss, and perhaps n-grams beside them."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, one_hot

from nlp.training.backbone import Backbone, Network, masked_mean, pick
from nlp.training.stars.design import Design
from nlp.training.stars.ngrams import Ngrams

STAR_WEIGHTS = [0.8, 1.4, 1.4, 1.2, 0.8]  # the second paper's; the middle ratings are the rare ones
USUAL_SHARES = [0.7, 0.3]  # of the encoder and the n-grams, until they are calibrated


def _last(states: Tensor, mask: Tensor) -> Tensor:
    return pick(states, mask.sum(1, keepdim=True) - 1)[:, 0]


def _final_states(states: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
    """Each direction of a BiLSTM ends at the other end of the text."""
    forwards, backwards = states.chunk(2, -1)
    return _last(forwards, mask), backwards[:, 0]


POOLINGS: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "mean": masked_mean,
    "max": lambda states, mask: states.masked_fill(mask[..., None] == 0, -1e4).max(1).values,
    "first": lambda states, _: states[:, 0],
    "last": _last,
    "concat": lambda states, mask: torch.cat(_final_states(states, mask), -1),
    "sum": lambda states, mask: torch.add(*_final_states(states, mask)),
}


def _ordinal(logits: Tensor, labels: Tensor) -> Tensor:
    """Stars are ordered: the second term makes a far miss cost more than a near one."""
    gap = logits.softmax(-1).cumsum(-1) - one_hot(labels, 5).cumsum(-1)
    return cross_entropy(logits, labels) + gap.square().sum(-1).mean()


LOSSES: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "plain": cross_entropy,
    "weighted": lambda logits, labels: cross_entropy(
        logits, labels, logits.new_tensor(STAR_WEIGHTS)
    ),
    "ordinal": _ordinal,
}


class StarNetwork(Network):
    """The encoder and the n-grams each learn alone. `shares` and `shift` then join them."""

    def __init__(self, backbone: Backbone, design: Design, dropout: float) -> None:
        super().__init__(backbone)
        self.design = design
        if design.encoder:
            pooled = self.width // 2 if design.pooling == "sum" else self.width
            self.head = _head(pooled, design.hidden, dropout)
        if design.ngrams:
            self.ngrams = Ngrams()
        shares = USUAL_SHARES if design.encoder and design.ngrams else [1.0]
        self.shares = nn.Parameter(torch.tensor(shares), requires_grad=False)
        self.shift = nn.Parameter(torch.zeros(5), requires_grad=False)

    def logits(self, ids: Tensor, mask: Tensor | None = None) -> Tensor:
        present = torch.ones_like(ids) if mask is None else mask
        logits: Tensor = self.head(POOLINGS[self.design.pooling](self.states(ids, mask), present))
        return logits.float()

    def forward(self, ids: Tensor, mask: Tensor, stars: Tensor) -> Tensor:
        return LOSSES[self.design.loss](self.logits(ids, mask), stars - 1)

    def serve(self, ids: Tensor, whole: Tensor) -> Tensor:
        parts = [self.logits(ids)] if self.design.encoder else []
        if self.design.ngrams:
            parts.append(self.ngrams.logits(whole if self.design.encoder else ids))
        return self.joined(torch.stack(parts, -1)).softmax(-1)

    def joined(self, parts: Tensor) -> Tensor:
        return (parts * self.shares).sum(-1) + self.shift

    def calibrate(self, parts: Tensor, stars: Tensor, *, unseen: bool) -> None:
        """Join the parts so that the probabilities are true of these reviews.

        Reviews that were trained on tell how common each rating is, but not how sure to be.
        """
        joining = [self.shift.requires_grad_()] + ([self.shares.requires_grad_()] if unseen else [])
        optimizer = torch.optim.LBFGS(joining, max_iter=100, line_search_fn="strong_wolfe")

        def loss() -> Tensor:
            optimizer.zero_grad()
            value = cross_entropy(self.joined(parts), stars - 1) + self.shift.square().sum() / 1000
            value.backward()
            return value

        optimizer.step(loss)


def _head(width: int, hidden: int | None, dropout: float) -> nn.Module:
    if hidden is None:
        return nn.Linear(width, 5)
    return nn.Sequential(
        nn.Linear(width, hidden), nn.ReLU(), nn.Dropout(dropout), nn.Linear(hidden, 5)
    )
