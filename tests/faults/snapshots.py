"""Everything that commands have left in a folder and in Label Studio, in a form that can be compared."""

import hashlib
import json
import re
import sqlite3
from collections import defaultdict
from contextlib import closing

from toxcurate.annotate.studio.environment import DATABASE_FILE as STUDIO_DATABASE
from toxcurate.workspace.store import LEDGER_FOLDER

_TIME = re.compile(r"\d{4}-\d\d-\d\d(T| | at )\d\d:\d\d(:\d\d(\.\d+)?)?")
# Lock files are empty, and SQLite's side files are read as part of their database.
_NO_CONTENT = re.compile(r"(^|/)\.locks(/|$)|\.lock$|\.(db|sqlite3)-(wal|shm)$")
# Random ids differ from run to run, and so do the server's ids and its clock.
_UNREPEATABLE = {
    ("holds", "id"),
    ("holds", "first_hold"),
    ("lifted_holds", "hold"),
    ("edited_holds", "hold"),
    ("redactions", "id"),
    ("lifted_redactions", "redaction"),
    ("join_decisions", "id"),
    ("studio_tasks", "task"),
    ("studio_projects", "project"),
    ("studio_projects", "owner"),
    ("studio_projects", "cursor"),
}
# The log of changes and the checkpoints in it, which say only how much a stage has to read again.
_CHANGE_LOG = re.compile("item_changes|checkpoint (plan|resolve|export)")
# These say how the ledger's rows are divided among its files, which depends on where a command stopped.
_LEDGER_BOOKKEEPING = ("ledger_files", "lasting_tables")
# These tables gain a row each time that a command is given, so a rerun may repeat one.
_LOGS = ("outputs", "join_decisions")
_STUDIO_QUERIES = {
    "users": "SELECT email, is_active FROM htx_user ORDER BY 1",
    "projects": "SELECT title, label_config FROM project ORDER BY 1",
    "tasks": """SELECT title, data ->> 'key', data ->> 'text', result FROM task
        JOIN project ON project.id = task.project_id LEFT JOIN task_completion ON task_id = task.id
        WHERE data ->> 'key' IS NOT NULL ORDER BY title, task.id""",
    "uploads": "SELECT count(*) FROM data_import_fileupload",
}


def snapshot(folder, live_studio):
    """By path: a file's digest, or each table's rows. Of the running server's folder, only its database."""
    found = {}
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder).as_posix()
        if path.name == STUDIO_DATABASE:
            found |= {f"{name}: {table}": rows for table, rows in _studio(path).items()}
        elif _NO_CONTENT.search(name) or path.is_relative_to(live_studio):
            continue
        elif path.name == LEDGER_FOLDER:
            found |= {f"{name}: {table}": rows for table, rows in _ledger(path).items()}
        elif path in _ledger_files(path.parent):
            continue
        elif path.is_dir():
            found[name] = "folder"
        elif path.name == "curate.db":
            found |= {f"{name}: {table}": rows for table, rows in _tables(path).items()}
        elif path.name == "credentials.json":
            stored = json.loads(path.read_bytes())
            found[name] = stored | {"studio_passwords": sorted(stored.get("studio_passwords", ()))}
        else:
            content = _TIME.sub("TIME", path.read_bytes().decode("latin-1"))
            if path.name == "run.json":
                content = re.sub(r'"seconds": [\d.e-]+', "", content)
            found[name] = hashlib.sha256(content.encode()).hexdigest()
    return found


def differences(found, expected):
    lines = []
    for name in sorted(found.keys() | expected.keys()):
        ours, theirs = found.get(name, "absent"), expected.get(name, "absent")
        if ours != theirs:
            if isinstance(ours, list) and isinstance(theirs, list):
                ours, theirs = [r for r in ours if r not in theirs], [r for r in theirs if r not in ours]
            lines.append(f"{name}: {str(ours)[:900]}, where an unbroken run has {str(theirs)[:900]}")
    return lines


def _tables(path):
    with closing(sqlite3.connect(path)) as db:
        tables = {name: db.execute(f"PRAGMA {name}").fetchall() for name in ("user_version", "quick_check")}
        for (table,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
            if table not in _LEDGER_BOOKKEEPING:
                cursor = db.execute(f"SELECT * FROM {table}")
                columns = [column[0] for column in cursor.description]
                rows = [row for row in cursor if not _is_change_log(table, row)]
                tables[table] = _comparable_rows(table, columns, rows)
    return tables


def _ledger_files(folder):
    return sorted(folder.glob("[0-9]*.jsonl")) if folder.name == LEDGER_FOLDER else []


def _ledger(folder):
    """Each table's rows, whichever files hold them. A row that is in two files counts once."""
    columns, rows = {}, defaultdict(set)
    for path in _ledger_files(folder):
        for batch in map(json.loads, path.read_bytes().splitlines()):
            columns[batch["table"]] = batch["columns"]
            for row in batch["rows"]:
                rows[batch["table"]].add(tuple(v["base64"] if isinstance(v, dict) else v for v in row))
    return {table: _comparable_rows(table, columns[table], rows[table]) for table in rows}


def _comparable_rows(table, columns, rows):
    qualified = [(table, column) for column in columns]
    rows = [tuple(map(_comparable, qualified, row)) for row in rows]
    return sorted(set(rows) if table in _LOGS else rows, key=repr)


def _is_change_log(table, row):
    return _CHANGE_LOG.fullmatch(row[0] if table in ("meta", "sqlite_sequence") else table)


def _comparable(column, value):
    if column in _UNREPEATABLE:
        return value is not None
    return _TIME.sub("TIME", value) if isinstance(value, str) else value


def _studio(path):
    with closing(sqlite3.connect(path)) as db:
        return {name: db.execute(query).fetchall() for name, query in _STUDIO_QUERIES.items()}
