"""Runs where `evalfarm run` was typed, after a run that did not pass. A real hook might post to a chat."""


def list_screenshots(run, screenshots):
    for shot in screenshots:
        print(f"{run.id}: {shot.attempt.eval} left {shot.path} ({len(shot.read())} bytes)")
