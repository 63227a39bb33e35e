"""Reading tables as people save them, giving their columns roles, and writing tables that are safe to open.

`frames` and `votes` need pandas, so they are imported by their own names.
"""

from toxcurate.tables.cells import MAX_SECONDS, cell_text, guard_cell, parse_seconds
from toxcurate.tables.damage import check_letters_survive, id_damage
from toxcurate.tables.headings import USUAL_HEADINGS, heading_key
from toxcurate.tables.reading import find_table, read_lines, read_table
from toxcurate.tables.roles import Role, usual_role, with_roles
from toxcurate.tables.table import MAX_CELLS, MAX_COLUMNS, MAX_TABLE_BYTES, TABLE_SUFFIXES, Row, Table
from toxcurate.tables.text_files import UnknownEncoding, read_text, text_encoding
from toxcurate.tables.writing import write_table, write_table_to_edit

__all__ = [
    "MAX_CELLS",
    "MAX_COLUMNS",
    "MAX_SECONDS",
    "MAX_TABLE_BYTES",
    "TABLE_SUFFIXES",
    "USUAL_HEADINGS",
    "Role",
    "Row",
    "Table",
    "UnknownEncoding",
    "cell_text",
    "check_letters_survive",
    "find_table",
    "guard_cell",
    "heading_key",
    "id_damage",
    "parse_seconds",
    "read_lines",
    "read_table",
    "read_text",
    "text_encoding",
    "usual_role",
    "with_roles",
    "write_table",
    "write_table_to_edit",
]
