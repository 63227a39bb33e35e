-- `transcribed_from` is now 'mixed' where a recogniser timed only some of the words. Earlier formats did not
-- record that, but a word whose times were estimated never had a confidence.
UPDATE sources SET transcribed_from = 'mixed'
WHERE transcribed_from = 'speech'
AND EXISTS (SELECT 1 FROM words WHERE source = sources.id AND confidence IS NULL);
