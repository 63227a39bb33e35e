-- One log of changes, from which labels, plans and exports each tell whether they are out of date. A new
-- assignment or judgment needs no entry, since its own id shows that it is new. An item has only its latest.
CREATE TABLE item_changes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    item TEXT NOT NULL UNIQUE REFERENCES items ON DELETE CASCADE
);

-- Format 2's triggers on withdrawals, corrections, gold and stuck items insert into the view `note_change`.
-- Not INSERT OR REPLACE, which the statement that fires a trigger can overrule.
DROP TRIGGER noting_change;
CREATE TRIGGER noting_change INSTEAD OF INSERT ON note_change
BEGIN
    DELETE FROM item_changes WHERE item = new.item;
    INSERT INTO item_changes (item) SELECT id FROM items WHERE id = new.item;
END;

DROP TRIGGER note_edit;
CREATE TRIGGER note_edit AFTER UPDATE OF text, flags, superseded ON items
WHEN (new.text, new.flags, new.superseded) IS NOT (old.text, old.flags, old.superseded)
BEGIN INSERT INTO note_change VALUES (new.id); END;

CREATE TRIGGER note_new_label AFTER INSERT ON labels
BEGIN INSERT INTO note_change VALUES (new.item); END;

CREATE TRIGGER note_changed_label AFTER UPDATE ON labels
WHEN (new.classes, new.votes, new.method) IS NOT (old.classes, old.votes, old.method)
BEGIN INSERT INTO note_change VALUES (new.item); END;

CREATE TRIGGER note_former_label AFTER DELETE ON labels
BEGIN INSERT INTO note_change VALUES (old.item); END;

DROP TRIGGER note_new_import;
DROP TRIGGER note_changed_import;
DROP TRIGGER note_former_import;
DROP TRIGGER new_label_outdates_export;
DROP TRIGGER changed_label_outdates_export;
DROP TRIGGER lost_label_outdates_export;
DROP TRIGGER edit_outdates_export;
DROP TRIGGER correction_outdates_export;
DROP TABLE changed_items;
DROP TABLE current_export;
