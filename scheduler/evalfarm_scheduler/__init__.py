"""The scheduler: HTTP API, dispatch, statistics, retention, history and the studio."""
