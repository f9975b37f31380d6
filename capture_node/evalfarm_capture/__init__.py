"""The capture node: browses a sandbox's app and stores the screenshot."""
