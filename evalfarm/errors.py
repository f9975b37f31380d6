"""The errors that an eval can see."""


class EvalfarmError(Exception):
    """The root of every error that evalfarm raises."""


class UsageError(EvalfarmError):
    """An eval, an option, a setting or a command is wrong. The message says how to mend it."""


class CaptureFailed(EvalfarmError):
    """The app spoiled a capture: it never answered, never loaded, hung, or a journey got stuck.

    Left alone it fails the attempt. Caught, it fails nothing.
    """


class FileMissing(EvalfarmError, FileNotFoundError):
    """The sandbox has no readable file at the path that the eval asked for."""


class BrowserDisabled(EvalfarmError):
    """`c.capture` was called with `capture.browser = false` or `EVALFARM_CAPTURE_BROWSER=0`."""
