import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from toxcurate.errors import CurateError
from toxcurate.tables import Role, parse_seconds, read_table, write_table

COLUMNS = [Role("item", declared=["item", "id"]), Role("text", usual=["text", "comment"])]


def read(tmp_path, content, columns=COLUMNS):
    path = tmp_path / "table.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(path, columns)


@pytest.mark.parametrize(
    "content",
    [
        'item,text\n1,"café, two"\n2,b\n',
        'item,text\r1,"café, two"\r2,b',
        "ID\tComment \r\n1\tcafé, two\r\n\t\r\n2\tb\r\n".encode("utf-16"),
        "\ufeffsep=;\nA title; text\n\ntext;item\ncafé, two;1\ntext;item\nb;2\n",
        '```csv\nitem,text\n1,"café, two"\n2,b\n```\n',
        ',item,text\n0,1,"café, two"\n1,2,b\n',
        'item,text,start\n-,,(s)\n1,"café, two",1\n2,b,2.5\n\nTotal,,3.5\n',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, content):
    table = read(tmp_path, content)
    assert (table.column("item"), table.column("text")) == (["1", "2"], ["café, two", "b"])
    assert [(row.cells["item"], row.overflow) for row in table.rows] == [("1", ()), ("2", ())]


def test_a_last_comment_that_says_total_is_a_comment(tmp_path):
    assert read(tmp_path, "text,item\nTotal,1\n").column("text") == ["Total"]


@pytest.mark.parametrize(
    ("body", "texts"),
    [
        ('"said ""so"""\t1\n"two\nlines"\t2\n', ['said "so"', "two\nlines"]),
        ('"so" she said\t1\nb\t2\n', ['"so" she said', "b"]),
        ('"opens here\t1\nb\t2\ncloses here"\t3\n', ['"opens here', "b", 'closes here"']),
    ],
)
def test_tsv_with_and_without_quoting(tmp_path, body, texts):
    assert read(tmp_path, f"text\titem\n{body}").column("text") == texts


def test_rows_know_their_line_and_their_stray_cells(tmp_path):
    rows = read(tmp_path, 'item,text,\n1,"a\nb"\n\n2,c,d,e\n').rows
    assert [(row.line, row.overflow) for row in rows] == [(2, ()), (5, ("d", "e"))]


def test_a_declared_heading_outranks_a_usual_one(tmp_path):
    table = read(tmp_path, "text,best\nno,yes\n", [Role("text", declared=["best"], usual=["text"])])
    assert table.column("text") == ["yes"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("a,b\n1,2\n", "needs a column headed item. It needs a column headed text"),
        ("item,text,text\n", "two columns are called 'text'"),
        ("item,text,Text\n", "'text' and 'Text' could each be the text"),
        ('item,text\n1,"never closed\n2,b\n', "line 2"),
        (b"PK\x03\x04\0\0", "not a text file"),
    ],
)
def test_refusals_name_the_cause(tmp_path, content, message):
    with pytest.raises(CurateError, match=message):
        read(tmp_path, content)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.text("a=+'\",;\t\nत", min_size=1, max_size=8).map(str.strip), max_size=5))
def test_what_is_written_reads_back(tmp_path, texts):
    write_table(tmp_path / "out.csv", ["item", "text"], [(f"i{n}", text) for n, text in enumerate(texts)])
    assert read_table(tmp_path / "out.csv", COLUMNS).column("text") == texts


@pytest.mark.parametrize(
    ("cell", "seconds"),
    [
        ("83,5", 83.5),
        ("1:23.5", 83.5),
        ("1:00:02", 3602),
        ("9E+01", 90),
        ("1,234.5", 1234.5),
        ("1.234,5", 1234.5),
    ],
)
def test_times(cell, seconds):
    assert parse_seconds(cell) == seconds


@pytest.mark.parametrize("cell", ["", "-1", "inf", "1e999", "12 ms"])
def test_what_is_not_a_time(cell):
    with pytest.raises(ValueError, match="not a time"):
        parse_seconds(cell)


@pytest.mark.parametrize(
    ("last", "is_kept"),
    [("total,0,0", True), ("Total,1,1", True), ("total,9,9", True), ("Total,2,1", False), ("Sum:,2,", False)],
)
def test_a_last_row_is_dropped_only_if_it_sums_the_others(tmp_path, last, is_kept):
    table = read(tmp_path, f"item,a,b\nx,1,0\ny,1,1\nz,0,0\n{last}\n", ["item"])
    assert len(table.records) == 3 + is_kept


@pytest.mark.parametrize("last", ["Total,,3", ",Total,3"])
def test_a_last_row_that_counts_the_others_is_dropped(tmp_path, last):
    assert len(read(tmp_path, f"item,text,label\n1,a,x\n2,b,y\n3,c,x\n{last}\n", ["item"]).records) == 3


@pytest.mark.parametrize("header", ["Comment\nitem,text", "Comment,,\nitem,text,", "Ratings\n\nitem;text"])
def test_a_title_is_no_header_even_if_it_is_a_usual_heading(tmp_path, header):
    separator = ";" if ";" in header else ","
    assert read(tmp_path, f"{header}\n1{separator}a\n2{separator}b\n", COLUMNS[1:]).column("text") == [
        "a",
        "b",
    ]
