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
