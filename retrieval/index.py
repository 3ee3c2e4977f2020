"""What every index has in common: SQL is the truth, and an index only follows it."""

from collections.abc import Collection, Iterable
from typing import NamedTuple, Protocol, TypeVar

E_contra = TypeVar("E_contra", contravariant=True)


class Bookmark(NamedTuple):
    """How far into SQL's change log an index has read."""

    epoch: str  # changes when every index must start afresh: erasure, reindex, another database
    revision: int


class IndexUnavailable(Exception):
    """The index cannot be used for now. The message is one line, and safe to log."""


class Index(Protocol[E_contra]):
    """Safe to search from any thread. Any method may raise `IndexUnavailable`."""

    def bookmark(self) -> Bookmark | None:
        """Where the index stands, or None if it needs a rebuild: new, deleted or corrupt.

        If processes share the index, searches after this call see what others have written.
        """

    def update(
        self, entries: Iterable[E_contra], removed: Collection[int], bookmark: Bookmark
    ) -> None:
        """Drop `removed`, then add or replace `entries` by id. Searchable on return.

        Refused unless the index is in the bookmark's epoch.
        """

    def rebuild(self, entries: Iterable[E_contra], bookmark: Bookmark) -> None:
        """Replace everything, leaving no trace of a dropped entry on disk. Searches go on."""

    def close(self) -> None: ...


def require_epoch(current: Bookmark | None, wanted: Bookmark) -> None:
    """A few changes written to a lost index must never pass for the whole of it."""
    if current is None or current.epoch != wanted.epoch:
        raise IndexUnavailable("The index must be rebuilt before it is updated")
