"""Sends within Telegram's limits, and keeps trying through its outages."""

import logging
from collections.abc import Callable, Coroutine
from typing import Any

from aiolimiter import AsyncLimiter
from cachetools import LRUCache
from telegram.error import BadRequest, NetworkError, RetryAfter
from telegram.ext import BaseRateLimiter
from tenacity import AsyncRetrying, RetryCallState, retry_if_exception, stop_after_delay

log = logging.getLogger(__name__)

PRIVATE_PACE, GROUP_PACE = (4, 4), (20, 60)  # messages in so many seconds
KEEP_TRYING_SECONDS = 24 * 3600
PROMPT_SECONDS = 10  # an answer to a tap or an inline query is useless later


class Pacer(BaseRateLimiter[float]):
    """`rate_limit_args` is how many seconds to keep trying for."""

    def __init__(self, rate: float) -> None:
        self._overall = AsyncLimiter(max(rate, 1), max(rate, 1) / rate) if rate else None
        self._chats = LRUCache[int, AsyncLimiter](10_000)

    async def initialize(self) -> None:
        """It holds nothing that needs opening."""

    async def shutdown(self) -> None:
        """Or closing."""

    async def process_request(
        self,
        callback: Callable[..., Coroutine[Any, Any, Any]],
        args: Any,
        kwargs: dict[str, Any],
        endpoint: str,
        data: dict[str, Any],
        rate_limit_args: float | None,
    ) -> Any:
        async def attempt() -> Any:
            if self._overall and endpoint.startswith(("send", "edit")):
                chat = data["chat_id"]
                pace = AsyncLimiter(*(GROUP_PACE if chat < 0 else PRIVATE_PACE))
                await self._chats.setdefault(chat, pace).acquire()
                await self._overall.acquire()
            return await callback(*args, **kwargs)

        seconds = rate_limit_args or (KEEP_TRYING_SECONDS if "chat_id" in data else PROMPT_SECONDS)
        retrying = AsyncRetrying(
            retry=retry_if_exception(is_passing),
            wait=_pause,
            stop=stop_after_delay(seconds),
            before_sleep=lambda state: log.warning("%s failed; trying again.", endpoint),
            reraise=True,
        )
        return await retrying(attempt)


def is_passing(error: BaseException) -> bool:
    """`BadRequest` is a kind of `NetworkError`, but sending it again would change nothing."""
    return isinstance(error, RetryAfter | NetworkError) and not isinstance(error, BadRequest)


def _pause(state: RetryCallState) -> float:
    error = state.outcome.exception() if state.outcome else None
    if isinstance(error, RetryAfter):
        wait = error.retry_after
        return wait if isinstance(wait, int) else wait.total_seconds()
    return float(min(0.25 * 2 ** min(state.attempt_number, 7), 30))
