"""Tokenizers learnt from the reviews, for the models that start from nothing."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, trainers
from tokenizers.processors import TemplateProcessing

from nlp import cleaning
from nlp.training.stars.design import Design

WORDS, BYTE_PAIRS = 50_000, 25_000
SPECIAL = ["<PAD>", "<UNK>", "<CLS>"]


def learn(design: Design, prepared: Sequence[str]) -> Tokenizer:
    common: dict[str, Any] = {"special_tokens": SPECIAL, "show_progress": False}
    trainer: trainers.Trainer
    if design.tokenizer == "bpe":
        tokenizer = Tokenizer(models.BPE())
        tokenizer.pre_tokenizer, tokenizer.decoder = (
            pre_tokenizers.ByteLevel(),
            decoders.ByteLevel(),
        )
        every_byte = pre_tokenizers.ByteLevel.alphabet()
        trainer = trainers.BpeTrainer(vocab_size=BYTE_PAIRS, initial_alphabet=every_byte, **common)
    else:
        tokenizer = Tokenizer(models.WordLevel(unk_token="<UNK>"))
        tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
        trainer = trainers.WordLevelTrainer(vocab_size=WORDS, **common)
    tokenizer.normalizer = normalizers.Lowercase()
    tokenizer.train_from_iterator(prepared, trainer)
    if design.pooling == "first":
        marker = "<CLS>", SPECIAL.index("<CLS>")
        tokenizer.post_processor = TemplateProcessing("<CLS> $A", special_tokens=[marker])
    return tokenizer


def spellings(design: Design, tokenizer: Tokenizer, texts: Sequence[str]) -> list[str]:
    """Return the word that each token stands for. "realli" is in nobody's vectors."""
    tokens = [tokenizer.decode([at]).strip() for at in range(tokenizer.get_vocab_size())]
    if design.cleaner != "stems":
        return tokens
    counts = Counter(word for text in texts for word in cleaning.clean(text).lower().split())
    commonest = {cleaning.stemmed(word): word for word, _ in reversed(counts.most_common())}
    return [commonest.get(token, token) for token in tokens]
