-- A seed has a series of plans: a new one each time the ratios or the grouping change, even if they change
-- back. The one with the highest `turn` is in force, and the others remember what was once test.
CREATE TABLE former_plans AS SELECT * FROM split_plans;
DROP TABLE split_plans;
CREATE TABLE split_plans (id INTEGER PRIMARY KEY, settings TEXT NOT NULL, turn INTEGER NOT NULL);
-- The latest export's ratios and grouping are those of the plan that agrees with it best.
INSERT INTO split_plans
SELECT id, settings, id + (SELECT max(id) FROM former_plans) * (json_remove(settings, '$.seed') IS (
    SELECT json_remove(settings, '$.seed') FROM former_plans
    JOIN placements ON plan = former_plans.id
    JOIN splits USING (item, split)
    WHERE origin = 'ours' GROUP BY plan ORDER BY count(*) DESC, plan DESC
))
FROM former_plans;
DROP TABLE former_plans;

-- Where a plan put a recording, with all the items that it has or will have. `placements` overrules this for
-- single items: those that are withheld, and comments that are not kept together by video.
CREATE TABLE recording_placements (
    plan INTEGER NOT NULL REFERENCES split_plans,
    source TEXT NOT NULL REFERENCES sources ON DELETE CASCADE,
    split TEXT NOT NULL,
    PRIMARY KEY (source, plan)
) WITHOUT ROWID;

CREATE VIEW placed_items AS
SELECT item, split FROM placements
UNION ALL SELECT items.id, split FROM recording_placements JOIN items USING (source);

-- Earlier formats could put a recording's newer items in another split. The split furthest from train wins.
INSERT INTO recording_placements
SELECT plan, source, split FROM (
    SELECT plan, source, split, min(instr('test trigger_test validation train', split))
    FROM placements JOIN items ON items.id = item JOIN split_plans ON split_plans.id = plan
    WHERE split != 'withheld' AND source NOT LIKE 'table-%'
        AND (start IS NOT NULL OR json_extract(settings, '$.group_by') != 'speaker')
    GROUP BY plan, source
);
DELETE FROM placements WHERE split != 'withheld' AND split != (
    SELECT own.split FROM items JOIN recording_placements AS own USING (source)
    WHERE items.id = placements.item AND own.plan = placements.plan
);

-- An imported item moves to its recording's source once that is scraped, and its first source is deleted.
CREATE TRIGGER placement_follows_items AFTER UPDATE OF source ON items WHEN new.source != old.source
BEGIN
    INSERT INTO recording_placements SELECT plan, new.source, split FROM recording_placements WHERE source = old.source
    ON CONFLICT DO UPDATE SET split = excluded.split WHERE split = 'train' OR excluded.split = 'test';
END;
