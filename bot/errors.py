"""Failures that a person can put right."""


class Refusal(Exception):
    """The request cannot be met. The message is plain text for whoever made it."""
