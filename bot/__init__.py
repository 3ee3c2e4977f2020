"""The Telegram bot. A message passes once through delivery, a handler, a service and a view."""
