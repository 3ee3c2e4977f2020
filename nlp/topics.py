"""Topics by cue words: for the rule tagger, and to label public data, whose own are coarser.

The trained models predict topics themselves.
"""

import re

_CUES = {
    "cleanliness": r"clean\w*|dirt\w*|filth\w*|hygien\w*|sticky|spotless|\w*roach\w*|flies|rats?"
    r"|poisoning|sick|\w*sanitary|toilets?|(?:bath|rest)rooms?",
    "price": r"\w*pric\w+|\w*expensive|cheap\w*|affordable|cost\w*|value|worth|bargains?|deals?"
    r"|bill|budget|broke|ex|money|discounts?",
    "portion": r"portions?|servings?|sizes?|sized|filling|generous|skimpy|stingy|quantity|amount",
    "wait": r"waits?(?! ?staff| ?person)|waited|waiting|queues?|lines?|slow\w*|quick\w*|speed\w*"
    r"|fast(?! food)|prompt\w*|hurry|rush",
    "service": r"service|\w*staff|waiters?|waitress\w*|servers?|cashiers?|managers?|owners?|host\w*"
    r"|bartenders?|aunt(?:y|ie)s?|uncles?|\w*friendly|rude|polite",
    "ambience": r"atmosphere|ambi[ae]nce|decor|music|vibes?|seat\w*|nois\w+|quiet|loud|crowd\w*"
    r"|air-?con\w*|views?|patio|outdoor|interior|co[sz]y",
}
_PATTERNS = {topic: re.compile(rf"\b(?:{cues})\b") for topic, cues in _CUES.items()}
_SIZE = re.compile(r"\b(?:huge|big|large|small|tiny|massive|enormous)\b")


def weak_topic(words: str, category: str | None = None) -> str | None:
    """Guess from the words and a SemEval category, such as FOOD#PRICES. None means unknown."""
    words = words.lower()
    if cued := next((topic for topic, cues in _PATTERNS.items() if cues.search(words)), None):
        return cued
    if category is None:
        return None
    entity, _, attribute = category.partition("#")
    if attribute == "PRICES":
        return "price"
    if entity in ("FOOD", "DRINKS"):
        return "portion" if _SIZE.search(words) else "food"
    return {"SERVICE": "service", "AMBIENCE": "ambience"}.get(entity, "other")
