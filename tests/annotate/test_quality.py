"""The table of work that people are paid from."""

import csv

import pytest

import toxcurate as tc
from tests.annotate.campaigns import Campaign, contrary, truth


@pytest.fixture
def campaign(workspace):
    """Two people answer four items in March, and one in April. In April the first changes an answer."""
    campaign = Campaign(workspace, ["ठीक है"] * 4, team=("a", "=b", "c"))
    campaign.plan()
    item = campaign.open("a")[0]["item"]
    campaign.answer(["a", "=b"], truth, submitted_at="2026-03-31T23:59:00Z", seconds=90)
    campaign.answer("c", truth, submitted_at="2026-04-01T00:00:00Z", seconds=45)
    campaign.change("a", item, contrary(item), submitted_at="2026-04-02T09:00:00Z", seconds=90)
    return campaign


def test_each_page_is_paid_in_the_period_of_its_first_answer(campaign, curate, tmp_path):
    def paid(name, *days):
        curate(campaign.workspace, "annotate", "quality", *days, "--out", tmp_path / name)
        with (tmp_path / name).open(encoding="utf-8-sig", newline="") as file:
            return {row["annotator"]: (row["answered"], row["hours"]) for row in csv.DictReader(file)}

    march = paid("march.csv", "--after", "2026-03-01", "--before", "2026/3/31")
    assert march == {"a": ("4", "0.1"), "'=b": ("4", "0.1"), "c": ("0", "0.0")}
    april = paid("april.csv", "--after", "2026-04-01")
    assert april == {"a": ("0", "0.0"), "'=b": ("0", "0.0"), "c": ("4", "0.05")}


def test_wrong_days_and_a_file_that_differs_are_refused(campaign, tmp_path):
    workspace, table = campaign.workspace, tmp_path / "pay.csv"
    with pytest.raises(tc.CurateError, match="written as YYYY-MM-DD"):
        tc.annotate.quality(workspace, after="1/3/26")
    with pytest.raises(tc.CurateError, match="Swap"):
        tc.annotate.quality(workspace, after="2026-04-01", before="2026-03-01")
    table.write_text("paid already")
    with pytest.raises(tc.CurateError, match="exists"):
        tc.annotate.quality(workspace, out=table)
    assert table.read_text() == "paid already"
