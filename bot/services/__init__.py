"""What the bot does, with no knowledge of Telegram."""
