"""Words a tag for people to read, and for counting."""

import re

from nlp.text import Span

_WORD = re.compile(r"[$\w]+(?:[.'’]\w+)*")
_CONTRACTED_NOT = re.compile(
    r"\w*n['’]t|cannot|(?:is|was|are|were|do|does|did|would|could|ai|ca)nt"
)
_NEGATION_JUST_BEFORE = re.compile(
    rf"\b(?:not|never|{_CONTRACTED_NOT.pattern})\s+"
    r"(?:(?:a|an|the|at all|very|so|too|that|as|really|quite|even|exactly|overly)\s+){0,2}$"
)
_FILLERS = {"very", "so", "really", "super", "the", "a", "an", "that", "is", "was", "did"}
_SAME_THING = {
    "line": "queue",
    "q": "queue",
    "waiting time": "wait",
    "wait time": "wait",
    "pricing": "price",
    "serving": "portion",
    "portion size": "portion",
    "serving size": "portion",
    "aunty": "auntie",
    "ambiance": "ambience",
    "atmosphere": "ambience",
    "waitstaff": "staff",
    "wait staff": "staff",
}
_PLURALS = (
    (re.compile(r"(?<!cook)(?<!brown)(?<!smooth)(?<!vegg)(?<!aunt)(?<=\w{3})ies$"), "y"),
    (re.compile(r"(?:(?<=[cs]h)|(?<=x|z)|(?<=ss)|(?<=ato))es$"), ""),
    (re.compile(r"(?<!\bfrie)(?<=\w{2}[^su'’\W])s$"), ""),
)


def label(text: str, target: Span, opinion: Span) -> str:
    """Join opinion and target, as in "tender-chicken-rice" or "not-fresh-fish"."""
    said = _words(text[slice(*opinion)])
    said = ["not" if _CONTRACTED_NOT.fullmatch(word) else word for word in said]
    if len(said) > 1:
        said = [word for word in said if word not in _FILLERS] or said
    # The model's span may leave out a "too" or a "not", without which the label would mislead.
    before = text[max(0, opinion[0] - 40) : opinion[0]].lower()
    if re.search(r"\btoo $", before) and not _NEGATION_JUST_BEFORE.search(before):
        said.insert(0, "too")
    if _NEGATION_JUST_BEFORE.search(before) and "not" not in said:
        said.insert(0, "not")
    return "-".join(said + _words(text[slice(*target)]))


def subject(target: str) -> str:
    """Give "Queues" and "line" the same form, "queue"."""
    phrase = " ".join(_words(target))
    for plural, ending in _PLURALS:
        phrase, changed = plural.subn(ending, phrase)
        if changed:
            break
    return _SAME_THING.get(phrase, phrase)


def _words(text: str) -> list[str]:
    return _WORD.findall(text.lower()) or text.split()
