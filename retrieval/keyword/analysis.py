"""Text to index terms.

Both indexes are handed finished terms, because one trained ranker reads their scores and their
own analysers disagree: on word breaks, and even on the version of the Snowball stemmer.
"""

import re
import unicodedata

from tantivy import Filter, TextAnalyzerBuilder, Tokenizer

MAX_QUERY_TERMS = 64
MAX_TERM_BYTES = 64

# Lucene leaves a document without terms out of BM25's statistics and tantivy counts it.
# This term, which no query yields, makes both count it.
NO_TERMS = "_"

# "no" and "not" are absent on purpose: they carry a review's meaning.
STOP_WORDS = (
    "a an and are as at be but by for i if in into is it its of on or such that the their then "
    "there these they this to was were will with"
)

_ACCENTS_AND_SURROGATES = re.compile("[\u0300-\u036f\ud800-\udfff]")
# "chef's" is "chef" and "I'll" is not "ill"; "don't" is "dont", as people often type it.
_APOSTROPHES = re.compile(r"['\u2019\u02bc](?:(?<=\w.)(?:s|d|m|ll|re|ve)\b)?")
_CJK_RUN = re.compile("[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U000323af]+")


def _words() -> TextAnalyzerBuilder:
    return (
        TextAnalyzerBuilder(Tokenizer.regex(r"[\p{L}\p{N}][\p{L}\p{N}\p{M}]*"))
        .filter(Filter.remove_long(MAX_TERM_BYTES))
        .filter(Filter.ascii_fold())
        .filter(Filter.lowercase())
        .filter(Filter.custom_stopword(STOP_WORDS.split()))
    )


_unstemmed, _stemmed = _words().build(), _words().filter(Filter.stemmer("english")).build()


def document_terms(text: str, *, stem: bool = True) -> str:
    """The terms to index, separated by spaces."""
    return " ".join(_terms(text, stem)) or NO_TERMS


def query_terms(text: str) -> list[str]:
    """The first distinct terms of a query."""
    return list(dict.fromkeys(_terms(text)))[:MAX_QUERY_TERMS]


def _terms(text: str, stem: bool = True) -> list[str]:
    if not text.isascii():
        bare = _ACCENTS_AND_SURROGATES.sub("", unicodedata.normalize("NFKD", text))
        text = _CJK_RUN.sub(_characters_and_pairs, unicodedata.normalize("NFC", bare))
    return (_stemmed if stem else _unstemmed).analyze(_APOSTROPHES.sub("", text.casefold()))


def _characters_and_pairs(match: re.Match[str]) -> str:
    """CJK has no spaces: characters find a word anywhere, and pairs rank the exact one first."""
    run = match.group()
    return " ".join(["", *run, *(run[i : i + 2] for i in range(len(run) - 1)), ""])
