import datetime as dt
import json
import re
from zipfile import ZipFile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import toxcurate as tc
from toxcurate.tables import (
    TABLE_SUFFIXES,
    Role,
    read_table,
    read_text,
    write_table,
    write_table_to_edit,
)

COLUMNS = [Role("item", declared=["item", "id"]), "text"]
TRICKY = ["007", "1-2", "=1+1", "'=a", "-x", "TRUE", "12345678901234567891", "<r>a</r>", "_x0041_", "नहीं"]


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "d-mmm"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for line, row in enumerate(rows):
                sheet.write_row(line, 0, row)
            if name == "hidden":
                sheet.hide()
            if name == "merged":
                sheet.merge_range(1, 0, 2, 0, rows[1][0])
    return path


@pytest.mark.parametrize("suffix", TABLE_SUFFIXES)
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=10, deadline=None)
@given(st.lists(st.text("a=+'\",;<&\t\nत", min_size=1, max_size=8).map(str.strip), max_size=4))
def test_text_stays_text_in_every_format(tmp_path, suffix, more):
    path, texts = tmp_path / f"a{suffix}", [*TRICKY, *more]
    write_table(
        path, ["item", "text", "time"], [(n, text, 2.5 if n else None) for n, text in enumerate(texts)]
    )
    table = read_table(path, COLUMNS)
    assert table.column("text") == texts
    assert [(row[0], row[2]) for row in table.records[:2]] == [("0", ""), ("1", "2.5")]


def test_a_workbook_is_written_again_only_while_it_holds_no_edits(tmp_path):
    for _ in range(2):
        write_table_to_edit(tmp_path / "a.xlsx", ["text"], [["a"]])
    with pytest.raises(tc.CurateError, match="may hold edits"):
        write_table_to_edit(tmp_path / "a.xlsx", ["text"], [["b"]])
    with pytest.raises(tc.CurateError, match="does not fit"):
        write_table(tmp_path / "b.xlsx", ["text"], [["a" * 40_000]])


def test_the_sheet_with_the_columns_is_read(tmp_path):
    rows = [["ID", "Text"], [1, "a"], ["", dt.time(0, 1, 23)]]
    path = workbook(tmp_path / "a.xlsx", notes=[["Read me"]], merged=rows, hidden=rows)
    assert read_table(path, COLUMNS).records == [["1", "a"], ["1", "00:01:23"]]
    with pytest.raises(tc.CurateError, match="two sheets, 'train' and 'test'"):
        read_table(workbook(path, train=rows, test=rows), COLUMNS)


def test_parquet_gives_class_names_paths_and_lists(tmp_path):
    columns = {"label": [1, -1], "audio": [{"bytes": b"\0", "path": "a.wav"}, None], "votes": [[1, 0], []]}
    features = {"info": {"features": {"label": {"names": ["clean", "toxic"], "_type": "ClassLabel"}}}}
    pq.write_table(pa.table(columns, metadata={"huggingface": json.dumps(features)}), tmp_path / "a.parquet")
    records = read_table(tmp_path / "a.parquet", ["label"]).records
    assert records == [["toxic", "a.wav", "[1, 0]"], ["", "", "[]"]]


@pytest.mark.parametrize("suffix", [".xlsx", ".jsonl", ".parquet"])
def test_a_file_that_is_not_what_its_name_says_is_refused(tmp_path, suffix):
    (tmp_path / f"a{suffix}").write_text("item,text\n1,a\n")
    with pytest.raises(tc.CurateError, match="Cannot read"):
        read_table(tmp_path / f"a{suffix}", COLUMNS)


@pytest.mark.parametrize(
    ("suffix", "cell", "cause"),
    [
        (".csv", "1.23160E+18", "rounded"),
        (".csv", "1,2316E+18", "rounded"),
        (".csv", "1.2316e+18", "rounded"),
        (".csv", "1231598765432110000000", "rounded"),
        (".csv", "#NAME?", "taken for a formula"),
        (".csv", "#NOM?", "taken for a formula"),
        (".csv", "2-Mar", "turned into a date"),
        (".csv", "1/2/2003", "turned into a date"),
        (".xlsx", 1231598765432112345, "rounded"),
        (".xlsx", dt.date(2026, 3, 2), "turned into a date"),
        (".parquet", 1231598765432112345.0, "rounded"),
    ],
)
def test_ids_that_a_spreadsheet_destroyed_are_refused(tmp_path, suffix, cell, cause):
    path, rows = tmp_path / f"a{suffix}", [[7, "a"], [cell, "b"]]
    if suffix == ".xlsx":
        workbook(path, ids=[["id", "text"], *rows])
    else:
        write_table(path, ["id", "text"], rows)
    with pytest.raises(tc.CurateError, match=f"line [23], column id: .* a spreadsheet has {cause}"):
        read_table(path, COLUMNS)
    assert read_table(path, ["text"]).column("text") == ["a", "b"]


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_sound_ids_pass(tmp_path, suffix):
    ids = ["12e345", "1e+05", "1.2E+01", "#12", "2026-03-02", "1231598765432110000", "1231598765432112345"]
    write_table(tmp_path / f"a{suffix}", ["id", "text"], [(name, "a") for name in ids])
    assert read_table(tmp_path / f"a{suffix}", COLUMNS).column("item") == ids


def test_one_stray_byte_is_named_and_garbles_nothing(tmp_path):
    (tmp_path / "a.csv").write_bytes("text\r\nयह गाना\r\nthat".encode() + b"\x92s fine\r\n")
    with pytest.raises(tc.CurateError, match=r"line 3: .* not UTF-8.* --encoding"):
        read_text(tmp_path / "a.csv")


@pytest.mark.parametrize("encoding", ["shift_jis", "utf-16-le"])
def test_a_named_encoding_leaves_unicode_files_alone(tmp_path, encoding):
    paths = {name: tmp_path / name for name in (encoding, "utf-8-sig", "utf-16")}
    for name, path in paths.items():
        path.write_text("text\n馬鹿", encoding=name)
    with tc.text_encoding(encoding):
        assert set(map(read_text, paths.values())) == {"text\n馬鹿"}
    with pytest.raises(tc.CurateError, match="--encoding"):
        read_text(paths[encoding])


def test_the_encoding_may_be_named_before_or_after_the_command(curate, tmp_path):
    (path := tmp_path / "a.csv").write_text("item,annotator,kind\n1,a,grossièreté\n", encoding="cp1252")
    command, option = ("annotate", "resolve", path, "--json"), ("--encoding", "cp1252")
    assert curate(*option, *command).rows == curate(*command, *option).rows
    assert curate(*command, *option).rows[0]["kind"] == "grossièreté"
    assert "line 2" in curate(*command, ok=False).stderr
    assert "no encoding 'klingon'" in curate(*command, "--encoding", "klingon", ok=False).stderr


def test_a_formula_is_read_only_with_its_stored_value(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["item", "text"])
        sheet.write_column(1, 0, [1, 2])
        sheet.write_formula(1, 1, '=IF(A2=1,"rude","")', None, "rude")
        sheet.write_formula(2, 1, '=IF(A3=1,"rude","")', None, "?")

    def with_last_cell(cell):
        with ZipFile(tmp_path / "a.xlsx") as whole, ZipFile(tmp_path / "b.xlsx", "w") as changed:
            for name in whole.namelist():
                changed.writestr(name, re.sub(rb'<c r="B3".*?</c>', cell, whole.read(name)))
        return read_table(tmp_path / "b.xlsx", COLUMNS).column("text")

    assert with_last_cell(b'<c r="B3" t="str"><f>A1</f><v></v></c>') == ["rude", ""]
    for cell in (b'<c r="B3"><f>A1</f><v /></c>', b'<c r="B3" s="1"><f t="shared" si="0"/></c>'):
        with pytest.raises(tc.CurateError, match="formulas with no stored values, the first in cell B3"):
            with_last_cell(cell)
        assert read_table(tmp_path / "b.xlsx", ["item"]).column("item") == ["1", "2"]


def test_a_legend_is_not_taken_for_the_longer_sheet_beside_it(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        legend, data = book.add_worksheet("legend"), book.add_worksheet("data")
        for line, row in enumerate([["item", "text"], ["1", "means rude"]]):
            legend.write_row(line, 0, row)
        for line, row in enumerate([["item", "said"], ["1", "a"], ["2", "b"]]):
            data.write_row(line, 0, row)
    with pytest.raises(tc.CurateError, match="two sheets, 'legend' and 'data'"):
        read_table(tmp_path / "a.xlsx", ["item", "text"])
