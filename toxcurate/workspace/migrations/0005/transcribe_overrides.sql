-- The last `--model` and `--subtitles` were stored as command-line words, and are now stored as values:
-- {"SETTINGS": ["--model", "NAME", "--subtitles"]} becomes {"SETTINGS": {"model": "NAME", "subtitles": true}}.
UPDATE meta SET value = (
    SELECT json_group_object(entry.key, json_object(
        'model', iif(json_extract(entry.value, '$[0]') = '--model', json_extract(entry.value, '$[1]'), NULL),
        'subtitles', json(CASE json_extract(entry.value, '$[#-1]')
            WHEN '--subtitles' THEN 'true' WHEN '--no-subtitles' THEN 'false' ELSE 'null' END)
    ))
    FROM json_each(meta.value) AS entry
)
WHERE key = 'transcribe_overrides';
