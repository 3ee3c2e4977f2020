"""Text in; stars, tags, intent and vectors out."""

LONGEST_TEXT = 20_000  # characters
