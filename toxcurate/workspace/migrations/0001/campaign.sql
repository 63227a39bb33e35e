-- A batch of items. Gold-setting and qualification assignments have round 0, which has no row.
CREATE TABLE rounds (
    number INTEGER PRIMARY KEY,
    size INTEGER NOT NULL, -- as planned; it may hold fewer
    seats INTEGER NOT NULL, -- judgments per item
    -- Of the items up to this rowid, all whose lot is below the cutoff have been sent: a random sample.
    newest_item INTEGER NOT NULL DEFAULT 0,
    seed INTEGER NOT NULL DEFAULT 0,
    lot_cutoff REAL NOT NULL DEFAULT 0,
    checked TEXT, -- digests what the gate was last judged on; NULL until the round has ended once
    frozen_at INTEGER, -- the newest judgment when the gate failed: later changes are not independent
    released_at TEXT,
    release_note TEXT,
    adjudicate_all INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE gates (
    round INTEGER NOT NULL REFERENCES rounds,
    task TEXT NOT NULL,
    verdict TEXT NOT NULL, -- passed, failed, waived, undecided
    kappa REAL,
    threshold REAL NOT NULL,
    items INTEGER NOT NULL,
    reason TEXT, -- why it is waived or undecided
    causes TEXT NOT NULL DEFAULT '{}', -- JSON: the classes, annotators and items behind a failure
    PRIMARY KEY (round, task)
);

-- Items whose last annotators are asked only on disagreement. Their answers say nothing about kappa.
CREATE TABLE short_panels (item TEXT PRIMARY KEY REFERENCES items ON DELETE CASCADE) WITHOUT ROWID;

CREATE TABLE gold (
    item TEXT PRIMARY KEY REFERENCES items ON DELETE CASCADE,
    classes TEXT, -- JSON; NULL until the experts agree
    rationale TEXT NOT NULL DEFAULT '',
    origin TEXT NOT NULL, -- experts, table
    phase INTEGER -- the qualification phase that uses it
);

-- A candidate's result in one phase, as it stood when the feedback page was written.
CREATE TABLE phase_scores (
    annotator TEXT NOT NULL COLLATE NOCASE REFERENCES annotators,
    phase INTEGER NOT NULL,
    items INTEGER NOT NULL,
    accuracy REAL NOT NULL,
    feedback TEXT NOT NULL,
    PRIMARY KEY (annotator, phase)
);

-- Items whose clip could not be made at the last delivery. Each delivery tries again, and no round waits.
CREATE TABLE stuck_items (item TEXT PRIMARY KEY REFERENCES items ON DELETE CASCADE) WITHOUT ROWID;

-- Where each item that was sent out stands, as of the last `resolve`.
CREATE TABLE item_states (
    item TEXT PRIMARY KEY REFERENCES items ON DELETE CASCADE,
    state TEXT NOT NULL, -- labelled, open, needs-expert, bad-clip, held
    detail TEXT -- why an expert is needed; a labelled item can need one for its transcript
) WITHOUT ROWID;
CREATE INDEX item_states_by_state ON item_states (state, detail);

-- The corrections that came from annotators, as against the curator's own.
CREATE TABLE accepted_corrections (correction INTEGER PRIMARY KEY REFERENCES corrections ON DELETE CASCADE);

-- Assignments that are not withdrawn and have no standing judgment. Triggers keep it, so that finding them
-- costs no more in a long campaign than in a new one.
CREATE TABLE open_assignments (
    id INTEGER PRIMARY KEY REFERENCES assignments ON DELETE CASCADE,
    annotator TEXT NOT NULL COLLATE NOCASE
);

CREATE TRIGGER assignment_opens AFTER INSERT ON assignments WHEN NOT new.withdrawn
BEGIN INSERT INTO open_assignments VALUES (new.id, new.annotator); END;

CREATE TRIGGER withdrawal_closes AFTER UPDATE OF withdrawn ON assignments WHEN new.withdrawn
BEGIN DELETE FROM open_assignments WHERE id = new.id; END;

CREATE TRIGGER judgment_closes AFTER INSERT ON judgments WHEN new.outcome != 'withdrawn'
BEGIN DELETE FROM open_assignments WHERE id = new.assignment; END;

CREATE TRIGGER deleted_answer_reopens AFTER INSERT ON judgments WHEN new.outcome = 'withdrawn'
BEGIN
    INSERT OR IGNORE INTO open_assignments
    SELECT id, annotator FROM assignments WHERE id = new.assignment AND NOT withdrawn;
END;
