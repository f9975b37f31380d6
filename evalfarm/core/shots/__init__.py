"""A shot is one go at a capture, on a capture node: its job, its reports, and its ticket in Redis."""
