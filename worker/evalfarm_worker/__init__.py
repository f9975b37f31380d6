"""The worker: runs attempts in sandboxes, judges them and asks questions."""
