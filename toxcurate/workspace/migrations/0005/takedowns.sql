-- The other ids of forgotten sources, and the ids of the imported rows that were found to be theirs.
-- A table of comments has a sample of its comments' ids here.
CREATE TABLE forgotten_aliases (alias TEXT NOT NULL PRIMARY KEY, source TEXT NOT NULL);
INSERT INTO forgotten_aliases SELECT alias, source FROM source_aliases JOIN tombstones USING (source);

CREATE TRIGGER forgotten_alias_stays_out AFTER INSERT ON forgotten_aliases
BEGIN
    INSERT INTO source_aliases VALUES (new.alias, new.source) ON CONFLICT DO UPDATE SET source = excluded.source;
END;

INSERT INTO lasting_tables (name) VALUES ('tombstones'), ('forgotten_aliases');
