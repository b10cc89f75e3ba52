"""Every experiment of results/ gives its summary again, to the last digit."""

import pytest

from support import ROOT, egret, read_csv


@pytest.mark.slow
@pytest.mark.parametrize("folder", sorted(spec.parent for spec in ROOT.glob("results/*/spec.json")),
                         ids=lambda folder: folder.name)
def test_each_experiment_gives_its_expected_summary(folder, tmp_path, request):
    assert (folder / "picture.png").is_file() and all(row["status"] == "ok" for row in read_csv(folder / "summary.csv"))
    if ".swf.gz" in (folder / "spec.json").read_text():
        request.getfixturevalue("fetched_logs")
    assert "Passed" in egret("reproduce", folder, "--out", tmp_path / "out", "--no-report", timeout=3600).stdout
