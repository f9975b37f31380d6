"""Journeys: a vision model reaches goals on a page with the mouse and keyboard, as a person would."""

from evalfarm_capture.journeys.journey import Journey, open_journey

__all__ = ["Journey", "open_journey"]
