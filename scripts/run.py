"""`foodhunter run`."""

from scripts.common import settings


def run() -> None:
    """Run the bot on Telegram."""
    import asyncio

    from bot.app import App
    from bot.delivery import running

    given = settings()
    bot = running.telegram_bot(given)
    with App(given) as app:
        asyncio.run(running.run(app, bot))
