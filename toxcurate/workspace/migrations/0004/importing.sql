-- The end of each path at which a source's file was found, by which imported rows name it.
CREATE TABLE source_paths (
    source TEXT NOT NULL REFERENCES sources ON DELETE CASCADE,
    path TEXT NOT NULL,
    PRIMARY KEY (source, path)
) WITHOUT ROWID;
INSERT INTO source_paths SELECT id, title FROM sources WHERE id GLOB 'file-*' AND title IS NOT NULL;

-- A video that was imported and then scraped is a video like any other.
UPDATE sources SET kind = 'media' WHERE kind = 'imported' AND media IS NOT NULL;

-- `imported_rows.row` is also the id of a scraped item that turned out to be an imported one.
CREATE TRIGGER matched_rows_stay_one_item BEFORE INSERT ON items
WHEN EXISTS (SELECT 1 FROM imported_rows WHERE row = new.id)
BEGIN SELECT RAISE(IGNORE); END;

-- An imported item that nobody can have heard may still learn where its recording is.
DROP TRIGGER sent_items_never_change;
CREATE TRIGGER sent_items_never_change BEFORE UPDATE OF source, start, end, text ON items
WHEN (new.source, new.start, new.end, new.text) IS NOT (old.source, old.start, old.end, old.text)
    AND NOT (old.origin = 'import' AND new.text = old.text AND coalesce(old.video, old.audio) IS NULL)
    AND EXISTS (SELECT 1 FROM assignments WHERE item = old.id)
BEGIN SELECT RAISE(ABORT, 'an item that has been sent out cannot change'); END;

-- The annotations that each installation of Label Studio has shown in its exports.
CREATE TABLE exported_annotations (
    item TEXT NOT NULL REFERENCES items ON DELETE CASCADE,
    user TEXT NOT NULL,
    saved_at TEXT NOT NULL,
    installation INTEGER NOT NULL,
    choices TEXT NOT NULL, -- JSON: a digest by control
    PRIMARY KEY (item, user, saved_at, installation)
) WITHOUT ROWID;
INSERT OR IGNORE INTO exported_annotations
SELECT item, substr(annotator, length('studio-user-') + 1), submitted_at, 1, '{}'
FROM assignments JOIN judgments ON assignment = assignments.id WHERE reason = 'imported';
