-- The rows of edit tables that have been applied, so that applying one again undoes no later work.
CREATE TABLE applied_edits (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    row TEXT NOT NULL, -- a digest of the table's revision, and of the row's items and span
    item TEXT NOT NULL REFERENCES items ON DELETE CASCADE, -- the item that the row became
    text TEXT NOT NULL, -- digests of the row's cells
    flags TEXT NOT NULL,
    UNIQUE (row, text, flags)
);
CREATE INDEX applied_edits_by_item ON applied_edits (item);
