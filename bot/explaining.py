"""Words, in one line, the failures that are not the program's fault."""

from sqlalchemy.exc import DatabaseError, IntegrityError, ProgrammingError

from bot.errors import Refusal
from nlp.embedder import DownloadFailed
from storage.database import NewerDatabase
from storage.files.tables import BadFile


def explain(error: Exception) -> str | None:
    """Return None for a fault of our own, which deserves its traceback."""
    if isinstance(error, Refusal | BadFile | DownloadFailed | NewerDatabase):
        return str(error)
    if isinstance(error, DatabaseError) and not isinstance(
        error, IntegrityError | ProgrammingError
    ):
        return f"Cannot use the database: {' '.join(str(error.orig).split())}"
    if isinstance(error, OSError):
        return (
            f"{error.filename}: {error.strerror}"
            if error.filename
            else str(error).partition("\n")[0]
        )
    return None
