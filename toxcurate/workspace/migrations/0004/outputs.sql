-- The exports and backups that this workspace wrote, so that `forget` can name those that hold a source.
-- `path` is relative to the workspace, which finds a folder that was moved along with it. One outside the
-- workspace also has a row with its absolute path, which finds it after the workspace alone was moved.
CREATE TABLE written_folders (
    kind TEXT NOT NULL, -- export or backup
    path BLOB NOT NULL, -- as the file system spells it, which need not be UTF-8
    PRIMARY KEY (kind, path)
) WITHOUT ROWID;
