"""Talking to a scheduler."""
