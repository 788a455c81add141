import pytest

from harness import REPOSITORY


@pytest.fixture(autouse=True)
def dist():
    if not (folder := REPOSITORY / "dist").exists():
        pytest.skip("needs ./dev dist")
    return folder
