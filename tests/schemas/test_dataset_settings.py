import re
from pathlib import Path

import pytest

from toxcurate.datasets.layouts.tables import read_layout
from toxcurate.errors import CurateError
from toxcurate.schemas.recipe_files import parse_recipe

DOCS = Path(__file__).parents[2] / "docs"
BASE = (DOCS / "examples" / "sarcasm.toml").read_text(encoding="utf-8").partition("[split]")[0]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("[split]\nratios = [0, 50, 50]", "train, validation and test shares"),
        ("[split]\nratios = [90, -5, 15]", "train, validation and test shares"),
        ("[export]\nbalance = { sarcastic = 1, person = 3 }", "not the classes of one task"),
        ("[export]\ntrigger = { task = 'sarcasm', harmless = 'none' }", "one of its classes"),
        ("[layout]\ntable = '../out.csv'", "layout.table"),
        ("[layout]\ncolumns = [{ heading = 'A', field = 'mood' }]", "holds 'mood'"),
        ("[layout]\ncolumns = [{ heading = 'A', field = 'target', spellings = { x = 'y' } }]", "names 'x'"),
        ("[layout]\nnames = [{ corpus = 'A', pattern = '(a)', speaker = '\\2' }]", "groups of the pattern"),
        ("[layout.lists]\nfiles = {}\ncodes = {}", "needs export.agreeing_tasks"),
    ],
)
def test_settings_that_cannot_work_are_refused(table, message):
    with pytest.raises(CurateError, match=message):
        parse_recipe(BASE + table, "recipe.toml")


def test_the_layout_in_the_manual_reads_its_files(tmp_path):
    layout = re.search(r"(\[layout]\n.*?)```", (DOCS / "importing.md").read_text(encoding="utf-8"), re.S)[1]
    path = tmp_path / "dev.tsv"
    path.write_text(
        "Target\tSarcastic\tShow\tClip\tline\nperson\t1\tRadio\tep4_2\tOh, great\n", encoding="utf-8"
    )
    row = read_layout(path, parse_recipe(BASE + layout, "recipe.toml")).frame.iloc[0]
    assert row[["text", "sarcasm", "recording", "split"]].tolist() == [
        "Oh, great",
        "sarcastic",
        "ep4",
        "validation",
    ]
