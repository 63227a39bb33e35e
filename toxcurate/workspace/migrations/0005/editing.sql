-- The rows of edit tables as they were applied, so that a curator can go on working in the same file.
-- Format 4 did not note which file a row came from. Its tables are now judged by their check cells alone.
DROP TABLE applied_edits;
CREATE TABLE applied_rows (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    edit INTEGER NOT NULL REFERENCES edits ON DELETE CASCADE,
    file TEXT NOT NULL, -- a digest of the table's path, and of the revision at which it was written out
    key TEXT NOT NULL, -- a digest of the row's items and its check cell
    item TEXT NOT NULL REFERENCES items ON DELETE CASCADE, -- the item that the row became
    start REAL, -- the row's cells, with marks in place of its text and its flags
    end REAL,
    text TEXT NOT NULL,
    flags TEXT NOT NULL,
    seen TEXT NOT NULL -- JSON: marks of the texts and the flags that the row's writer knows of
);
CREATE INDEX applied_rows_by_file ON applied_rows (file, key, edit);
CREATE INDEX applied_rows_by_edit ON applied_rows (edit);
CREATE INDEX applied_rows_by_item ON applied_rows (item);

-- Until format 4, an item with an edited span kept a person's words in `items.text`. They become a
-- correction, and the item gets the machine's words of its span.
CREATE TEMP TABLE ancestors AS
WITH RECURSIVE lineage (item, ancestor) AS (
    SELECT successor, predecessor FROM successions
    UNION SELECT item, predecessor FROM lineage JOIN successions ON successor = ancestor
)
SELECT * FROM lineage WHERE item != ancestor;
CREATE INDEX temp.ancestors_by_item ON ancestors (item);

CREATE TEMP TABLE rewritten_items AS
SELECT id, source, text, roman, hindi_share, mixing_index, confidence, flags, rowid AS position,
    coalesce((
        SELECT group_concat(trim(text), ' ') FROM (
            SELECT text FROM words
            WHERE source = items.source AND (start + end) / 2 >= items.start AND (start + end) / 2 < items.end
            ORDER BY turn, position
        )
    ), '') AS heard,
    (
        SELECT group_concat(author, ', ') FROM (
            SELECT DISTINCT author FROM ancestors JOIN standing_corrections AS fix ON fix.item = ancestor
            WHERE ancestors.item = items.id AND instr(items.text, fix.text) ORDER BY fix.id
        )
    ) AS author,
    (
        SELECT max(given.text) FROM ancestors JOIN items AS given ON given.id = ancestor
        WHERE item = items.id AND given.origin IN ('table', 'import')
    ) AS given_text,
    -- Typed text has no confidence, and a merged item has that of its other words.
    confidence IS NULL OR EXISTS (
        SELECT 1 FROM ancestors JOIN items AS typed ON typed.id = ancestor
        WHERE item = items.id AND typed.confidence IS NULL AND typed.text != '' AND instr(items.text, typed.text)
    ) AS may_be_typed
FROM items
-- A cut item that was only flagged has the origin 'edit' too, and the machine's words.
WHERE origin = 'edit' AND id NOT IN (SELECT item FROM edited_items WHERE old_origin = 'cut');

-- What is left out here is the machine's: the same words, one speaker's of two, or an earlier transcript's.
DELETE FROM rewritten_items
WHERE replace(text, ' ', '') = replace(heard, ' ', '')
    OR (author IS NULL AND (text = '' OR NOT may_be_typed OR instr(flags, '"overlapping_speech"')));

-- Where nothing was transcribed, the text of a corpus's table is all that came before any correction.
UPDATE items SET origin = 'table' WHERE id IN (SELECT id FROM rewritten_items WHERE heard = '' AND given_text != '');
DELETE FROM rewritten_items WHERE heard = '' AND given_text != '' AND author IS NULL AND instr(text, given_text);
UPDATE rewritten_items SET heard = given_text WHERE heard = '' AND given_text != '';

-- The id and the time put these before every correction and answer that the item has had since.
INSERT INTO corrections (id, item, text, roman, hindi_share, mixing_index, author, created_at)
SELECT position - 1 - (SELECT max(rowid) FROM items), id, text, roman, hindi_share, mixing_index,
    coalesce(author, iif(given_text != '' AND instr(text, given_text), 'table', 'curator')),
    '1970-01-01T00:00:00.000Z'
FROM rewritten_items;

-- Undoing the edit that made the item takes its correction back.
UPDATE edited_items SET correction = (SELECT id FROM corrections WHERE item = edited_items.item AND id < 0)
WHERE old_origin IS NULL AND item IN (SELECT id FROM rewritten_items);

-- Those who were sent the item saw the text that still stands, so the guard is lifted for this change.
DROP TRIGGER sent_items_never_change;
UPDATE items SET text = heard, roman = heard FROM rewritten_items WHERE rewritten_items.id = items.id;
CREATE TRIGGER sent_items_never_change BEFORE UPDATE OF source, start, end, text ON items
WHEN (new.source, new.start, new.end, new.text) IS NOT (old.source, old.start, old.end, old.text)
    AND NOT (old.origin = 'import' AND new.text = old.text AND coalesce(old.video, old.audio) IS NULL)
    AND EXISTS (SELECT 1 FROM assignments WHERE item = old.id)
BEGIN SELECT RAISE(ABORT, 'an item that has been sent out cannot change'); END;

DROP TABLE rewritten_items;
DROP TABLE ancestors;
