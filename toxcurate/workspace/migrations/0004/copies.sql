-- What a file of a source sounds like. An imported source may have several files.
CREATE TABLE fingerprints (
    id INTEGER PRIMARY KEY,
    source TEXT NOT NULL REFERENCES sources ON DELETE CASCADE,
    outline BLOB NOT NULL -- little-endian 64-bit hashes, about four a second
);
CREATE INDEX fingerprints_by_source ON fingerprints (source);

CREATE TABLE landmarks (
    hash INTEGER NOT NULL,
    fingerprint INTEGER NOT NULL REFERENCES fingerprints ON DELETE CASCADE,
    tick INTEGER NOT NULL,
    PRIMARY KEY (hash, fingerprint)
) WITHOUT ROWID;
CREATE INDEX landmarks_by_fingerprint ON landmarks (fingerprint);

-- `sources.fingerprint` of formats 1 to 3 is too sparse to find excerpts. These sources are heard again.
CREATE TABLE sources_to_fingerprint (source TEXT PRIMARY KEY REFERENCES sources ON DELETE CASCADE) WITHOUT ROWID;
INSERT INTO sources_to_fingerprint SELECT id FROM sources WHERE coalesce(media, fingerprint) IS NOT NULL;

-- From `start` to `end`, a source repeats one that came before it.
CREATE TABLE shared_stretches (
    source TEXT NOT NULL REFERENCES sources ON DELETE CASCADE,
    start REAL NOT NULL,
    end REAL NOT NULL,
    original TEXT NOT NULL REFERENCES sources ON DELETE CASCADE,
    original_start REAL NOT NULL
);
CREATE INDEX shared_stretches_by_source ON shared_stretches (source, start);
CREATE INDEX shared_stretches_by_original ON shared_stretches (original);

-- Items that lie mostly in such a stretch, unless a flag keeps the original's own items from annotators.
CREATE VIEW repeated_items AS
SELECT items.id AS item
FROM items
JOIN shared_stretches AS shared ON shared.source = items.source
    AND min(items.end, shared.end) - max(items.start, shared.start) > (items.end - items.start) / 2
JOIN sources AS original ON original.id = shared.original
WHERE NOT EXISTS (SELECT 1 FROM json_each(original.flags) WHERE value NOT IN ('no_video', 'unheard_track'));

-- An edit's item has the flags that the curator left it, and an imported item comes with its label.
CREATE TRIGGER new_repeat_is_held AFTER INSERT ON items
WHEN new.origin IN ('cut', 'table') AND EXISTS (SELECT 1 FROM shared_stretches WHERE source = new.source)
BEGIN
    UPDATE items SET flags = json_insert(flags, '$[#]', 'duplicate_recording')
    WHERE id = new.id AND NOT instr(flags, '"duplicate_recording"')
        AND EXISTS (SELECT 1 FROM repeated_items WHERE item = new.id);
END;

CREATE TRIGGER waiting_repeats_are_held AFTER INSERT ON shared_stretches
BEGIN
    UPDATE items SET flags = json_insert(flags, '$[#]', 'duplicate_recording')
    WHERE source = new.source AND start < new.end AND end > new.start AND origin != 'import'
        AND NOT superseded AND NOT instr(flags, '"duplicate_recording"')
        AND EXISTS (SELECT 1 FROM repeated_items WHERE item = items.id)
        AND NOT EXISTS (SELECT 1 FROM assignments WHERE item = items.id)
        AND NOT EXISTS (SELECT 1 FROM labels WHERE item = items.id)
        AND NOT EXISTS (SELECT 1 FROM gold WHERE item = items.id);
END;

CREATE TRIGGER former_repeats_are_freed AFTER DELETE ON shared_stretches
BEGIN
    UPDATE items
    SET flags = (SELECT json_group_array(value) FROM json_each(items.flags) WHERE value != 'duplicate_recording')
    WHERE source = old.source AND instr(flags, '"duplicate_recording"')
        AND NOT EXISTS (SELECT 1 FROM repeated_items WHERE item = items.id);
END;
