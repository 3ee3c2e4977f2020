"""The tagger's network: score every short span, then relate the likeliest in pairs."""

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, gelu, pad
from transformers import PreTrainedModel

from nlp.tags import SENTIMENTS, TOPICS
from nlp.training.backbone import UNKNOWN, Network, pick, pretrained
from nlp.training.recipe import Recipe

LONGEST_SPAN = 8  # words
KEPT = 12  # targets, and opinions, that are paired up in one pass
_FAR = 16  # words; greater distances look alike
_HIDDEN = 192


class TagNetwork(Network):
    def __init__(self, recipe: Recipe) -> None:
        super().__init__(pretrained(recipe))
        assert isinstance(self.encoder, PreTrainedModel)
        self.encoder.get_input_embeddings().requires_grad_(False)  # half the time of a step
        self.dropout = nn.Dropout(recipe.dropout)
        self.span_ends = nn.Linear(self.width, 2 * _HIDDEN)
        self.span_length = nn.Parameter(torch.zeros(LONGEST_SPAN, _HIDDEN))
        self.span_kind = nn.Linear(_HIDDEN, 2)
        self.as_target = nn.Linear(2 * self.width, 2 * _HIDDEN)
        self.as_opinion = nn.Linear(2 * self.width, 2 * _HIDDEN)
        self.as_between = nn.Linear(self.width, _HIDDEN)
        self.distance = nn.Embedding(2 * _FAR + 1, _HIDDEN)
        nn.init.normal_(self.distance.weight, std=0.1)
        self.mix = nn.Linear(2 * _HIDDEN, _HIDDEN)
        self.relation = nn.Linear(_HIDDEN, 1 + len(SENTIMENTS))  # 0 is "unrelated"
        self.topic = nn.Linear(_HIDDEN, len(TOPICS))

    def forward(
        self, ids: Tensor, mask: Tensor, firsts: Tensor, lasts: Tensor, tags: Tensor
    ) -> Tensor:
        """`tags` has a row a tag: text, target's span number, opinion's, relation, topic."""
        words = self._words(self.states(ids, mask), firsts, lasts)
        scores = self._span_scores(words, firsts).float()
        text, target, opinion, relation, topic = tags.unbind(1)
        gold = torch.zeros_like(scores)
        gold[text, target, 0] = gold[text, opinion, 1] = 1
        # True spans are always paired, beside the false ones that the model likes best.
        kept = (scores.detach() + 100 * gold).topk(KEPT, dim=1).indices
        relations, topics = self._pairs(words, _bounds(kept[..., 0]), _bounds(kept[..., 1]))

        is_target = kept[text, :, 0] == target[:, None]
        is_opinion = kept[text, :, 1] == opinion[:, None]
        tag, t, o = (is_target[:, :, None] & is_opinion[:, None, :]).nonzero().unbind(1)
        wanted = torch.zeros(relations.shape[:3], dtype=torch.long, device=ids.device)
        wanted[text[tag], t, o] = relation[tag]
        loss = (
            binary_cross_entropy_with_logits(scores, gold, reduction="sum")
            + cross_entropy(relations.flatten(0, 2).float(), wanted.flatten(), reduction="sum")
            + cross_entropy(
                topics[text[tag], t, o].float(), topic[tag], ignore_index=UNKNOWN, reduction="sum"
            )
        )
        return loss / mask.sum()

    def serve(self, ids: Tensor, firsts: Tensor, lasts: Tensor) -> tuple[Tensor, ...]:
        words = self._words(self.states(ids), firsts, lasts)
        scores, kept = self._span_scores(words, firsts).topk(KEPT, dim=1)
        targets, opinions = _bounds(kept[..., 0]), _bounds(kept[..., 1])
        relations, topics = self._pairs(words, targets, opinions)
        # A short text has fewer spans than KEPT; the rest must come out unrelated.
        absent = (scores[:, :, None, 0] < -50) | (scores[:, None, :, 1] < -50)
        relations = relations + pad(1e4 * absent[..., None], (0, len(SENTIMENTS)))
        return targets, opinions, relations.softmax(-1), topics

    def _words(self, states: Tensor, firsts: Tensor, lasts: Tensor) -> Tensor:
        words = self.dropout(pick(states, firsts) + pick(states, lasts)) / 2
        return pad(words, (0, 0, 0, LONGEST_SPAN))  # so that no span runs off the end

    def _span_scores(self, words: Tensor, firsts: Tensor) -> Tensor:
        """Score span number `start * LONGEST_SPAN + length - 1` as a target and as an opinion."""
        starts = torch.arange(firsts.shape[1], device=words.device)
        ends = starts[:, None] + torch.arange(LONGEST_SPAN, device=words.device)
        opening, closing = self.span_ends(words).chunk(2, -1)
        hidden = gelu(opening[:, starts, None] + closing[:, ends] + self.span_length)
        inside = pad(firsts, (0, LONGEST_SPAN))[:, ends] > 0  # token 0 is never a word
        scores: Tensor = self.span_kind(hidden) - 3
        return scores.masked_fill(~inside[..., None], -100).flatten(1, 2)

    def _pairs(self, words: Tensor, targets: Tensor, opinions: Tensor) -> tuple[Tensor, Tensor]:
        def ends(spans: Tensor) -> Tensor:
            return torch.cat([pick(words, spans[..., 0]), pick(words, spans[..., 1])], -1)

        target, target_key = self.as_target(ends(targets))[:, :, None].chunk(2, -1)
        opinion, opinion_key = self.as_opinion(ends(opinions))[:, None].chunk(2, -1)
        gap = opinions[:, None, :, 0] - targets[:, :, None, 0]
        sums = self.as_between(words).float().cumsum(1)
        passed = pick(sums, opinions[..., 0])[:, None] - pick(sums, targets[..., 0])[:, :, None]
        between = passed / (gap + 0.5 * gap.sign() + (gap == 0))[..., None]
        joined = target + opinion + between + self.distance(gap.clamp(-_FAR, _FAR) + _FAR)
        hidden = gelu(self.mix(torch.cat([gelu(joined), target_key * opinion_key], -1)))
        unrelated_first = pad(torch.full_like(hidden[..., :1], 4), (0, len(SENTIMENTS)))
        return self.relation(hidden) + unrelated_first, self.topic(hidden)


def _bounds(numbers: Tensor) -> Tensor:
    """Turn span numbers into first and last words."""
    first = numbers // LONGEST_SPAN
    return torch.stack([first, first + numbers % LONGEST_SPAN], -1)
