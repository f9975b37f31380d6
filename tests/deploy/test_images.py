import subprocess

import pytest

from tests.farm import REPOSITORY


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["worker"], "worker is neither an option nor one of: guest sandbox services capture-node"),
        (["--push"], "--push needs --registry"),
        (["--builder", "kaniko"], "--builder is docker or buildah"),
        (["--tag"], "--tag needs a value"),
    ],
)
def test_build_images_names_a_mistake_before_it_builds_anything(arguments, message):
    done = subprocess.run([REPOSITORY / "scripts/build-images", *arguments], capture_output=True, text=True)
    assert done.returncode and message in done.stderr
