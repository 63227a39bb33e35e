-- JSON: the tasks and features that the assignment asks. NULL: all that the form has when it is answered.
ALTER TABLE assignments ADD COLUMN questions TEXT;
