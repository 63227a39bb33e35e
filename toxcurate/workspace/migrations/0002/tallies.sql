-- What `status` counts, kept by triggers so that it costs no more in a large workspace than in a new one.
-- All of it follows from the other tables, and `INSERT INTO recount VALUES (1)` works it out afresh.
--
-- The views named `review_*` and `recount` hold nothing. Inserting into one runs its trigger, as a procedure.
-- INSERT OR REPLACE fires no delete trigger: on `items`, `item_states` and our `splits`, use an upsert.

CREATE TABLE tallies (
    name TEXT NOT NULL,
    key TEXT NOT NULL,
    count INTEGER NOT NULL,
    PRIMARY KEY (name, key)
) WITHOUT ROWID;

CREATE TRIGGER empty_tally_goes AFTER UPDATE ON tallies WHEN new.count = 0
BEGIN DELETE FROM tallies WHERE name = new.name AND key = new.key; END;

-- Tallies 'items' and 'clips': current items by their flags, and those that have a clip.

CREATE TRIGGER item_comes AFTER INSERT ON items WHEN NOT new.superseded
BEGIN
    INSERT INTO tallies VALUES ('items', new.flags, 1) ON CONFLICT (name, key) DO UPDATE SET count = count + 1;
    INSERT INTO tallies SELECT 'clips', '', 1 WHERE coalesce(new.video, new.audio) IS NOT NULL
        ON CONFLICT (name, key) DO UPDATE SET count = count + 1;
    INSERT INTO unsent_items VALUES (new.id, new.flags);
END;

CREATE TRIGGER item_goes AFTER DELETE ON items WHEN NOT old.superseded
BEGIN
    UPDATE tallies SET count = count - 1 WHERE name = 'items' AND key = old.flags;
    UPDATE tallies SET count = count - 1 WHERE name = 'clips' AND coalesce(old.video, old.audio) IS NOT NULL;
END;

CREATE TRIGGER item_changes AFTER UPDATE OF flags, superseded ON items
WHEN (new.flags, new.superseded) IS NOT (old.flags, old.superseded)
BEGIN
    INSERT INTO tallies VALUES ('items', old.flags, -(NOT old.superseded)), ('items', new.flags, NOT new.superseded)
        ON CONFLICT (name, key) DO UPDATE SET count = count + excluded.count;
    DELETE FROM tallies WHERE name = 'items' AND key IN (old.flags, new.flags) AND count = 0;
    INSERT INTO review_unsent VALUES (new.id);
END;

CREATE TRIGGER clip_changes AFTER UPDATE OF video, audio, superseded ON items
WHEN (coalesce(new.video, new.audio) IS NULL OR new.superseded)
    != (coalesce(old.video, old.audio) IS NULL OR old.superseded)
BEGIN
    INSERT INTO tallies VALUES ('clips', '', iif(coalesce(new.video, new.audio) IS NULL OR new.superseded, -1, 1))
        ON CONFLICT (name, key) DO UPDATE SET count = count + excluded.count;
END;

-- Current items that nobody has been given, and that are not gold and have no imported label. A flag may
-- still hold one back. Tally 'unsent' counts them by their flags.

CREATE VIEW computed_unsent_items AS
SELECT id AS item, flags FROM items
WHERE NOT superseded
    AND NOT EXISTS (SELECT 1 FROM assignments WHERE item = items.id)
    AND NOT EXISTS (SELECT 1 FROM gold WHERE item = items.id)
    AND NOT EXISTS (SELECT 1 FROM labels WHERE item = items.id AND method = 'imported');

CREATE TABLE unsent_items (
    item TEXT PRIMARY KEY REFERENCES items ON DELETE CASCADE,
    flags TEXT NOT NULL
) WITHOUT ROWID;

CREATE VIEW review_unsent (item) AS SELECT NULL WHERE false;
CREATE TRIGGER reviewing_unsent INSTEAD OF INSERT ON review_unsent
BEGIN
    DELETE FROM unsent_items WHERE item = new.item;
    INSERT INTO unsent_items SELECT * FROM computed_unsent_items WHERE item = new.item;
END;

CREATE TRIGGER assignment_takes_item AFTER INSERT ON assignments
BEGIN DELETE FROM unsent_items WHERE item = new.item; END;

CREATE TRIGGER assignment_frees_item AFTER DELETE ON assignments
BEGIN INSERT INTO review_unsent VALUES (old.item); END;

CREATE TRIGGER gold_takes_item AFTER INSERT ON gold
BEGIN DELETE FROM unsent_items WHERE item = new.item; END;

CREATE TRIGGER gold_frees_item AFTER DELETE ON gold
BEGIN INSERT INTO review_unsent VALUES (old.item); END;

CREATE TRIGGER import_takes_item AFTER INSERT ON labels WHEN new.method = 'imported'
BEGIN DELETE FROM unsent_items WHERE item = new.item; END;

CREATE TRIGGER import_changes AFTER UPDATE OF method ON labels
WHEN (new.method = 'imported') != (old.method = 'imported')
BEGIN INSERT INTO review_unsent VALUES (new.item); END;

CREATE TRIGGER import_frees_item AFTER DELETE ON labels WHEN old.method = 'imported'
BEGIN INSERT INTO review_unsent VALUES (old.item); END;

CREATE TRIGGER unsent_comes AFTER INSERT ON unsent_items
BEGIN
    INSERT INTO tallies VALUES ('unsent', new.flags, 1) ON CONFLICT (name, key) DO UPDATE SET count = count + 1;
END;

CREATE TRIGGER unsent_goes AFTER DELETE ON unsent_items
BEGIN UPDATE tallies SET count = count - 1 WHERE name = 'unsent' AND key = old.flags; END;

-- Tally 'open': open assignments by person, in lower case.

CREATE TRIGGER open_work_comes AFTER INSERT ON open_assignments
BEGIN
    INSERT INTO tallies VALUES ('open', lower(new.annotator), 1)
        ON CONFLICT (name, key) DO UPDATE SET count = count + 1;
END;

CREATE TRIGGER open_work_goes AFTER DELETE ON open_assignments
BEGIN UPDATE tallies SET count = count - 1 WHERE name = 'open' AND key = lower(old.annotator); END;

-- Tally 'states': the rows of `item_states` by state.

CREATE TRIGGER state_comes AFTER INSERT ON item_states
BEGIN
    INSERT INTO tallies VALUES ('states', new.state, 1) ON CONFLICT (name, key) DO UPDATE SET count = count + 1;
END;

CREATE TRIGGER state_changes AFTER UPDATE OF state ON item_states WHEN new.state != old.state
BEGIN
    UPDATE tallies SET count = count - 1 WHERE name = 'states' AND key = old.state;
    INSERT INTO tallies VALUES ('states', new.state, 1) ON CONFLICT (name, key) DO UPDATE SET count = count + 1;
END;

CREATE TRIGGER state_goes AFTER DELETE ON item_states
BEGIN UPDATE tallies SET count = count - 1 WHERE name = 'states' AND key = old.state; END;

-- Tally 'splits': our own splits by name. Their rows are inserted and deleted, never updated.

CREATE TRIGGER split_comes AFTER INSERT ON splits WHEN new.origin = 'ours'
BEGIN
    INSERT INTO tallies VALUES ('splits', new.split, 1) ON CONFLICT (name, key) DO UPDATE SET count = count + 1;
END;

CREATE TRIGGER split_goes AFTER DELETE ON splits WHEN old.origin = 'ours'
BEGIN UPDATE tallies SET count = count - 1 WHERE name = 'splits' AND key = old.split; END;

-- How far each source has come, whatever the recipe. A stage's key is "settings:transcript", each half of 16
-- digits; the columns hold the first half, or '' where the stage has not finished.

CREATE INDEX precut_items ON items (source) WHERE origin IN ('table', 'import');

CREATE VIEW computed_progress AS
SELECT id AS source, state, flags,
    state = 'ready' AND kind = 'media' AND media IS NOT NULL AS has_media,
    -- It has sound, and no table has given it its items with all their text.
    CASE
        WHEN NOT (state = 'ready' AND kind = 'media' AND media IS NOT NULL AND has_audio) THEN false
        WHEN heard.status != 'failed' THEN true
        WHEN NOT EXISTS (SELECT 1 FROM items WHERE source = sources.id AND origin IN ('table', 'import')) THEN true
        ELSE EXISTS (SELECT 1 FROM current_items WHERE source = sources.id AND text = '')
    END AS has_use_for_words,
    coalesce(heard.status, '') AS transcription,
    iif(heard.status != 'failed', substr(heard.key, 1, 16), '') AS transcribed_under,
    -- A cut of an earlier transcript does not count.
    iif(
        cut.status != 'failed' AND substr(cut.key, 18) = iif(heard.status != 'failed', substr(heard.key, 18), ''),
        substr(cut.key, 1, 16), ''
    ) AS cut_under,
    iif(media IS NULL, 0, CAST(round(coalesce(duration, 0) * 1e6) AS INTEGER)) AS microseconds,
    iif(heard.status = 'done', coalesce(json_extract(heard.counts, '$.words'), 0), 0) AS words
FROM sources
LEFT JOIN stage_runs AS heard ON heard.source = id AND heard.stage = 'transcribe'
LEFT JOIN stage_runs AS cut ON cut.source = id AND cut.stage = 'cut';

CREATE TABLE source_progress (
    source TEXT PRIMARY KEY REFERENCES sources ON DELETE CASCADE,
    state TEXT NOT NULL,
    flags TEXT NOT NULL,
    has_media INTEGER NOT NULL,
    has_use_for_words INTEGER NOT NULL,
    transcription TEXT NOT NULL, -- the status of the latest run, or ''
    transcribed_under TEXT NOT NULL,
    cut_under TEXT NOT NULL,
    microseconds INTEGER NOT NULL, -- of media that is here; whole numbers add up without drift
    words INTEGER NOT NULL
) WITHOUT ROWID;

-- The same, added up over the sources that are alike.
CREATE TABLE progress_tallies (
    state TEXT NOT NULL,
    flags TEXT NOT NULL,
    has_media INTEGER NOT NULL,
    has_use_for_words INTEGER NOT NULL,
    transcription TEXT NOT NULL,
    transcribed_under TEXT NOT NULL,
    cut_under TEXT NOT NULL,
    microseconds INTEGER NOT NULL,
    words INTEGER NOT NULL,
    count INTEGER NOT NULL,
    PRIMARY KEY (state, flags, has_media, has_use_for_words, transcription, transcribed_under, cut_under)
) WITHOUT ROWID;

CREATE TRIGGER progress_comes AFTER INSERT ON source_progress
BEGIN
    INSERT INTO progress_tallies VALUES (
        new.state, new.flags, new.has_media, new.has_use_for_words, new.transcription, new.transcribed_under,
        new.cut_under, new.microseconds, new.words, 1
    )
    ON CONFLICT (state, flags, has_media, has_use_for_words, transcription, transcribed_under, cut_under)
    DO UPDATE SET microseconds = microseconds + new.microseconds, words = words + new.words, count = count + 1;
END;

CREATE TRIGGER progress_goes AFTER DELETE ON source_progress
BEGIN
    UPDATE progress_tallies
    SET microseconds = microseconds - old.microseconds, words = words - old.words, count = count - 1
    WHERE (state, flags, has_media, has_use_for_words, transcription, transcribed_under, cut_under) = (
        old.state, old.flags, old.has_media, old.has_use_for_words, old.transcription, old.transcribed_under,
        old.cut_under
    );
    DELETE FROM progress_tallies WHERE count = 0;
END;

CREATE VIEW review_progress (source) AS SELECT NULL WHERE false;
CREATE TRIGGER reviewing_progress INSTEAD OF INSERT ON review_progress
BEGIN
    DELETE FROM source_progress WHERE source = new.source;
    INSERT INTO source_progress SELECT * FROM computed_progress WHERE source = new.source;
END;

CREATE TRIGGER source_comes AFTER INSERT ON sources
BEGIN INSERT INTO review_progress VALUES (new.id); END;

CREATE TRIGGER source_changes AFTER UPDATE OF kind, state, media, has_audio, duration, flags ON sources
WHEN (new.kind, new.state, new.media, new.has_audio, new.duration, new.flags)
    IS NOT (old.kind, old.state, old.media, old.has_audio, old.duration, old.flags)
BEGIN INSERT INTO review_progress VALUES (new.id); END;

CREATE TRIGGER run_comes AFTER INSERT ON stage_runs WHEN new.stage IN ('transcribe', 'cut')
BEGIN INSERT INTO review_progress VALUES (new.source); END;

CREATE TRIGGER run_changes AFTER UPDATE ON stage_runs
BEGIN INSERT INTO review_progress VALUES (new.source); END;

CREATE TRIGGER run_goes AFTER DELETE ON stage_runs
BEGIN INSERT INTO review_progress VALUES (old.source); END;

-- Items bear only on whether a source without a transcript has a use for one.
CREATE VIEW untranscribed AS SELECT * FROM source_progress WHERE has_media AND transcribed_under = '';

-- A review may read all of the source's items, so it is left out where the new one cannot change the verdict.
CREATE TRIGGER text_comes AFTER INSERT ON items
WHEN (new.origin IN ('table', 'import') OR new.text = '') AND EXISTS (
    SELECT 1 FROM untranscribed WHERE source = new.source AND has_use_for_words = (new.text != '' OR new.superseded)
)
BEGIN INSERT INTO review_progress VALUES (new.source); END;

CREATE TRIGGER text_changes AFTER UPDATE OF source, origin, text, superseded ON items
BEGIN INSERT INTO review_progress SELECT source FROM untranscribed WHERE source IN (old.source, new.source); END;

CREATE TRIGGER text_goes AFTER DELETE ON items
WHEN EXISTS (SELECT 1 FROM untranscribed WHERE source = old.source)
BEGIN INSERT INTO review_progress VALUES (old.source); END;

CREATE TRIGGER text_is_corrected AFTER INSERT ON corrections
BEGIN INSERT INTO review_progress SELECT source FROM items JOIN untranscribed USING (source) WHERE id = new.item; END;

-- The few rows that `status` reads one by one.
CREATE INDEX superseded_items ON items (id) WHERE superseded;
CREATE INDEX failed_sources ON sources (state) WHERE state IN ('failed', 'unavailable');
CREATE INDEX failed_runs ON stage_runs (source) WHERE status = 'failed';

CREATE VIEW recount (anything) AS SELECT NULL WHERE false;
CREATE TRIGGER recounting INSTEAD OF INSERT ON recount
BEGIN
    DELETE FROM source_progress;
    DELETE FROM progress_tallies;
    DELETE FROM unsent_items;
    DELETE FROM tallies;
    INSERT INTO source_progress SELECT * FROM computed_progress;
    INSERT INTO unsent_items SELECT * FROM computed_unsent_items;
    INSERT INTO tallies
    SELECT 'items', flags, count(*) FROM items WHERE NOT superseded GROUP BY 2
    UNION ALL SELECT 'clips', '', count(*) FROM items
        WHERE coalesce(video, audio) IS NOT NULL AND NOT superseded GROUP BY 2
    UNION ALL SELECT 'open', lower(annotator), count(*) FROM open_assignments GROUP BY 2
    UNION ALL SELECT 'states', state, count(*) FROM item_states GROUP BY 2
    UNION ALL SELECT 'splits', split, count(*) FROM splits WHERE origin = 'ours' GROUP BY 2;
END;

INSERT INTO recount VALUES (1);
