"""Fixtures for the tests that drive the built program."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest

from installation import BUILD, RELEASE, output_of
from support import SHARED


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail each test that is skipped")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "browser" in item.fixturenames:
            item.add_marker(pytest.mark.slow)


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport(item):
    report = (yield).get_result()
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome, report.longrepr = "failed", f"No test may be skipped. {report.longrepr[-1]}"


@pytest.fixture
def shared():
    """The folder of real logs and reference tools beside the checkout."""
    if not (SHARED / "traces").is_dir():
        pytest.skip("needs the real logs in ../shared")
    return SHARED


@pytest.fixture
def fetched_logs(shared, tmp_path, monkeypatch):
    """Fills a cache with the real logs, as `egret fetch` would."""
    cache = tmp_path / "cache/egret/logs"
    cache.mkdir(parents=True)
    for log in (shared / "traces").iterdir():
        (cache / log.name.replace("metacentrum-2013", "alea-metacentrum")).symlink_to(log)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.fixture
def browser():
    if not shutil.which("chromedriver"):
        pytest.skip("needs chromium, chromium-driver and python3-selenium")
    from browsers import chromium

    with chromium() as driver:
        yield driver


@pytest.fixture(scope="session")
def public_folder():
    """pytest's own folders are closed to other users."""
    with tempfile.TemporaryDirectory(prefix="egret install ") as folder:
        os.chmod(folder, 0o755)
        yield Path(folder)


@pytest.fixture(scope="session")
def prefix(public_folder):
    """The build, installed and then moved. Its users belong in the xdist group `install`, so that it is made once."""
    output_of("cmake", "--install", BUILD, "--prefix", public_folder / "first place")
    return Path(shutil.move(public_folder / "first place", public_folder / "prefix"))


@pytest.fixture
def released_study(tmp_path, monkeypatch):
    """Works in a copy of the release's inputs, with what it wrote from them in `written`."""
    shutil.copytree(RELEASE / "inputs", tmp_path, dirs_exist_ok=True)
    shutil.copytree(RELEASE / "written", tmp_path / "written")
    monkeypatch.chdir(tmp_path)
