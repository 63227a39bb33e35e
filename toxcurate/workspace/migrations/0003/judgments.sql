-- The answer that stands for each assignment that has one. `assignment` is read from the assignments, so
-- that looking one up, or ordering by it, uses their key.
DROP VIEW latest_judgments;
CREATE VIEW latest_judgments AS
SELECT judgments.id, assignments.id AS assignment, item, annotator, round, reason, withdrawn, outcome, answers,
    text, rationale, problem, seconds, submitted_at,
    coalesce(judgments.guideline_version, assignments.guideline_version) AS guideline_version
FROM assignments
CROSS JOIN judgments ON judgments.id = (SELECT max(id) FROM judgments WHERE assignment = assignments.id);

-- With the annotator, so that one look shows whether they had the item before.
DROP INDEX assignments_by_item;
CREATE INDEX assignments_by_item ON assignments (item, annotator);
