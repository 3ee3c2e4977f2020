"""What every index has in common: SQL is the truth, and an index only follows it."""

from typing import NamedTuple


class Bookmark(NamedTuple):
    """How far into SQL's change log an index has read."""

    epoch: str  # changes when every index must start afresh: erasure, reindex, another database
    revision: int


class IndexUnavailable(Exception):
    """The index cannot be used for now. The message is one line, and safe to log."""
