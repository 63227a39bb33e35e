"""SQL stands in the query modules, so that a change to a table has one place to look."""

import ast
import re
from pathlib import Path

import pytest

import toxcurate

PACKAGE = Path(toxcurate.__file__).parent
# The add-on runs inside Label Studio, on its database.
HOMES = ("workspace/queries/", "workspace/migrations/", "workspace/database.py", "annotate/studio/addon/")
SQL = re.compile(
    r"\b(SELECT|INSERT|UPDATE|DELETE FROM|FROM|WHERE|JOIN|EXISTS|PRAGMA|VACUUM|SAVEPOINT|ORDER BY|GROUP BY"
    r"|IS NULL|NOT NULL|(CREATE|DROP|ALTER) (TABLE|INDEX|VIEW|TRIGGER))\b"
)
RUNS_SQL = {"execute", "executemany", "executescript", "read_sql", "read_sql_query"}


def lines_with_sql(code):
    return sorted(
        node.lineno
        for node in ast.walk(ast.parse(code))
        if (isinstance(node, ast.Attribute) and node.attr in RUNS_SQL)
        or (isinstance(node, ast.Constant) and isinstance(node.value, str) and SQL.search(node.value))
    )


def test_only_the_query_modules_hold_sql():
    found = [
        f"{name}:{line}"
        for path in sorted(PACKAGE.rglob("*.py"))
        if not (name := path.relative_to(PACKAGE).as_posix()).startswith(HOMES)
        for line in lines_with_sql(path.read_text(encoding="utf-8"))
    ]
    assert not found, "Move this SQL to toxcurate/workspace/queries/."


@pytest.mark.parametrize("code", ["db.executemany(query, rows)", "f'{rows} WHERE id = ?'", "'SELECT 1'"])
def test_statements_and_their_fragments_are_noticed(code):
    assert lines_with_sql(f"'Select a file from the folder.'\n{code}") == [2]
