-- Splits become lasting, and the places of recordings and of single items become one table.
DROP VIEW placed_items;
DROP TRIGGER placement_follows_items;
CREATE TABLE former_plans AS SELECT id AS number, digest(turn, settings) AS id, settings, turn FROM split_plans;
CREATE TABLE former_placements AS SELECT * FROM placements;
DROP TABLE placements;
DROP TABLE split_plans;

-- One way of splitting. A seed has a series of plans: a new one each time the ratios or the grouping change,
-- even if they change back. The one with the highest `turn` is in force, and the others remember what was test.
CREATE TABLE split_plans (
    id TEXT NOT NULL PRIMARY KEY, -- a digest of `turn` and `settings`
    settings TEXT NOT NULL, -- JSON: the seed, the ratios and the grouping
    turn INTEGER NOT NULL
);

-- Where a plan put a recording, with all the items that it has or will have. A row with `items` overrules that
-- for those items: they are withheld, or are comments that are not kept together by video. Where several rows
-- place the same thing, the one furthest from train holds. The plan 'published' has the test rows of imports.
CREATE TABLE placements (
    source TEXT NOT NULL,
    plan TEXT NOT NULL,
    split TEXT NOT NULL, -- a split's name, or 'withheld'
    items_digest TEXT NOT NULL DEFAULT '',
    items TEXT, -- a JSON array of ids, since a row for each of a million comments would be slow to keep
    PRIMARY KEY (source, plan, split, items_digest)
);

INSERT INTO split_plans SELECT DISTINCT id, settings, turn FROM former_plans;
INSERT INTO placements (source, plan, split)
SELECT DISTINCT source, id, split FROM recording_placements JOIN former_plans ON number = plan;
INSERT INTO placements
SELECT source, plan, split, digest(json_group_array(item)), json_group_array(item) FROM (
    SELECT source, former_plans.id AS plan, split, item
    FROM former_placements JOIN former_plans ON number = plan JOIN items ON items.id = item
    UNION ALL
    SELECT source, 'published', split, item
    FROM splits JOIN items ON items.id = item WHERE splits.origin = 'published' AND split = 'test'
    ORDER BY item
)
GROUP BY source, plan, split;

DROP TABLE recording_placements;
DROP TABLE former_placements;
DROP TABLE former_plans;

-- The items that this workspace's own plans have placed.
CREATE VIEW placed_items AS
SELECT value AS item, split FROM placements, json_each(placements.items) WHERE plan != 'published'
UNION ALL SELECT items.id, split FROM placements JOIN items USING (source) WHERE placements.items IS NULL;

-- The items that any export or import has put in a test split.
CREATE VIEW tested_items AS
SELECT item FROM placed_items WHERE split = 'test'
UNION ALL SELECT value FROM placements, json_each(placements.items) WHERE plan = 'published';

-- An imported item moves to its recording's source once that is scraped, and its first source is deleted. The
-- two sources share their places, since a restore can take the item back to the first.
CREATE TABLE former_sources (
    source TEXT NOT NULL REFERENCES sources ON DELETE CASCADE,
    former TEXT NOT NULL,
    PRIMARY KEY (source, former)
) WITHOUT ROWID;

CREATE TRIGGER placement_follows_items AFTER UPDATE OF source ON items WHEN new.source != old.source
BEGIN
    INSERT INTO former_sources VALUES (new.source, old.source) ON CONFLICT DO NOTHING;
    INSERT INTO placements (source, plan, split)
    SELECT new.source, plan, split FROM placements WHERE source = old.source AND items IS NULL
    ON CONFLICT DO NOTHING;
END;

-- A comment's id follows from its table's key, which a mended version of the table has to find again. A table's
-- row may later gain its published split. The ledger can do without that, since importing tells it again.
INSERT INTO lasting_tables (name) VALUES ('split_plans'), ('placements'), ('imported_tables');

-- JSON: the smallest checksums of its rows. They tell a mended version of a table whose items are not here.
ALTER TABLE imported_tables ADD COLUMN sample TEXT;
