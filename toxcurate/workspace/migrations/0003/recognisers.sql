-- A curator's choice for this source, which takes the place of the recipe's language.
ALTER TABLE sources ADD COLUMN chosen_language TEXT;
-- The model or program that made its words. NULL while it has none, and where format 2 did not record it.
ALTER TABLE sources ADD COLUMN recogniser TEXT;
UPDATE sources SET recogniser = 'subtitles' WHERE transcribed_from = 'subtitles';
