-- A changed transcript that one person has typed, and that waits for a second. Resolving keeps this table.
-- Annotators are shown this text in place of the item's, so that hearing it and leaving it confirms it.
CREATE TABLE waiting_transcripts (
    item TEXT PRIMARY KEY REFERENCES items ON DELETE CASCADE,
    text TEXT NOT NULL,
    roman TEXT NOT NULL
) WITHOUT ROWID;

CREATE TRIGGER note_waiting_transcript AFTER INSERT ON waiting_transcripts BEGIN
    INSERT INTO note_change VALUES (NEW.item);
END;

CREATE TRIGGER note_settled_transcript AFTER DELETE ON waiting_transcripts BEGIN
    INSERT INTO note_change VALUES (OLD.item);
END;

-- A final correction stays, as the curator's own do, whatever becomes of the answers behind it. Earlier formats
-- accepted small changes by one annotator, and those must not be lost for want of a second.
ALTER TABLE accepted_corrections ADD COLUMN is_final INTEGER NOT NULL DEFAULT 0;
UPDATE accepted_corrections SET is_final = 1 WHERE correction IN (
    SELECT id FROM corrections
    WHERE id IN (SELECT max(id) FROM standing_corrections GROUP BY item)
        AND author IN (SELECT name FROM annotators WHERE role != 'expert')
);
