-- The files and folders that this workspace wrote, so that `forget` can name those that hold a source.
-- `path` is relative to the workspace, which finds one that was moved along with it. One outside the workspace
-- also has a row with its absolute path, which finds it after the workspace alone was moved.
CREATE TABLE outputs (
    kind TEXT NOT NULL,
    path BLOB NOT NULL, -- as the file system spells it, which need not be UTF-8
    -- The other columns are for the kinds that cannot be asked what they hold.
    started_at TEXT NOT NULL DEFAULT '',
    finished INTEGER NOT NULL DEFAULT 0, -- A second row tells that this writing has replaced the earlier ones.
    sources BLOB, -- four bytes of a hash of each source's id
    PRIMARY KEY (kind, path, started_at, finished)
);
INSERT INTO outputs (kind, path) SELECT kind, path FROM written_folders;
DROP TABLE written_folders;

INSERT INTO lasting_tables (name) VALUES ('outputs');
