-- Who said a word, as subtitles or a recogniser name them. NULL where they do not.
ALTER TABLE words ADD COLUMN speaker TEXT;
-- A new turn starts where the speaker changes, or where two people talk at once.
ALTER TABLE words ADD COLUMN turn INTEGER NOT NULL DEFAULT 0;
