-- Imported rows that were found to be an item already here. `row` is the id that the row would have had.
CREATE TABLE imported_rows (
    row TEXT PRIMARY KEY,
    item TEXT NOT NULL REFERENCES items ON DELETE CASCADE
) WITHOUT ROWID;
CREATE INDEX imported_rows_by_item ON imported_rows (item);
