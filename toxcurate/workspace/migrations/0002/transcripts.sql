-- How a source's words were made: 'speech' or 'subtitles'. NULL while it has none.
ALTER TABLE sources ADD COLUMN transcribed_from TEXT;

-- In format 1, only the words of subtitles had no confidence.
UPDATE sources SET transcribed_from = (
    SELECT iif(confidence IS NULL, 'subtitles', 'speech') FROM words WHERE source = sources.id AND position = 0
);
