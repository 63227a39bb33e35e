-- A curator's holding flag is a fact about a stretch of a recording, and holds every item that overlaps it.
-- Both tables outlive the database, so their rows are only ever inserted, and may come before their items.
CREATE TABLE holds (
    id TEXT NOT NULL PRIMARY KEY,
    -- The hold that the curator placed. Lifting a part of it, or undoing a lift, continues it in new rows.
    first_hold TEXT NOT NULL,
    flag TEXT NOT NULL,
    source TEXT NOT NULL,
    item TEXT, -- the item that it was placed on, which it holds wherever that item moves
    start REAL, -- NULL for a comment, or for an imported row whose place in a recording is unknown
    end REAL,
    -- Seconds of pause at each end. A neighbour that reaches no further than these is not held.
    pause_before REAL NOT NULL DEFAULT 0,
    pause_after REAL NOT NULL DEFAULT 0,
    created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ'))
);
CREATE INDEX holds_by_source ON holds (source, start);
CREATE INDEX holds_by_item ON holds (item);

CREATE TABLE lifted_holds (
    hold TEXT NOT NULL PRIMARY KEY,
    source TEXT NOT NULL,
    created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ'))
);

INSERT INTO lasting_tables (name) VALUES ('holds'), ('lifted_holds');

-- The holds that an edit placed or lifted, so that it can be undone.
CREATE TABLE edited_holds (
    edit INTEGER NOT NULL REFERENCES edits ON DELETE CASCADE,
    hold TEXT NOT NULL,
    lifted INTEGER NOT NULL,
    PRIMARY KEY (edit, hold, lifted)
) WITHOUT ROWID;

CREATE VIEW standing_holds AS SELECT * FROM holds WHERE id NOT IN (SELECT hold FROM lifted_holds);

-- Each item with each hold that covers it. Edges are rounded to milliseconds, so two of those are no overlap.
CREATE VIEW covered_items AS
SELECT items.id AS item, holds.id AS hold, first_hold, flag, holds.id IN (SELECT hold FROM lifted_holds) AS lifted
FROM items JOIN holds ON holds.item = items.id OR (
    holds.source = items.source
    AND items.start < holds.end - pause_after - 0.002 AND items.end > holds.start + pause_before + 0.002
);

-- The triggers below keep `items.flags` true to the holds. Inserting into this view adds a flag to an item.
CREATE VIEW add_flag (item, flag) AS SELECT NULL, NULL WHERE false;
CREATE TRIGGER adding_flag INSTEAD OF INSERT ON add_flag
BEGIN
    UPDATE items SET flags = json_insert(flags, '$[#]', new.flag)
    WHERE id = new.item AND new.flag NOT IN (SELECT value FROM json_each(items.flags));
END;

CREATE TRIGGER new_hold_flags_items AFTER INSERT ON holds
BEGIN INSERT INTO add_flag SELECT item, flag FROM covered_items WHERE hold = new.id AND NOT lifted; END;

CREATE TRIGGER lifted_hold_frees_items AFTER INSERT ON lifted_holds
BEGIN
    UPDATE items SET flags = (
        SELECT json_group_array(value) FROM json_each(items.flags)
        WHERE value != (SELECT flag FROM holds WHERE id = new.hold)
    )
    WHERE id IN (
        SELECT item FROM covered_items AS freed WHERE hold = new.hold AND NOT EXISTS (
            SELECT 1 FROM covered_items WHERE item = freed.item AND flag = freed.flag AND NOT lifted
        )
    );
END;

CREATE TRIGGER new_item_is_held AFTER INSERT ON items
WHEN EXISTS (SELECT 1 FROM holds WHERE source = new.source OR item = new.id)
BEGIN INSERT INTO add_flag SELECT item, flag FROM covered_items WHERE item = new.id AND NOT lifted; END;

CREATE TRIGGER changed_item_stays_held AFTER UPDATE OF flags, source, start, end ON items
WHEN EXISTS (SELECT 1 FROM holds WHERE source = new.source OR item = new.id)
BEGIN INSERT INTO add_flag SELECT item, flag FROM covered_items WHERE item = new.id AND NOT lifted; END;

-- When an imported row learns where its recording is, its holds cover that stretch too.
CREATE TRIGGER holds_follow_moved_row AFTER UPDATE OF source ON items WHEN new.start < new.end
BEGIN
    INSERT INTO holds (id, first_hold, flag, source, item, start, end)
    SELECT id || ' ' || new.source, first_hold, flag, new.source, new.id, new.start, new.end FROM standing_holds
    WHERE item = new.id AND source != new.source AND id || ' ' || new.source NOT IN (SELECT id FROM holds);
END;

-- Until format 4 a hold was only a flag. The ids follow from the content, since an older database can be put
-- back and migrated again, and what has been lifted since must then stay lifted.
CREATE TEMP TABLE former_holds AS
SELECT DISTINCT items.id AS item, source, iif(start < end, start, NULL) AS start, iif(start < end, end, NULL) AS end,
    superseded, value AS flag
FROM items JOIN json_each(items.flags)
WHERE flags != '[]' AND value NOT IN (
    'low_confidence', 'gibberish', 'missed_speech', 'faint_speech', 'unaligned', 'repetition',
    'disputed_transcript', 'stammer', 'stray_symbol', 'masked_word', 'overlapping_speech', 'no_video',
    'unheard_track', 'truncated', 'mostly_english', 'too_short', 'too_long', 'no_audio', 'no_speech',
    'duplicate_recording', 'missing_media', 'changed_clip'
);

-- A replaced item's flag still holds whatever the curator did not release in the items that replaced it.
CREATE TEMP TABLE released_stretches AS
WITH RECURSIVE descendants (item, flag, descendant) AS (
    SELECT item, flag, item FROM former_holds WHERE superseded
    UNION SELECT item, flag, successor FROM descendants JOIN successions ON predecessor = descendant
)
SELECT item, flag, start, end FROM descendants JOIN items ON id = descendant
WHERE flag NOT IN (SELECT value FROM json_each(flags));
CREATE INDEX temp.released_stretches_by_item ON released_stretches (item, flag);

INSERT INTO holds (id, first_hold, flag, source, item, start, end, created_at)
SELECT item || ' ' || flag, item || ' ' || flag, flag, source, item, start, end, ''
FROM former_holds WHERE NOT superseded;

-- An item that was superseded and has no successor was taken back by an undo, and its flags with it.
INSERT INTO holds (id, first_hold, flag, source, start, end, created_at)
WITH replaced AS (SELECT * FROM former_holds WHERE superseded AND item IN (SELECT predecessor FROM successions)),
openings AS (
    SELECT item, flag, source, start, end AS last FROM replaced
    UNION SELECT item, flag, source, released.end, replaced.end
    FROM replaced JOIN released_stretches AS released USING (item, flag) WHERE released.end > replaced.start
)
SELECT item || ' ' || flag || ' ' || start, item || ' ' || flag, flag, source, start,
    min(last, coalesce((
        SELECT min(released.start) FROM released_stretches AS released
        WHERE (released.item, released.flag) = (openings.item, openings.flag) AND released.start > openings.start
    ), last)), ''
FROM openings WHERE start < last AND NOT EXISTS (
    SELECT 1 FROM released_stretches AS released
    WHERE (released.item, released.flag) = (openings.item, openings.flag)
        AND released.start <= openings.start AND released.end > openings.start
);

-- Undoing the edit that set a flag lifts its hold.
INSERT INTO edited_holds
SELECT max(edit), holds.id, false FROM holds JOIN edited_items ON edited_items.item = substr(first_hold, 1, instr(first_hold, ' ') - 1)
WHERE old_flags IS NULL
    OR (flag IN (SELECT value FROM json_each(new_flags)) AND flag NOT IN (SELECT value FROM json_each(old_flags)))
GROUP BY holds.id;

DROP TABLE former_holds;
DROP TABLE released_stretches;
