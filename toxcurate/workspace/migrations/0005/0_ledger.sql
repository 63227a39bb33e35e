-- The tables that must outlive this database. Their rows are copied to the folder ledger/, and are put back
-- from there into a database that lacks them. A lasting table has rowids, a primary key that means the same in
-- every database, and no foreign keys. Its rows are never changed or deleted, and hold no private words.
CREATE TABLE lasting_tables (
    name TEXT PRIMARY KEY,
    copied INTEGER NOT NULL DEFAULT 0 -- the rowid up to which the ledger has the table's rows
);

-- The files of the ledger whose rows this database has.
CREATE TABLE ledger_files (name TEXT PRIMARY KEY, bytes INTEGER NOT NULL) WITHOUT ROWID;

-- The file of each source that a lasting row names. If it comes back by another way after a restore, such as
-- from a disk and not from its address, it takes its former id, and those rows apply to it.
CREATE TABLE source_contents (content_hash TEXT NOT NULL PRIMARY KEY, source TEXT NOT NULL);
INSERT INTO lasting_tables (name) VALUES ('source_contents');
