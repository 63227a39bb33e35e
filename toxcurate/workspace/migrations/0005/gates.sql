-- A failed gate names its confused classes by their titles. One from format 3 or earlier has only their names.
UPDATE gates SET causes = json_set(causes, '$.classes', (
    SELECT json_group_array(json_insert(
        value, '$.titles', json_array(json_extract(value, '$.class'), json_extract(value, '$.confused_with'))
    ))
    FROM json_each(causes, '$.classes')
))
WHERE json_array_length(causes, '$.classes') > 0;
