"""Fixtures for the tests that drive the built program."""

import pytest

from support import SHARED


@pytest.fixture
def shared():
    """The folder of real logs and reference tools beside the checkout."""
    if not (SHARED / "traces").is_dir():
        pytest.skip("needs the real logs in ../shared")
    return SHARED
