"""The analyzer's verdicts against labels, against running loops backwards, and against listing addresses."""

import re

import pytest

from loops import corpus
from loops.random_nests import write_nests
from support import ROOT

pytestmark = pytest.mark.skipif(not corpus.has_analyzer(), reason="the analyzer was not built")
C_PROGRAMS = [source for batch in corpus.BATCHES for source in corpus.sources(batch)
              if source.suffix == ".c" and "int main" in source.read_text()]


@pytest.mark.parametrize("batch", corpus.BATCHES)
def test_no_dependent_loop_is_called_independent_and_most_others_are_found(batch):
    found = []
    for source in corpus.sources(batch):
        labels, verdicts = corpus.labels(source), corpus.verdicts(source)
        assert verdicts.keys() == labels.keys(), source
        for line, (independent, words) in labels.items():
            assert independent or not verdicts[line]["independent"], (source, line)
            assert words in verdicts[line]["reason"], (source, line)
            if independent:
                found.append(verdicts[line]["independent"])
    assert sum(found) >= (1 if batch == "first_batch" else 0.85) * len(found)


@pytest.mark.parametrize("batch", corpus.BATCHES)
@pytest.mark.slow
def test_the_manuals_table(batch):
    row = r"\| {} \| {}\b[^|]*\|[^|]*\| {} \|".format(*corpus.score(batch))
    assert re.search(row, (ROOT / "tests/README.md").read_text())


@pytest.mark.parametrize("source", C_PROGRAMS, ids=lambda file: file.name)
def test_loops_labelled_independent_may_run_backwards(source):
    labels, order_matters = corpus.labels(source), corpus.order_matters(source)
    assert any(order_matters.values())
    assert [line for line, matters in order_matters.items() if matters and labels[line][0]] == []


def test_random_nests_agree_with_listing_every_address(tmp_path):
    truth = write_nests(tmp_path / "nests.c", range(200))
    verdicts = corpus.verdicts(tmp_path / "nests.c")
    assert [line for line, (independent, _) in truth.items() if verdicts[line]["independent"] and not independent] == []
    # With numbers for bounds, nearly all are found. A loop that never runs gets no verdict.
    found = [verdicts[line]["independent"] for line, (independent, is_symbolic) in truth.items()
             if independent and not is_symbolic and "never runs" not in verdicts[line]["reason"]]
    assert sum(found) >= 0.95 * len(found) > 50
