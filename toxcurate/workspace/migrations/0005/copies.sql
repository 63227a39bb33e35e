ALTER TABLE landmarks RENAME COLUMN tick TO step;

-- From `start` to `end`, a source sounds like one that came before it. That may be speech, or only music.
CREATE TABLE sound_matches (
    source TEXT NOT NULL REFERENCES sources ON DELETE CASCADE,
    start REAL NOT NULL,
    end REAL NOT NULL,
    original TEXT NOT NULL REFERENCES sources ON DELETE CASCADE,
    original_start REAL NOT NULL
);
CREATE INDEX sound_matches_by_source ON sound_matches (source);
CREATE INDEX sound_matches_by_original ON sound_matches (original);
INSERT INTO sound_matches SELECT source, start, end, original, original_start FROM shared_stretches;

-- `shared_stretches` now has only what two sources really share. A copy may play at another speed.
ALTER TABLE shared_stretches ADD COLUMN speed REAL NOT NULL DEFAULT 1;
ALTER TABLE shared_stretches ADD COLUMN evidence TEXT NOT NULL DEFAULT 'sound'; -- words, sound, pictures

-- A sample of each transcript's runs of three words. `position` is that of the first word.
CREATE TABLE phrases (
    hash INTEGER NOT NULL,
    source TEXT NOT NULL REFERENCES sources ON DELETE CASCADE,
    position INTEGER NOT NULL,
    PRIMARY KEY (hash, source)
) WITHOUT ROWID;
CREATE INDEX phrases_by_source ON phrases (source);

-- The sources whose shared stretches are out of date.
CREATE TABLE sources_to_compare (source TEXT PRIMARY KEY REFERENCES sources ON DELETE CASCADE) WITHOUT ROWID;
INSERT INTO sources_to_compare
SELECT id FROM sources WHERE transcribed_from IS NOT NULL OR id IN (SELECT source FROM sound_matches);

CREATE TRIGGER new_transcript_is_compared AFTER UPDATE OF transcribed_from ON sources
BEGIN INSERT OR IGNORE INTO sources_to_compare VALUES (new.id); END;

CREATE TRIGGER new_sound_match_is_compared AFTER INSERT ON sound_matches
BEGIN INSERT OR IGNORE INTO sources_to_compare VALUES (new.source); END;

-- What the curator has said about two sources, of which `source` is the one that sorts first.
-- Rows are only ever inserted, and may name a source that is not here.
CREATE TABLE join_decisions (
    id TEXT NOT NULL PRIMARY KEY,
    source TEXT NOT NULL,
    other TEXT NOT NULL,
    decision TEXT NOT NULL, -- join, part
    created_at TEXT NOT NULL
);
CREATE INDEX join_decisions_by_source ON join_decisions (source, other);
CREATE INDEX join_decisions_by_other ON join_decisions (other);

CREATE VIEW latest_join_decisions AS
SELECT source, other, decision FROM join_decisions AS own
WHERE NOT EXISTS (
    SELECT 1 FROM join_decisions AS later
    WHERE (later.source, later.other) = (own.source, own.other)
        AND (later.created_at, later.id) > (own.created_at, own.id)
);

-- Deleting the stretches frees the items that were held as their duplicates.
CREATE TRIGGER join_decision_takes_effect AFTER INSERT ON join_decisions
BEGIN
    DELETE FROM shared_stretches
    WHERE source IN (new.source, new.other) AND original IN (new.source, new.other)
        AND (SELECT decision FROM latest_join_decisions WHERE source = new.source AND other = new.other) = 'part';
    INSERT OR IGNORE INTO sources_to_compare
    SELECT id FROM sources WHERE id IN (new.source, new.other) AND new.decision = 'join';
END;

-- The fingerprint of each file of a forgotten source, by which its sound is known in another file.
CREATE TABLE forgotten_sounds (
    id TEXT NOT NULL PRIMARY KEY,
    source TEXT NOT NULL,
    outline BLOB NOT NULL,
    landmarks TEXT NOT NULL, -- JSON: pairs of a hash and its step
    speech TEXT -- JSON: the start and end of each run of speech. NULL if it had no transcript
);

CREATE TABLE forgotten_landmarks (
    hash INTEGER NOT NULL,
    sound TEXT NOT NULL,
    step INTEGER NOT NULL,
    PRIMARY KEY (hash, sound)
) WITHOUT ROWID;

CREATE TRIGGER forgotten_sound_is_indexed AFTER INSERT ON forgotten_sounds
BEGIN
    INSERT OR IGNORE INTO forgotten_landmarks
    SELECT json_extract(value, '$[0]'), new.id, json_extract(value, '$[1]') FROM json_each(new.landmarks);
END;

INSERT INTO lasting_tables (name) VALUES ('join_decisions'), ('forgotten_sounds');

-- Where the file begins in its source, in seconds. An imported clip may be from the middle of a recording.
ALTER TABLE fingerprints ADD COLUMN start REAL NOT NULL DEFAULT 0;

-- When each source's media came, as text that sorts in that order. The first to come is the original.
CREATE TABLE arrivals (source TEXT PRIMARY KEY REFERENCES sources ON DELETE CASCADE, at TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO arrivals SELECT id, printf('%012d', rowid) FROM sources;

CREATE TRIGGER source_arrives AFTER INSERT ON sources
BEGIN INSERT INTO arrivals VALUES (new.id, strftime('%Y-%m-%dT%H:%M:%fZ') || printf('%012d', new.rowid)); END;

-- A source that was only listed arrives with its file. One that has imported rows is here already.
CREATE TRIGGER media_arrives AFTER UPDATE OF media ON sources
WHEN old.media IS NULL AND new.media IS NOT NULL AND NOT EXISTS (SELECT 1 FROM items WHERE source = new.id)
BEGIN UPDATE arrivals SET at = strftime('%Y-%m-%dT%H:%M:%fZ') || printf('%012d', new.rowid) WHERE source = new.id; END;

-- An original stays the original, in whatever order it and its copies come back after a restore.
CREATE TABLE first_arrivals (source TEXT NOT NULL PRIMARY KEY, at TEXT NOT NULL);
INSERT INTO lasting_tables (name) VALUES ('first_arrivals');

CREATE TRIGGER stretch_fixes_arrivals AFTER INSERT ON shared_stretches
BEGIN
    INSERT INTO first_arrivals SELECT * FROM arrivals WHERE source IN (new.source, new.original) ON CONFLICT DO NOTHING;
END;
