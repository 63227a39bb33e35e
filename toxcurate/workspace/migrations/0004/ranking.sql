-- How likely a ready-made classifier finds it that an item is of interest. `scorer` digests its settings.
CREATE TABLE classifier_scores (
    item TEXT PRIMARY KEY REFERENCES items ON DELETE CASCADE,
    scorer TEXT NOT NULL,
    score REAL NOT NULL
) WITHOUT ROWID;

CREATE TRIGGER correction_outdates_score AFTER INSERT ON corrections
BEGIN DELETE FROM classifier_scores WHERE item = new.item; END;

CREATE TRIGGER new_text_outdates_score AFTER UPDATE OF text ON items WHEN new.text != old.text
BEGIN DELETE FROM classifier_scores WHERE item = new.id; END;
