"""What the store holds about runs. Every stored document is JSON with a `format` number."""
