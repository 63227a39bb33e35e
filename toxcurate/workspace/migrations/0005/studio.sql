-- A digest of what the task shows of its item. NULL means that the next delivery must compare the task with the
-- server's copy, which is how the tasks of earlier formats are brought up to date.
ALTER TABLE studio_tasks ADD COLUMN content TEXT;
CREATE INDEX outdated_studio_tasks ON studio_tasks (assignment) WHERE content IS NULL;

-- A hold may lie where no item is, and still be part of the lead-in of an item that starts within three seconds.
CREATE TRIGGER note_lead_ins_of_hold AFTER INSERT ON holds BEGIN
    INSERT INTO note_change SELECT id FROM items WHERE source = new.source AND start BETWEEN new.start AND new.end + 3;
END;

CREATE TRIGGER note_lead_ins_of_lifted_hold AFTER INSERT ON lifted_holds BEGIN
    INSERT INTO note_change SELECT items.id FROM holds JOIN items USING (source)
    WHERE holds.id = new.hold AND items.start BETWEEN holds.start AND holds.end + 3;
END;
