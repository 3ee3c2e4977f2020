"""A sentence is held as the signs of its vector: 64 bytes, compared by Hamming distance.

The ranker then reads the full vectors of the few that are found.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from retrieval.query import Query
from retrieval.records import DIMENSIONS, SENTENCE, Floats, Ints, unpack
from retrieval.vectors import Entry

Codes = NDArray[np.uint8]

CODE_BYTES = 64  # a size that FAISS has a fast path for
LATEST = 1000  # sentences in a centroid
_SIGN_BYTES = DIMENSIONS // 8
# Further bits say whether a sentence praises or complains. Vectors barely tell the two apart,
# and without these the complaints about a much-praised dish would never become candidates.
_SIDES = {
    "praise": slice(_SIGN_BYTES, _SIGN_BYTES + 2),
    "complaint": slice(_SIGN_BYTES + 2, _SIGN_BYTES + 5),
}
_YES, _NO_MATTER = 0xFF, 0x0F


class Rows(NamedTuple):
    """One row a sentence."""

    codes: Codes
    reviews: Ints
    places: Ints


def encode(entries: Iterable[Entry]) -> Rows:
    known = [(entry.id, entry.place_id, entry.sentences or b"") for entry in entries]
    sentences, counts = unpack([packed for _, _, packed in known], SENTENCE)
    codes = np.zeros((len(sentences), CODE_BYTES), np.uint8)
    codes[:, :_SIGN_BYTES] = np.packbits(sentences["vector"] > 0, axis=1)
    for side, bits in _SIDES.items():
        codes[sentences[side].any(1), bits] = _YES
    ids = np.array([row[:2] for row in known], np.int64).reshape(-1, 2)
    return Rows(codes, ids[:, 0].repeat(counts), ids[:, 1].repeat(counts))


def encode_query(query: Query) -> Codes:
    code = np.zeros(CODE_BYTES, np.uint8)
    code[:_SIGN_BYTES] = np.packbits(query.vector + query.focus_vector > 0)
    code[_SIDES["praise"]] = _YES if query.wish.praise > 0.5 else _NO_MATTER
    code[_SIDES["complaint"]] = _YES if query.wish.is_for_complaints else _NO_MATTER
    return code


def sides(code: Codes) -> list[str]:
    """Return the sides that a sentence takes, or that a question is after."""
    return [side for side, bits in _SIDES.items() if code[bits.start] == _YES]


def direction(codes: Codes) -> Floats:
    signs = np.unpackbits(codes[:, :_SIGN_BYTES], axis=1)
    total = 2 * signs.sum(0, dtype=np.float32) - len(codes)
    unit: Floats = total / max(float(np.linalg.norm(total)), 1)
    return unit
