-- `sounds_like` holds, as a JSON array, the lexicon's words that the sound suggests and the text does not show.
ALTER TABLE words ADD COLUMN sounds_like TEXT NOT NULL DEFAULT '[]';
ALTER TABLE items ADD COLUMN sounds_like TEXT NOT NULL DEFAULT '[]';
-- The expected share of the item's words that the recogniser got right. NULL for text that a person wrote.
ALTER TABLE items ADD COLUMN confidence REAL;

-- Every item with its corrected text. A correction settles what the sound only suggested.
DROP VIEW corrected_items;
CREATE VIEW corrected_items AS
SELECT items.id, source, origin, start, end,
    coalesce(fix.text, items.text) AS text,
    coalesce(fix.roman, items.roman) AS roman,
    speaker,
    iif(fix.id IS NULL, items.hindi_share, fix.hindi_share) AS hindi_share,
    iif(fix.id IS NULL, items.mixing_index, fix.mixing_index) AS mixing_index,
    iif(fix.id IS NULL, sounds_like, '[]') AS sounds_like,
    confidence, flags, video, audio, extra, superseded,
    items.text AS raw_text, fix.id IS NOT NULL AS corrected, items.rowid AS position
FROM items
LEFT JOIN corrections AS fix ON fix.id = (SELECT max(id) FROM corrections WHERE item = items.id);
