"""Reading text and tables as people save them, and writing tables that are safe to open in a spreadsheet."""

from toxcurate.tables.cells import MAX_SECONDS, cell_text, guard_cell, parse_seconds
from toxcurate.tables.damage import (
    ID_COLUMNS,
    check_formulas,
    check_ids,
    check_letters_survive,
    id_damage,
)
from toxcurate.tables.reading import (
    MissingColumns,
    heading_key,
    name_columns,
    read_lines,
    read_table,
)
from toxcurate.tables.table import (
    MAX_CELLS,
    MAX_COLUMNS,
    MAX_TABLE_BYTES,
    TABLE_SUFFIXES,
    Row,
    Table,
)
from toxcurate.tables.text_files import UnknownEncoding, read_text, text_encoding
from toxcurate.tables.writing import write_table, write_table_to_edit

__all__ = [
    "ID_COLUMNS",
    "MAX_CELLS",
    "MAX_COLUMNS",
    "MAX_SECONDS",
    "MAX_TABLE_BYTES",
    "TABLE_SUFFIXES",
    "MissingColumns",
    "Row",
    "Table",
    "UnknownEncoding",
    "cell_text",
    "check_formulas",
    "check_ids",
    "check_letters_survive",
    "guard_cell",
    "heading_key",
    "id_damage",
    "name_columns",
    "parse_seconds",
    "read_lines",
    "read_table",
    "read_text",
    "text_encoding",
    "write_table",
    "write_table_to_edit",
]
