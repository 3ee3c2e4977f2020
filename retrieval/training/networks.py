"""The two RankNets. Each gives one item a score; training compares scores in pairs."""

import torch
from torch import Tensor, nn

from retrieval.records import DIMENSIONS


class PlaceNet(nn.Module):
    def __init__(self, features: int, hidden: int = 16) -> None:
        super().__init__()
        self.linear = nn.Linear(features, 1)
        self.hidden = nn.Sequential(nn.Linear(features, hidden), nn.GELU(), nn.Linear(hidden, 1))

    def forward(self, features: Tensor) -> Tensor:
        scores: Tensor = self.linear(features) + self.hidden(features)
        return scores[..., 0]


class SentenceNet(nn.Module):
    """Beside the features, it learns which kinds of sentence answer which kinds of question."""

    def __init__(self, features: int, kinds: int = 48, hidden: int = 48) -> None:
        super().__init__()
        self.dropout = nn.Dropout(0.3)
        self.sentence_kind = nn.Linear(DIMENSIONS, kinds, bias=False)
        self.question_kind = nn.Linear(DIMENSIONS, kinds, bias=False)
        self.score = PlaceNet(features + 1, hidden)

    def forward(self, features: Tensor, vectors: Tensor, question: Tensor) -> Tensor:
        kinds = self.sentence_kind(self.dropout(vectors)) * self.question_kind(
            self.dropout(question)
        )
        scores: Tensor = self.score(torch.cat([features, kinds.sum(-1, keepdim=True)], -1))
        return scores
