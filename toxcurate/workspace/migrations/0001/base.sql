-- Times are seconds from the start of the source. Paths are relative to the workspace, with forward slashes.
-- `flags` columns hold JSON arrays. Timestamps are ISO 8601, in UTC.

CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);

CREATE TABLE sources (
    id TEXT PRIMARY KEY,
    kind TEXT NOT NULL DEFAULT 'media',
    state TEXT NOT NULL DEFAULT 'ready',
    reason TEXT,
    detail TEXT,
    url TEXT,
    title TEXT,
    channel TEXT,
    channel_id TEXT,
    published TEXT,
    licence TEXT,
    corpus TEXT,
    language TEXT,
    content_hash TEXT,
    fingerprint TEXT,
    duration REAL,
    has_video INTEGER NOT NULL DEFAULT 0,
    has_audio INTEGER NOT NULL DEFAULT 0,
    media TEXT,
    subtitles TEXT,
    hindi_share REAL,
    mixing_index REAL,
    flags TEXT NOT NULL DEFAULT '[]'
);
CREATE INDEX sources_by_content ON sources (content_hash);

-- What `forget` leaves of a source, so that it is not fetched again. Once it is written, deleting the
-- source's row takes every record that depends on it along.
CREATE TABLE tombstones (
    source TEXT PRIMARY KEY,
    content_hash TEXT,
    reason TEXT,
    forgotten_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ'))
);

-- The latest run of a stage on a source. `key` digests its input and settings.
CREATE TABLE stage_runs (
    source TEXT NOT NULL REFERENCES sources ON DELETE CASCADE,
    stage TEXT NOT NULL,
    key TEXT NOT NULL,
    status TEXT NOT NULL,
    reason TEXT,
    detail TEXT,
    counts TEXT NOT NULL DEFAULT '{}',
    PRIMARY KEY (source, stage)
) WITHOUT ROWID;

CREATE TABLE words (
    source TEXT NOT NULL REFERENCES sources ON DELETE CASCADE,
    position INTEGER NOT NULL,
    start REAL NOT NULL,
    end REAL NOT NULL,
    text TEXT NOT NULL,
    confidence REAL,
    flags TEXT NOT NULL DEFAULT '[]',
    PRIMARY KEY (source, position)
) WITHOUT ROWID;

-- Detected speech (reason 'speech'), and stretches whose transcript is in doubt.
CREATE TABLE spans (
    source TEXT NOT NULL REFERENCES sources ON DELETE CASCADE,
    start REAL NOT NULL,
    end REAL NOT NULL,
    reason TEXT NOT NULL
);
CREATE INDEX spans_by_source ON spans (source, start);

CREATE TABLE items (
    id TEXT PRIMARY KEY,
    source TEXT NOT NULL REFERENCES sources ON DELETE CASCADE,
    origin TEXT NOT NULL,
    start REAL,
    end REAL,
    text TEXT NOT NULL DEFAULT '',
    roman TEXT NOT NULL DEFAULT '',
    speaker TEXT,
    hindi_share REAL,
    mixing_index REAL,
    flags TEXT NOT NULL DEFAULT '[]',
    video TEXT,
    audio TEXT,
    extra TEXT NOT NULL DEFAULT '{}',
    superseded INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX items_by_source ON items (source, start);

-- Which items an edit made out of which.
CREATE TABLE successions (
    predecessor TEXT NOT NULL REFERENCES items ON DELETE CASCADE,
    successor TEXT NOT NULL REFERENCES items ON DELETE CASCADE,
    PRIMARY KEY (predecessor, successor)
) WITHOUT ROWID;
CREATE INDEX successions_by_successor ON successions (successor);

-- Accepted transcripts; the latest stands. What an annotator proposed is in `judgments.text`.
CREATE TABLE corrections (
    id INTEGER PRIMARY KEY,
    item TEXT NOT NULL REFERENCES items ON DELETE CASCADE,
    text TEXT NOT NULL,
    roman TEXT NOT NULL,
    hindi_share REAL,
    mixing_index REAL,
    author TEXT NOT NULL,
    created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ'))
);
CREATE INDEX corrections_by_item ON corrections (item);

-- Every item with its corrected text, and those of them that no edit has replaced.
CREATE VIEW corrected_items AS
SELECT items.id, source, origin, start, end,
    coalesce(fix.text, items.text) AS text,
    coalesce(fix.roman, items.roman) AS roman,
    speaker,
    iif(fix.id IS NULL, items.hindi_share, fix.hindi_share) AS hindi_share,
    iif(fix.id IS NULL, items.mixing_index, fix.mixing_index) AS mixing_index,
    flags, video, audio, extra, superseded, items.text AS raw_text, items.rowid AS position
FROM items
LEFT JOIN corrections AS fix ON fix.id = (SELECT max(id) FROM corrections WHERE item = items.id);

CREATE VIEW current_items AS SELECT * FROM corrected_items WHERE NOT superseded;

CREATE TABLE annotators (
    name TEXT PRIMARY KEY COLLATE NOCASE,
    role TEXT NOT NULL DEFAULT 'annotator',
    state TEXT NOT NULL DEFAULT 'active',
    scripted INTEGER NOT NULL DEFAULT 0 -- a program, not a person
);

CREATE TABLE guidelines (
    version INTEGER PRIMARY KEY,
    text TEXT NOT NULL,
    created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ'))
);

-- AUTOINCREMENT: Label Studio's tasks carry this id, so it must never come to mean another assignment.
CREATE TABLE assignments (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    item TEXT NOT NULL REFERENCES items ON DELETE CASCADE,
    annotator TEXT NOT NULL COLLATE NOCASE REFERENCES annotators,
    round INTEGER NOT NULL DEFAULT 1,
    guideline_version INTEGER NOT NULL DEFAULT 1,
    reason TEXT NOT NULL DEFAULT 'random', -- random, ranked, gold, repeat, adjudication, ...
    position INTEGER NOT NULL DEFAULT 0, -- the order within the person's round
    note TEXT, -- shown to an adjudicating expert
    withdrawn INTEGER NOT NULL DEFAULT 0,
    created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ'))
);
CREATE INDEX assignments_by_item ON assignments (item);
CREATE INDEX assignments_by_annotator ON assignments (annotator, round, position);

CREATE TABLE judgments (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    assignment INTEGER NOT NULL REFERENCES assignments ON DELETE CASCADE,
    outcome TEXT NOT NULL DEFAULT 'answered', -- answered, bad-clip, skipped, invalid, withdrawn
    answers TEXT NOT NULL DEFAULT '{}', -- JSON: a class per task, a value per feature
    text TEXT, -- the corrected transcript; NULL when it was left alone
    rationale TEXT,
    problem TEXT, -- why the outcome is 'invalid'
    seconds REAL,
    guideline_version INTEGER,
    submitted_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ'))
);
CREATE INDEX judgments_by_assignment ON judgments (assignment);

-- The answer that stands for each assignment that has one.
CREATE VIEW latest_judgments AS
SELECT judgments.id, assignment, item, annotator, round, reason, withdrawn, outcome, answers, text, rationale,
    problem, seconds, submitted_at,
    coalesce(judgments.guideline_version, assignments.guideline_version) AS guideline_version
FROM assignments
JOIN judgments ON judgments.id = (SELECT max(id) FROM judgments WHERE assignment = assignments.id);

-- An unresolved item has no row.
CREATE TABLE labels (
    item TEXT PRIMARY KEY REFERENCES items ON DELETE CASCADE,
    classes TEXT NOT NULL, -- JSON: a class per task, a value per feature
    votes TEXT NOT NULL DEFAULT '{}', -- JSON: task -> class -> count
    method TEXT NOT NULL -- majority, dawid-skene, expert, gold, imported, ...
);

CREATE TABLE splits (
    item TEXT NOT NULL REFERENCES items ON DELETE CASCADE,
    origin TEXT NOT NULL, -- ours, published
    split TEXT NOT NULL,
    PRIMARY KEY (item, origin)
) WITHOUT ROWID;

-- Human work cannot be recomputed, so the database itself refuses to lose it. Only `forget` may, and only
-- inside the transaction in which it sets the meta key 'forgetting'.
CREATE TRIGGER judgments_never_change BEFORE UPDATE ON judgments
BEGIN SELECT RAISE(ABORT, 'judgments are append-only'); END;

CREATE TRIGGER judgments_stay BEFORE DELETE ON judgments
WHEN NOT EXISTS (SELECT 1 FROM meta WHERE key = 'forgetting')
BEGIN SELECT RAISE(ABORT, 'judgments are append-only'); END;

CREATE TRIGGER corrections_never_change BEFORE UPDATE ON corrections
BEGIN SELECT RAISE(ABORT, 'corrections are append-only'); END;

CREATE TRIGGER corrections_stay BEFORE DELETE ON corrections
WHEN NOT EXISTS (SELECT 1 FROM meta WHERE key = 'forgetting')
BEGIN SELECT RAISE(ABORT, 'corrections are append-only'); END;

CREATE TRIGGER sent_items_never_change BEFORE UPDATE OF source, start, end, text ON items
WHEN (new.source, new.start, new.end, new.text) IS NOT (old.source, old.start, old.end, old.text)
    AND EXISTS (SELECT 1 FROM assignments WHERE item = old.id)
BEGIN SELECT RAISE(ABORT, 'an item that has been sent out cannot change'); END;

CREATE TRIGGER sent_items_stay BEFORE DELETE ON items
WHEN EXISTS (SELECT 1 FROM assignments WHERE item = old.id)
    AND NOT EXISTS (SELECT 1 FROM meta WHERE key = 'forgetting')
BEGIN SELECT RAISE(ABORT, 'an item that has been sent out cannot be deleted'); END;
