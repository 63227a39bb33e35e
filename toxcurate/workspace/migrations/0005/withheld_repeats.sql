-- Speech that is held or redacted in a recording must not get out through a later copy of it.

-- Each place where a source has ever been found to repeat an earlier one: their shared stretches, and any
-- sentences that they also have in common. These are lasting, since a copy may come back before its original.
CREATE TABLE known_repeats (
    id TEXT NOT NULL PRIMARY KEY, -- a digest of the other columns
    source TEXT NOT NULL,
    start REAL NOT NULL,
    end REAL NOT NULL,
    original TEXT NOT NULL,
    original_start REAL NOT NULL,
    speed REAL NOT NULL
);
CREATE INDEX known_repeats_by_source ON known_repeats (source);
INSERT INTO lasting_tables (name) VALUES ('known_repeats');

-- Those that the latest comparison found.
CREATE TABLE current_repeats (
    repeat TEXT PRIMARY KEY,
    source TEXT NOT NULL REFERENCES sources ON DELETE CASCADE,
    original TEXT NOT NULL REFERENCES sources ON DELETE CASCADE
) WITHOUT ROWID;
CREATE INDEX current_repeats_by_source ON current_repeats (source);
CREATE INDEX current_repeats_by_original ON current_repeats (original);

CREATE TRIGGER parting_ends_repeats AFTER INSERT ON join_decisions
BEGIN
    DELETE FROM current_repeats
    WHERE source IN (new.source, new.other) AND original IN (new.source, new.other)
        AND (SELECT decision FROM latest_join_decisions WHERE source = new.source AND other = new.other) = 'part';
END;

-- Each held or redacted stretch, at its place in each source that repeats it.
CREATE VIEW withheld_repeats AS
SELECT known.id AS repeat, withheld.id, flag, original, known.source,
    round(max(known.start, known.start + (withheld.start - original_start) / speed), 3) AS start,
    round(min(known.end, known.start + (withheld.end - original_start) / speed), 3) AS end
FROM known_repeats AS known CROSS JOIN (
    -- SQLite looks a source up in the two halves only if their columns have the same types.
    SELECT id, flag, source, CAST(start + pause_before AS REAL) AS start, CAST(end - pause_after AS REAL) AS end
    FROM standing_holds
    UNION ALL
    SELECT id, CAST('redacted_in_original' AS TEXT), source, start, end FROM redactions
    WHERE NOT EXISTS (SELECT 1 FROM lifted_redactions WHERE redaction = id AND source = redactions.source)
) AS withheld ON withheld.source = original
WHERE withheld.end > original_start AND withheld.start < original_start + (known.end - known.start) * speed;

CREATE VIEW items_held_in_original AS
SELECT items.id AS item FROM items JOIN withheld_repeats AS withheld USING (source)
WHERE items.start < withheld.end - 0.002 AND items.end > withheld.start + 0.002
    AND repeat IN (SELECT repeat FROM current_repeats);

-- Inserting an item into this view gives it the flag `held_in_original`, or takes that away, as is due.
CREATE VIEW check_original (item) AS SELECT NULL WHERE false;
CREATE TRIGGER checking_original INSTEAD OF INSERT ON check_original
BEGIN
    UPDATE items SET flags = iif(
        instr(flags, '"held_in_original"'),
        (SELECT json_group_array(value) FROM json_each(items.flags) WHERE value != 'held_in_original'),
        json_insert(flags, '$[#]', 'held_in_original')
    )
    WHERE id = new.item
        AND (instr(flags, '"held_in_original"') > 0) != EXISTS (SELECT 1 FROM items_held_in_original WHERE item = new.item);
END;

-- Inserting a source into this view checks the items in which later sources repeat it.
CREATE VIEW check_repeats (original) AS SELECT NULL WHERE false;
CREATE TRIGGER checking_repeats INSTEAD OF INSERT ON check_repeats
BEGIN
    INSERT INTO check_original SELECT items.id
    FROM current_repeats CROSS JOIN known_repeats AS known ON known.id = repeat CROSS JOIN items ON items.source = known.source
    WHERE current_repeats.original = new.original AND items.start < known.end AND items.end > known.start;
END;

CREATE TRIGGER hold_reaches_repeats AFTER INSERT ON holds
BEGIN INSERT INTO check_repeats VALUES (new.source); END;

CREATE TRIGGER lifted_hold_reaches_repeats AFTER INSERT ON lifted_holds
BEGIN INSERT INTO check_repeats VALUES (new.source); END;

CREATE TRIGGER redaction_reaches_repeats AFTER INSERT ON redactions
BEGIN INSERT INTO check_repeats VALUES (new.source); END;

CREATE TRIGGER lifted_redaction_reaches_repeats AFTER INSERT ON lifted_redactions
BEGIN INSERT INTO check_repeats VALUES (new.source); END;

CREATE TRIGGER found_repeat_is_checked AFTER INSERT ON current_repeats
BEGIN
    INSERT INTO check_original SELECT items.id FROM known_repeats AS known JOIN items USING (source)
    WHERE known.id = new.repeat AND items.start < known.end AND items.end > known.start;
END;

CREATE TRIGGER former_repeat_is_checked AFTER DELETE ON current_repeats
BEGIN INSERT INTO check_original SELECT id FROM items WHERE source = old.source AND instr(flags, '"held_in_original"'); END;

CREATE TRIGGER new_item_is_checked AFTER INSERT ON items
WHEN EXISTS (SELECT 1 FROM current_repeats WHERE source = new.source)
BEGIN INSERT INTO check_original VALUES (new.id); END;

CREATE TRIGGER changed_item_is_checked AFTER UPDATE OF flags, source, start, end ON items
WHEN instr(new.flags, '"held_in_original"') OR EXISTS (SELECT 1 FROM current_repeats WHERE source = new.source)
BEGIN INSERT INTO check_original VALUES (new.id); END;

-- A copy whose original is not here gets holds of its own, which the curator can clear in it. That happens when the
-- original is forgotten, and when the copy is the first of the two to come back after a restore.
CREATE VIEW inherited_holds AS
SELECT id || ' in ' || source || ' at ' || start AS id, id AS first_hold, flag, source, start, end, repeat, original
FROM withheld_repeats;

CREATE TRIGGER copies_inherit_holds BEFORE DELETE ON sources
BEGIN
    INSERT INTO holds (id, first_hold, flag, source, start, end)
    SELECT id, first_hold, flag, source, start, end FROM inherited_holds
    WHERE repeat IN (SELECT repeat FROM current_repeats WHERE original = old.id) ON CONFLICT DO NOTHING;
END;

CREATE TRIGGER returning_copy_inherits_holds AFTER INSERT ON sources
WHEN EXISTS (SELECT 1 FROM known_repeats WHERE source = new.id)
BEGIN
    INSERT INTO holds (id, first_hold, flag, source, start, end)
    SELECT id, first_hold, flag, source, start, end FROM inherited_holds
    WHERE source = new.id AND original NOT IN (SELECT id FROM sources) AND NOT EXISTS (
        SELECT 1 FROM latest_join_decisions
        WHERE (source, other) = (min(new.id, original), max(new.id, original)) AND decision = 'part'
    )
    ON CONFLICT DO NOTHING;
END;

-- When each source's media came, as text that sorts in that order. The first to come is the original.
CREATE TABLE arrivals (source TEXT PRIMARY KEY REFERENCES sources ON DELETE CASCADE, at TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO arrivals SELECT id, printf('%012d', rowid) FROM sources;

CREATE TRIGGER source_arrives AFTER INSERT ON sources
BEGIN INSERT INTO arrivals VALUES (new.id, strftime('%Y-%m-%dT%H:%M:%fZ') || printf('%012d', new.rowid)); END;

CREATE TRIGGER media_arrives AFTER UPDATE OF media ON sources WHEN old.media IS NULL AND new.media IS NOT NULL
BEGIN UPDATE arrivals SET at = strftime('%Y-%m-%dT%H:%M:%fZ') || printf('%012d', new.rowid) WHERE source = new.id; END;

-- An original stays the original, in whatever order it and its copies come back after a restore.
CREATE TABLE first_arrivals (source TEXT NOT NULL PRIMARY KEY, at TEXT NOT NULL);
INSERT INTO lasting_tables (name) VALUES ('first_arrivals');

CREATE TRIGGER repeat_fixes_arrivals AFTER INSERT ON current_repeats
BEGIN
    INSERT INTO first_arrivals SELECT * FROM arrivals WHERE source IN (new.source, new.original) ON CONFLICT DO NOTHING;
END;
