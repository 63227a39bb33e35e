-- Counting directly is quick enough, and the triggers that kept the counts slowed every write.
-- All that goes here followed from the other tables. Dropping a table or a view drops its triggers too.
DROP TRIGGER item_comes;
DROP TRIGGER item_goes;
DROP TRIGGER item_changes;
DROP TRIGGER clip_changes;
DROP TRIGGER assignment_takes_item;
DROP TRIGGER assignment_frees_item;
DROP TRIGGER gold_takes_item;
DROP TRIGGER gold_frees_item;
DROP TRIGGER import_takes_item;
DROP TRIGGER import_changes;
DROP TRIGGER import_frees_item;
DROP TRIGGER open_work_comes;
DROP TRIGGER open_work_goes;
DROP TRIGGER state_comes;
DROP TRIGGER state_changes;
DROP TRIGGER state_goes;
DROP TRIGGER split_comes;
DROP TRIGGER split_goes;
DROP TRIGGER source_comes;
DROP TRIGGER source_changes;
DROP TRIGGER run_comes;
DROP TRIGGER run_changes;
DROP TRIGGER run_goes;
DROP TRIGGER text_comes;
DROP TRIGGER text_changes;
DROP TRIGGER text_goes;
DROP TRIGGER text_is_corrected;

DROP VIEW computed_unsent_items;
DROP VIEW review_unsent;
DROP VIEW computed_progress;
DROP VIEW review_progress;
DROP VIEW untranscribed;
DROP VIEW recount;

DROP TABLE tallies;
DROP TABLE unsent_items;
DROP TABLE source_progress;
DROP TABLE progress_tallies;

-- What `status` reads of a source. The table itself is mostly fingerprints, of 2 kB each.
CREATE INDEX sources_in_brief ON sources (id, state, kind, media, has_audio, duration, flags);
