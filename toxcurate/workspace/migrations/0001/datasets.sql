-- One way of splitting: a seed, the ratios and the grouping, as JSON.
CREATE TABLE split_plans (id INTEGER PRIMARY KEY, settings TEXT NOT NULL UNIQUE);

-- Where a plan put an item, for good: a split's name, or 'withheld'. The table `splits` shows the latest
-- export. The item comes first in the key so that deleting one needs no second index.
CREATE TABLE placements (
    item TEXT NOT NULL REFERENCES items ON DELETE CASCADE,
    plan INTEGER NOT NULL REFERENCES split_plans,
    split TEXT NOT NULL,
    PRIMARY KEY (item, plan)
) WITHOUT ROWID;

-- The tables imported so far. `key` is part of their items' ids, by which a table is known again.
CREATE TABLE imported_tables (key TEXT PRIMARY KEY, split TEXT, corpus TEXT, rows INTEGER NOT NULL);

-- However an imported row comes by its clip, by `import --media-root` or by scraping its video.
CREATE TRIGGER found_media_is_not_missing AFTER UPDATE OF video, audio ON items
WHEN coalesce(new.video, new.audio) IS NOT NULL AND instr(new.flags, '"missing_media"')
BEGIN
    UPDATE items
    SET flags = (SELECT json_group_array(value) FROM json_each(new.flags) WHERE value != 'missing_media')
    WHERE id = new.id;
END;
