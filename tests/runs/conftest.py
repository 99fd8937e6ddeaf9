import secrets

import pytest


@pytest.fixture(params=["local", "s3"])
def location(request, tmp_path):
    """A place for a run that does not exist yet."""
    if request.param == "local":
        return tmp_path / "run"
    return request.getfixturevalue("s3")(f"runs/{secrets.token_hex(4)}")
