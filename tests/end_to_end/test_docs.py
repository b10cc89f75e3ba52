"""The README and the manual are run as a reader would run them."""

import os
import re
import subprocess

import pytest

from support import PROGRAM, ROOT

README = ROOT / "README.md"
FENCED_BLOCK = re.compile(r"^```(\w+)(?: title=(\S+))?\n(.*?)^```$", re.MULTILINE | re.DOTALL)
MANUAL = sorted((ROOT / "docs").glob("*.md"))
PAGES = [README, *MANUAL, ROOT / "CHANGELOG.md"]
BESIDE_THE_CODE = [page for folder in ("examples", "models", "results", "scripts", "sim", "tests")
                   for page in sorted((ROOT / folder).rglob("README.md"))]
# test_install.py has the commands that build and install.
WITH_COMMANDS = [pytest.param(page, marks=[] if page.name in ("README.md", "guide-ci.md") else pytest.mark.slow)
                 for page in (README, *MANUAL) if "```sh" in page.read_text() and page.name != "install.md"]


def squeezed(text):
    return " ".join(text.split())


def anchors(page):
    headings = re.findall(r"^#+ (.*)", FENCED_BLOCK.sub("", page.read_text()), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", WITH_COMMANDS, ids=lambda page: page.name)
def test_every_command_runs(page, tmp_path):
    """A block with a title is saved under it. An `output` block quotes what the commands before it print."""
    environment = dict(os.environ, PATH=f"{PROGRAM.parent}:{os.environ['PATH']}")
    printed = None
    for language, title, text in FENCED_BLOCK.findall(page.read_text()):
        if title:
            (tmp_path / title).write_text(text)
        elif language == "sh" and not text.startswith("scripts/test"):  # That one is running now.
            script = text.replace("scripts/quickstart", '"$0/scripts/quickstart" demo')
            done = subprocess.run(["bash", "-e", "-c", script, ROOT], cwd=tmp_path, env=environment, text=True,
                                  stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
            assert done.returncode == 0, text + done.stdout
            printed = done.stdout
        elif language == "output":
            for line in text.splitlines():
                assert squeezed(line) in squeezed(printed), printed
    assert printed is not None


@pytest.mark.parametrize("page", PAGES + BESIDE_THE_CODE, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_and_paths_lead_somewhere(page):
    text = FENCED_BLOCK.sub("", page.read_text())
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", text)
    paths = re.findall(r"`((?:models|sim|tests|scripts|examples)/[\w/.-]+)`", text)
    assert [file for file, _ in links if not (page.parent / file).exists()] == []
    assert [(file, anchor) for file, anchor in links
            if anchor and anchor not in anchors(page.parent / file if file else page)] == []
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"({page.relative_to(ROOT)})" not in README.read_text()] == []


def test_the_manual_stays_short():
    assert sum(len(page.read_text().split()) for page in MANUAL if page.name != "parameters.md") < 30_000
