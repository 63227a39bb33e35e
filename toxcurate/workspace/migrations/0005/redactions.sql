-- A curator's hold on a few words. What the rule for contacts finds is worked out when needed. It is also stored
-- when a correction shows it, since a restore may lose the correction, and when a copy repeats it.
CREATE TABLE redactions (
    id TEXT NOT NULL,
    source TEXT NOT NULL,
    item TEXT NOT NULL, -- the one in which the words were pointed out or found
    start REAL, -- the stretch to silence; NULL for a row that has no times
    end REAL,
    measured INTEGER NOT NULL, -- whether the stretch rests on word times that were measured in the sound
    phrases TEXT NOT NULL, -- JSON: for each wording, its length and a digest too short to give it back
    contact TEXT, -- the mask of a contact that the rule found; NULL for a curator's redaction
    created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ')),
    PRIMARY KEY (id, source, item)
);
CREATE INDEX redactions_by_source ON redactions (source);

-- `redaction` is the id of a curator's redaction, or a short digest of a contact that the rule found.
CREATE TABLE lifted_redactions (
    redaction TEXT NOT NULL,
    source TEXT NOT NULL,
    item TEXT NOT NULL,
    created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ')),
    PRIMARY KEY (redaction, source, item)
);

-- Any item of a recording may show the words, or play them, as its context.
CREATE TRIGGER note_redaction AFTER INSERT ON redactions BEGIN
    INSERT INTO note_change SELECT id FROM items WHERE id = new.item OR (source = new.source AND start >= 0);
END;

CREATE TRIGGER note_lifted_redaction AFTER INSERT ON lifted_redactions BEGIN
    INSERT INTO note_change SELECT id FROM items WHERE id = new.item OR (source = new.source AND start >= 0);
END;

INSERT INTO lasting_tables (name) VALUES ('redactions'), ('lifted_redactions');
