-- Speech that is held or redacted in a recording must not get out through a later copy of it.
-- This view has each such stretch, at its place in each source that repeats it.
CREATE VIEW withheld_repeats AS
SELECT withheld.id, flag, original, shared.source,
    round(max(shared.start, shared.start + (withheld.start - original_start) / speed), 3) AS start,
    round(min(shared.end, shared.start + (withheld.end - original_start) / speed), 3) AS end
FROM shared_stretches AS shared CROSS JOIN (
    -- SQLite looks a source up in the two halves only if their columns have the same types.
    SELECT id, flag, source, CAST(start + pause_before AS REAL) AS start, CAST(end - pause_after AS REAL) AS end
    FROM standing_holds
    UNION ALL
    SELECT id, CAST('redacted_in_original' AS TEXT), source, start, end FROM redactions
    WHERE NOT EXISTS (SELECT 1 FROM lifted_redactions WHERE redaction = id AND source = redactions.source)
) AS withheld ON withheld.source = original
WHERE withheld.end > original_start AND withheld.start < original_start + (shared.end - shared.start) * speed;

CREATE VIEW items_held_in_original AS
SELECT items.id AS item FROM items JOIN withheld_repeats AS withheld USING (source)
WHERE items.start < withheld.end - 0.002 AND items.end > withheld.start + 0.002;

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
    INSERT INTO check_original SELECT items.id FROM shared_stretches AS shared JOIN items USING (source)
    WHERE original = new.original AND items.start < shared.end AND items.end > shared.start;
END;

CREATE TRIGGER hold_reaches_repeats AFTER INSERT ON holds
BEGIN INSERT INTO check_repeats VALUES (new.source); END;

CREATE TRIGGER lifted_hold_reaches_repeats AFTER INSERT ON lifted_holds
BEGIN INSERT INTO check_repeats VALUES (new.source); END;

CREATE TRIGGER redaction_reaches_repeats AFTER INSERT ON redactions
BEGIN INSERT INTO check_repeats VALUES (new.source); END;

CREATE TRIGGER lifted_redaction_reaches_repeats AFTER INSERT ON lifted_redactions
BEGIN INSERT INTO check_repeats VALUES (new.source); END;

CREATE TRIGGER new_stretch_is_checked AFTER INSERT ON shared_stretches
BEGIN INSERT INTO check_original SELECT id FROM items WHERE source = new.source AND start < new.end AND end > new.start; END;

CREATE TRIGGER former_stretch_is_checked AFTER DELETE ON shared_stretches
BEGIN INSERT INTO check_original SELECT id FROM items WHERE source = old.source AND instr(flags, '"held_in_original"'); END;

CREATE TRIGGER new_repeat_is_checked AFTER INSERT ON items
WHEN EXISTS (SELECT 1 FROM shared_stretches WHERE source = new.source)
BEGIN INSERT INTO check_original VALUES (new.id); END;

CREATE TRIGGER changed_repeat_is_checked AFTER UPDATE OF flags, source, start, end ON items
WHEN instr(new.flags, '"held_in_original"') OR EXISTS (SELECT 1 FROM shared_stretches WHERE source = new.source)
BEGIN INSERT INTO check_original VALUES (new.id); END;

-- When the original is forgotten, what was withheld in it becomes a hold of each copy's own.
CREATE TRIGGER copies_inherit_holds BEFORE DELETE ON sources
BEGIN
    INSERT INTO holds (id, first_hold, flag, source, start, end)
    SELECT id || ' in ' || source || ' at ' || start, id, flag, source, start, end FROM withheld_repeats
    WHERE original = old.id ON CONFLICT DO NOTHING;
END;

INSERT INTO check_repeats SELECT DISTINCT source FROM holds;
