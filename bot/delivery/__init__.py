"""Carries updates in and replies out, losing neither."""
