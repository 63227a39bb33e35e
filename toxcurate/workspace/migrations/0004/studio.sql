-- Every form that a project has shown. An answer carries the stamp of its own.
CREATE TABLE studio_forms (
    stamp TEXT PRIMARY KEY, -- empty for the last form of a release that stamped none
    definition TEXT NOT NULL -- JSON: the recipe's questions and guidelines
);

-- Earlier formats checked an answer against the recipe as it was at the pull, and so refused good ones.
CREATE TABLE misjudged_answers (judgment INTEGER PRIMARY KEY REFERENCES judgments ON DELETE CASCADE);
INSERT INTO misjudged_answers
SELECT id FROM latest_judgments WHERE outcome = 'invalid' AND answers != '{}' AND reason != 'imported';
