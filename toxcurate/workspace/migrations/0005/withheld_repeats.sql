-- Speech that is held or redacted in one source must not get out through another that has it too.

-- Each place where a source has ever been found to have another's speech: their shared stretches, and any sentences
-- that they also have in common. Each has a row for either side. They last, since only one may come back.
CREATE TABLE known_repeats (
    id TEXT NOT NULL PRIMARY KEY, -- a digest of the other columns
    source TEXT NOT NULL,
    start REAL NOT NULL,
    end REAL NOT NULL,
    other TEXT NOT NULL,
    other_start REAL NOT NULL,
    speed REAL NOT NULL
);
CREATE INDEX known_repeats_by_source ON known_repeats (source);
INSERT INTO lasting_tables (name) VALUES ('known_repeats');

-- Those that the latest comparison found.
CREATE TABLE current_repeats (
    repeat TEXT PRIMARY KEY,
    source TEXT NOT NULL REFERENCES sources ON DELETE CASCADE,
    other TEXT NOT NULL REFERENCES sources ON DELETE CASCADE
) WITHOUT ROWID;
CREATE INDEX current_repeats_by_source ON current_repeats (source);
CREATE INDEX current_repeats_by_other ON current_repeats (other);

CREATE TRIGGER parting_ends_repeats AFTER INSERT ON join_decisions
BEGIN
    DELETE FROM current_repeats
    WHERE source IN (new.source, new.other) AND other IN (new.source, new.other)
        AND (SELECT decision FROM latest_join_decisions WHERE source = new.source AND other = new.other) = 'part';
END;

CREATE VIEW standing_redactions AS SELECT * FROM redactions
WHERE NOT EXISTS (SELECT 1 FROM lifted_redactions WHERE redaction = id AND source = redactions.source);

-- What has no times may be anywhere in its source.
-- The casts give both halves the same types, without which SQLite would read them whole for each look-up.
CREATE VIEW withheld_stretches AS
SELECT id, flag, source, CAST(coalesce(start + pause_before, 0) AS REAL) AS start,
    CAST(coalesce(end - pause_after, 1e9) AS REAL) AS end, CAST(NULL AS TEXT) AS phrases, CAST(NULL AS TEXT) AS contact
FROM standing_holds
UNION ALL
SELECT id, CAST('redacted_elsewhere' AS TEXT), source, CAST(coalesce(start, 0) AS REAL),
    CAST(coalesce(end, 1e9) AS REAL), phrases, contact
FROM standing_redactions;

-- Each withheld stretch at its place in each source that has it too, unless the same words are redacted there.
CREATE VIEW withheld_repeats AS
SELECT * FROM (
    SELECT known.id AS repeat, withheld.id, flag, phrases, contact, other, known.source,
        round(max(known.start, known.start + (withheld.start - other_start) / speed), 3) AS start,
        round(min(known.end, known.start + (withheld.end - other_start) / speed), 3) AS end
    FROM known_repeats AS known CROSS JOIN withheld_stretches AS withheld ON withheld.source = other
) AS placed
WHERE start < end AND NOT EXISTS (
    SELECT 1 FROM standing_redactions AS own
    WHERE own.source = placed.source AND coalesce(own.start < placed.end AND own.end > placed.start, true)
        AND (own.contact = placed.contact OR own.phrases -> 0 = placed.phrases -> 0)
);

CREATE VIEW items_held_elsewhere AS
SELECT items.id AS item FROM items JOIN withheld_repeats AS withheld USING (source)
WHERE coalesce(items.start < withheld.end - 0.002 AND items.end > withheld.start + 0.002, true)
    AND repeat IN (SELECT repeat FROM current_repeats);

-- Inserting an item into this view gives it the flag `held_elsewhere`, or takes that away, as is due.
CREATE VIEW check_item (item) AS SELECT NULL WHERE false;
CREATE TRIGGER checking_item INSTEAD OF INSERT ON check_item
BEGIN
    UPDATE items SET flags = iif(
        instr(flags, '"held_elsewhere"'),
        (SELECT json_group_array(value) FROM json_each(items.flags) WHERE value != 'held_elsewhere'),
        json_insert(flags, '$[#]', 'held_elsewhere')
    )
    WHERE id = new.item
        AND (instr(flags, '"held_elsewhere"') > 0) != EXISTS (SELECT 1 FROM items_held_elsewhere WHERE item = new.item);
END;

CREATE VIEW items_in_repeats AS
SELECT items.id AS item, repeat, current_repeats.source, current_repeats.other
FROM current_repeats CROSS JOIN known_repeats AS known ON known.id = repeat CROSS JOIN items ON items.source = known.source
WHERE coalesce(items.start < known.end AND items.end > known.start, true);

CREATE TRIGGER hold_reaches_repeats AFTER INSERT ON holds
BEGIN INSERT INTO check_item SELECT item FROM items_in_repeats WHERE other = new.source; END;

CREATE TRIGGER lifted_hold_reaches_repeats AFTER INSERT ON lifted_holds
BEGIN INSERT INTO check_item SELECT item FROM items_in_repeats WHERE other = new.source; END;

CREATE TRIGGER redaction_reaches_repeats AFTER INSERT ON redactions
BEGIN INSERT INTO check_item SELECT item FROM items_in_repeats WHERE other = new.source OR source = new.source; END;

CREATE TRIGGER lifted_redaction_reaches_repeats AFTER INSERT ON lifted_redactions
BEGIN INSERT INTO check_item SELECT item FROM items_in_repeats WHERE other = new.source OR source = new.source; END;

CREATE TRIGGER found_repeat_is_checked AFTER INSERT ON current_repeats
BEGIN INSERT INTO check_item SELECT item FROM items_in_repeats WHERE repeat = new.repeat; END;

CREATE TRIGGER former_repeat_is_checked AFTER DELETE ON current_repeats
BEGIN INSERT INTO check_item SELECT id FROM items WHERE source = old.source AND instr(flags, '"held_elsewhere"'); END;

CREATE TRIGGER new_item_is_checked AFTER INSERT ON items
WHEN EXISTS (SELECT 1 FROM current_repeats WHERE source = new.source)
BEGIN INSERT INTO check_item VALUES (new.id); END;

CREATE TRIGGER changed_item_is_checked AFTER UPDATE OF flags, source, start, end ON items
WHEN instr(new.flags, '"held_elsewhere"') OR EXISTS (SELECT 1 FROM current_repeats WHERE source = new.source)
BEGIN INSERT INTO check_item VALUES (new.id); END;

-- Where the other source is not here, its holds become this one's own, which the curator can clear. That happens when
-- the other is forgotten, and when this one is the first of the two to come back after a restore.
CREATE VIEW inherited_holds AS
SELECT id || ' in ' || source || ' at ' || start AS id, id AS first_hold, flag, source, start, end, repeat, other
FROM withheld_repeats;

CREATE TRIGGER holds_outlive_their_source BEFORE DELETE ON sources
BEGIN
    INSERT INTO holds (id, first_hold, flag, source, start, end)
    SELECT id, first_hold, flag, source, start, end FROM inherited_holds
    WHERE repeat IN (SELECT repeat FROM current_repeats WHERE other = old.id) ON CONFLICT DO NOTHING;
END;

CREATE TRIGGER returning_source_inherits_holds AFTER INSERT ON sources
WHEN EXISTS (SELECT 1 FROM known_repeats WHERE source = new.id)
BEGIN
    INSERT INTO holds (id, first_hold, flag, source, start, end)
    SELECT id, first_hold, flag, source, start, end FROM inherited_holds AS inherited
    WHERE source = new.id AND other NOT IN (SELECT id FROM sources) AND NOT EXISTS (
        SELECT 1 FROM latest_join_decisions AS decided WHERE decision = 'part'
            AND (decided.source, decided.other) = (min(new.id, inherited.other), max(new.id, inherited.other))
    )
    ON CONFLICT DO NOTHING;
END;
