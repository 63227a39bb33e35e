-- Items whose label or seats may have changed since the last plan, for a reason other than a new assignment or
-- judgment: those are found by their ids. With this, a sync reads what is new and not the whole campaign.
CREATE TABLE changed_items (item TEXT PRIMARY KEY REFERENCES items ON DELETE CASCADE) WITHOUT ROWID;

-- Inserting into this view runs its trigger. It reads `items`, since the item may be on its way out.
CREATE VIEW note_change (item) AS SELECT NULL WHERE false;
CREATE TRIGGER noting_change INSTEAD OF INSERT ON note_change
BEGIN
    INSERT INTO changed_items SELECT id FROM items
    WHERE id = new.item AND NOT EXISTS (SELECT 1 FROM changed_items WHERE item = new.item) AND (
        EXISTS (SELECT 1 FROM assignments WHERE item = new.item)
        OR EXISTS (SELECT 1 FROM gold WHERE item = new.item)
        OR EXISTS (SELECT 1 FROM item_states WHERE item = new.item)
    );
END;

CREATE TRIGGER note_withdrawal AFTER UPDATE OF withdrawn ON assignments
BEGIN INSERT INTO note_change VALUES (new.item); END;

CREATE TRIGGER note_edit AFTER UPDATE OF flags, superseded ON items
BEGIN INSERT INTO note_change VALUES (new.id); END;

CREATE TRIGGER note_correction AFTER INSERT ON corrections
BEGIN INSERT INTO note_change VALUES (new.item); END;

CREATE TRIGGER note_new_gold AFTER INSERT ON gold
BEGIN INSERT INTO note_change VALUES (new.item); END;

CREATE TRIGGER note_changed_gold AFTER UPDATE ON gold
BEGIN INSERT INTO note_change VALUES (new.item); END;

CREATE TRIGGER note_former_gold AFTER DELETE ON gold
BEGIN INSERT INTO note_change VALUES (old.item); END;

CREATE TRIGGER note_stuck AFTER INSERT ON stuck_items
BEGIN INSERT INTO note_change VALUES (new.item); END;

CREATE TRIGGER note_unstuck AFTER DELETE ON stuck_items
BEGIN INSERT INTO note_change VALUES (old.item); END;

CREATE TRIGGER note_new_import AFTER INSERT ON labels WHEN new.method = 'imported'
BEGIN INSERT INTO note_change VALUES (new.item); END;

CREATE TRIGGER note_changed_import AFTER UPDATE ON labels WHEN 'imported' IN (old.method, new.method)
BEGIN INSERT INTO note_change VALUES (new.item); END;

CREATE TRIGGER note_former_import AFTER DELETE ON labels WHEN old.method = 'imported'
BEGIN INSERT INTO note_change VALUES (old.item); END;

-- The few assignments that are not votes. A query must repeat the condition word for word to use this.
CREATE INDEX assignments_besides_votes ON assignments (reason) WHERE reason NOT IN ('random', 'ranked', 'imported');
CREATE INDEX withdrawn_assignments ON assignments (annotator) WHERE withdrawn;
CREATE INDEX studio_tasks_by_key ON studio_tasks (key);
-- For the daily cap.
CREATE INDEX judgments_by_time ON judgments (submitted_at);

-- An export notes itself as 'started', and then as 'finished'. A change to what it would hold takes both back.
CREATE TABLE current_export (stage TEXT PRIMARY KEY) WITHOUT ROWID;

CREATE TRIGGER new_label_outdates_export AFTER INSERT ON labels
WHEN EXISTS (SELECT 1 FROM current_export)
BEGIN DELETE FROM current_export; END;

CREATE TRIGGER changed_label_outdates_export AFTER UPDATE ON labels
WHEN (new.classes, new.votes, new.method) IS NOT (old.classes, old.votes, old.method)
BEGIN DELETE FROM current_export; END;

CREATE TRIGGER lost_label_outdates_export AFTER DELETE ON labels
BEGIN DELETE FROM current_export; END;

CREATE TRIGGER edit_outdates_export AFTER UPDATE OF text, flags, superseded ON items
WHEN (new.text, new.flags, new.superseded) IS NOT (old.text, old.flags, old.superseded)
    AND EXISTS (SELECT 1 FROM labels WHERE item = new.id)
BEGIN DELETE FROM current_export; END;

CREATE TRIGGER correction_outdates_export AFTER INSERT ON corrections
WHEN EXISTS (SELECT 1 FROM labels WHERE item = new.item)
BEGIN DELETE FROM current_export; END;
