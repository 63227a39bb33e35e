-- A digest of what the task shows of its item. NULL means that the next delivery must compare the task with the
-- server's copy, which is how the tasks of earlier formats are brought up to date.
ALTER TABLE studio_tasks ADD COLUMN content TEXT;
CREATE INDEX outdated_studio_tasks ON studio_tasks (assignment) WHERE content IS NULL;
