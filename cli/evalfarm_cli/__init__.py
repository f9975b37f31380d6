"""The evalfarm command."""
