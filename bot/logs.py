"""Logs to standard error, with the token struck out whichever library prints it."""

import logging
import re

_TOKEN = re.compile(r"\d{5,}(?::|%3A)[\w-]{20,}")


class _Redacting(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return _TOKEN.sub("<token>", super().format(record))


def configure(level: int) -> None:
    """Only our own messages are shown below warnings; libraries' can hold people's text."""
    handler = logging.StreamHandler()
    handler.setFormatter(_Redacting("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("bot").setLevel(level)
    for name in ("pysolr", "telegram"):  # they log whole requests and updates on a failure
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)
