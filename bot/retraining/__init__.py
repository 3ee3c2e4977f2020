"""Retraining for maintainers: data in, a scored and described model out. The bot never needs it."""
