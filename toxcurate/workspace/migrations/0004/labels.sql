-- JSON: by task or feature, the method of those that were not settled by `method`.
ALTER TABLE labels ADD COLUMN methods TEXT NOT NULL DEFAULT '{}';

-- JSON: the tasks and features to ask of the expert whom `detail` calls for.
ALTER TABLE item_states ADD COLUMN questions TEXT;
-- 'due' or 'sent', where annotators are to be asked about the item once more.
ALTER TABLE item_states ADD COLUMN follow_up TEXT;
CREATE INDEX item_states_by_follow_up ON item_states (follow_up) WHERE follow_up IS NOT NULL;

-- An imported label as it came, while the item's row of `labels` holds what this campaign has made of it.
CREATE TABLE imported_labels (
    item TEXT PRIMARY KEY REFERENCES items ON DELETE CASCADE,
    classes TEXT NOT NULL,
    votes TEXT NOT NULL
) WITHOUT ROWID;

-- The tasks on which the curator wants an expert's ruling, whatever the votes say.
CREATE TABLE referrals (
    item TEXT NOT NULL REFERENCES items ON DELETE CASCADE,
    task TEXT NOT NULL,
    PRIMARY KEY (item, task)
) WITHOUT ROWID;
CREATE TRIGGER note_referral AFTER INSERT ON referrals
BEGIN INSERT INTO note_change VALUES (new.item); END;

-- A query must repeat an index's condition word for word to use it.
CREATE INDEX assignments_for_labels ON assignments (item) WHERE questions IS NOT '[]';
CREATE INDEX judgments_with_text ON judgments (assignment) WHERE text IS NOT NULL;
