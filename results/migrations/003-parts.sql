-- `check` makes a run for each runtime that a project uses. Each but the first names the first; else NULL.
ALTER TABLE runs ADD COLUMN part_of TEXT;
