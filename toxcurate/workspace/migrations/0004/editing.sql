-- The edits that can be undone, newest last. Undoing one deletes its rows here.
CREATE TABLE edits (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    summary TEXT NOT NULL, -- JSON: counts, and no text
    -- Where it changed a source's language: that source, and its `chosen_language` until then.
    source TEXT REFERENCES sources ON DELETE CASCADE,
    old_language TEXT
);

-- Each item that an edit touched. The `old_` columns are NULL for an item that it made.
CREATE TABLE edited_items (
    edit INTEGER NOT NULL REFERENCES edits ON DELETE CASCADE,
    item TEXT NOT NULL REFERENCES items ON DELETE CASCADE,
    old_origin TEXT,
    old_superseded INTEGER,
    old_flags TEXT,
    new_flags TEXT,
    correction INTEGER, -- the one that the edit added
    PRIMARY KEY (edit, item)
) WITHOUT ROWID;
CREATE INDEX edited_items_by_item ON edited_items (item);

ALTER TABLE applied_edits ADD COLUMN edit INTEGER REFERENCES edits ON DELETE CASCADE;
ALTER TABLE successions ADD COLUMN edit INTEGER REFERENCES edits ON DELETE CASCADE;
CREATE INDEX applied_edits_by_edit ON applied_edits (edit);
CREATE INDEX successions_by_edit ON successions (edit);

-- A correction that the curator took back stays stored, and no longer counts.
CREATE TABLE undone_corrections (correction INTEGER PRIMARY KEY REFERENCES corrections ON DELETE CASCADE);
CREATE VIEW standing_corrections AS
SELECT * FROM corrections WHERE id NOT IN (SELECT correction FROM undone_corrections);

CREATE TRIGGER note_undone_correction AFTER INSERT ON undone_corrections
BEGIN INSERT INTO note_change SELECT item FROM corrections WHERE id = new.correction; END;

-- Every item with its corrected text. A correction settles what the sound only suggested.
DROP VIEW corrected_items;
CREATE VIEW corrected_items AS
SELECT items.id, source, origin, start, end,
    coalesce(fix.text, items.text) AS text,
    coalesce(fix.roman, items.roman) AS roman,
    speaker,
    iif(fix.id IS NULL, items.hindi_share, fix.hindi_share) AS hindi_share,
    iif(fix.id IS NULL, items.mixing_index, fix.mixing_index) AS mixing_index,
    iif(fix.id IS NULL, sounds_like, '[]') AS sounds_like,
    confidence, flags, video, audio, extra, superseded,
    items.text AS raw_text, fix.id IS NOT NULL AS corrected, items.rowid AS position
FROM items
LEFT JOIN corrections AS fix ON fix.id = (SELECT max(id) FROM standing_corrections WHERE item = items.id);
