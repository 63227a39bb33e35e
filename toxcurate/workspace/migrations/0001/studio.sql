-- What the workspace knows of Label Studio. Ids here are the server's.

CREATE TABLE studio_projects (
    annotator TEXT PRIMARY KEY COLLATE NOCASE REFERENCES annotators ON DELETE CASCADE,
    project INTEGER NOT NULL,
    created_at TEXT NOT NULL, -- by the server's clock; tells this project from another server's of the same id
    owner INTEGER NOT NULL, -- the annotator's user id
    admitted INTEGER, -- whether the server lets that user in; NULL until it has been told
    task_count INTEGER, -- NULL while tasks are being added or removed, so that a kill leads to a recount
    form TEXT, -- a digest of the settings last sent
    guideline_version INTEGER, -- the version that the project shows
    cursor TEXT -- where the next pull starts
);

CREATE TABLE studio_tasks (
    assignment INTEGER PRIMARY KEY REFERENCES assignments ON DELETE CASCADE,
    key TEXT NOT NULL, -- stands for the assignment in the task's data; its id would hint at gold and repeats
    task INTEGER, -- NULL when the server does not hold it
    text TEXT NOT NULL, -- as shown, to tell a correction from an untouched box
    answered_at TEXT -- the server's time of the newest annotation pulled
);
