"""Contracts between the services."""
