"""`import toxcurate as tc` is enough."""

import inspect
import keyword
import os
import subprocess
import sys
from dataclasses import fields
from datetime import date
from pathlib import Path

import pandas as pd
import pytest
import typer

import toxcurate as tc
from toxcurate.cli.main import app

RECORDS = ("sources", "words", "items", "judgments", "labels")
# `list` takes the kind of record, and `tc.models` is the subpackage.
OTHERWISE_NAMED = {"list": [f"list_{kind}" for kind in RECORDS], "models": ["list_models", "presets"]}
HOSTILE = "<script>alert(1)</script> & <b>more</b>"


def commands(group, path=()):
    for name, command in group.commands.items():
        yield from commands(command, (*path, name)) if hasattr(command, "commands") else [(*path, name)]


def run_python(program, **variables):
    command = [sys.executable, "-c", program]
    return subprocess.check_output(command, env=os.environ | variables, text=True).split()


@pytest.mark.parametrize("path", list(commands(typer.main.get_command(app))), ids=" ".join)
def test_each_command_is_a_documented_function(path):
    *group, command = path
    package = getattr(tc, *group) if group else tc
    for name in OTHERWISE_NAMED.get(command, [command + "_" * keyword.iskeyword(command)]):
        assert name in dir(package)
        assert inspect.isroutine(function := getattr(package, name))
        assert function.__doc__


@pytest.mark.parametrize("package", [tc, tc.annotate, tc.text], ids=lambda package: package.__name__)
def test_every_name_is_its_real_homes_own(package):
    for name in package.__all__:
        if not inspect.ismodule(found := getattr(package, name)) and name != "init":
            assert getattr(sys.modules[found.__module__], found.__name__) is found
    with pytest.raises(AttributeError, match="scarpe"):
        _ = package.scarpe


def test_importing_loads_nothing_else():
    loaded = run_python("import sys, toxcurate as tc; dir(tc.annotate), dir(tc.text); print(*sys.modules)")
    ours = {name for name in loaded if name.startswith("toxcurate.")}
    assert ours == {"toxcurate.arguments", "toxcurate.annotate", "toxcurate.text"}
    assert not {"numpy", "pydantic", "sqlite3"} & set(loaded)


@pytest.mark.parametrize("order", [1, -1])
def test_a_function_and_a_module_of_one_name_both_work_in_either_order(order):
    lines = ["from toxcurate.text.romanize import romanize as home", "short = tc.text.romanize"][::order]
    program = "; ".join(["import toxcurate as tc", *lines, "print(home is short is tc.text.romanize)"])
    assert run_python(program) == ["True"]


def test_a_folder_will_do_where_lazy_loader_is_told_to_import_everything(workspace):
    program = f"import toxcurate as tc; print(tc.status({str(workspace.root)!r}).items)"
    assert run_python(program, EAGER_IMPORT="1") == ["0"]


@pytest.fixture
def comments(tmp_path):
    pd.DataFrame({"text": [HOSTILE, "nalla padam"]}).to_csv(tmp_path / "comments.csv", index=False)
    with tc.init(str(tmp_path / "comments"), "dravidian-sentiment") as workspace:
        tc.scrape(workspace, from_file=str(tmp_path / "comments.csv"))
        yield workspace


def test_a_listing_is_an_iterator_a_frame_and_a_table(comments):
    items = tc.list_items(comments)
    first = next(items)
    assert "nalla padam" in items._repr_html_()
    assert [first, *items] == list(tc.list_items(comments))
    pd.testing.assert_frame_equal(pd.DataFrame(tc.list_items(comments)), tc.list_items(comments).to_frame())
    assert list(tc.list_items(comments).to_frame()["text"])[1] == "nalla padam"


def test_peoples_text_stays_text_in_a_notebook(comments):
    outcomes = tc.scrape(comments, HOSTILE)
    assert list(outcomes.to_frame()["reason"]) == [outcomes[0].reason] == ["not-found"]
    assert "&lt;script&gt;alert(1)&lt;/script&gt; &amp; &lt;b&gt;" in outcomes._repr_html_()
    assert "<script" not in outcomes._repr_html_() + tc.list_items(comments)._repr_html_()
    assert "<tr><th>items</th><td>2</td></tr>" in tc.status(comments)._repr_html_()


def test_options_may_be_given_as_on_the_command_line():
    options = tc.ScrapeOptions.of(
        tc.ScrapeOptions(limit=3), search="hindi roast", after="2024-01-31", ytdlp="--limit-rate 2M"
    )
    assert options == tc.ScrapeOptions(
        limit=3, search=("hindi roast",), after=date(2024, 1, 31), ytdlp=("--limit-rate", "2M")
    )
    with pytest.raises(tc.CurateError, match="--before must be a day"):
        tc.ScrapeOptions.of(before="yesterday")


@pytest.mark.parametrize(
    ("command", "kind"),
    [
        ("scrape", tc.ScrapeOptions),
        ("run", tc.ScrapeOptions),
        ("rehydrate", tc.ScrapeOptions),
        ("import", tc.ImportOptions),
        ("export", tc.ExportOptions),
        ("compress", tc.CompressOptions),
    ],
)
def test_each_keyword_is_an_option_with_help(command, kind):
    helps = {p.name: p.help for p in typer.main.get_command(app).commands[command].params}
    assert all(helps[field.name] for field in fields(kind))


def test_a_command_and_its_call_read_the_same_options(curate, workspace, monkeypatch):
    read = []
    monkeypatch.setattr(tc, "import_", lambda *arguments: read.append(arguments[-1]) or [])
    curate(workspace, "import", "a.csv")
    words = "--label a --label b --map x=y=z --order t=p,q --column id= --media-root m --missing -1"
    curate(workspace, "import", "a.csv", *words.split())
    assert read == [
        tc.ImportOptions(columns={}, orders={}),
        tc.ImportOptions(
            labels=["a", "b"],
            label_map={"x=y": "z"},
            orders={"t": ["p", "q"]},
            columns={"id": ""},
            media_root=Path("m"),
            missing=-1,
        ),
    ]
    assert "Cannot read --map 'x'" in curate(workspace, "import", "a.csv", "--map", "x", ok=False).stderr


@pytest.mark.parametrize("day", ["2024-01-05", "20240105", "2024/01/05", "2024-1-5", date(2024, 1, 5)])
def test_a_day_is_read_as_people_write_it(day):
    assert tc.ScrapeOptions(after=day).after == date(2024, 1, 5)


def test_one_value_will_do_for_many(comments):
    with pytest.raises(tc.CurateError, match="no source 'unknown'"):
        tc.cut(comments, "unknown")
    assert tc.text.tag("kal office jana hai") == ["hi", "en", "hi", "hi"]


def test_edit_writes_a_table_or_reads_it(comments, tmp_path):
    assert tc.edit(comments, out=tmp_path / "items.csv") == 2
    assert tc.edit(comments, apply=tmp_path / "items.csv").rows == 2
    with pytest.raises(tc.CurateError, match="either"):
        tc.edit(comments)
