-- name: add_run
INSERT INTO runs (id, command, campaign, version, started, finished, status, imported_from, repeat, jobs, controls, host,
	part_of)
VALUES (:id, :command, :campaign, :version, :started, :finished, :status, :imported_from, :repeat, :jobs, :controls,
	:host, :part_of);

-- name: update_run
UPDATE runs SET finished = :finished, status = :status, jobs = :jobs, host = :host WHERE id = :id;

-- name: run
SELECT * FROM runs WHERE id = :run;

-- name: run_ids
SELECT id FROM runs ORDER BY number;

-- name: own_ids
SELECT id FROM runs WHERE imported_from IS NULL AND part_of IS NULL ORDER BY number;

-- name: part_ids
SELECT id FROM runs
WHERE coalesce(part_of, id) = (SELECT coalesce(part_of, id) FROM runs WHERE id = :run) ORDER BY number;

-- name: arrival_ids
SELECT id FROM runs
WHERE number > (SELECT coalesce(max(number), 0) FROM runs WHERE imported_from IS NULL)
ORDER BY number;

-- The last run of each command and campaign, from each source and host; ours first.
-- name: newest_ids
SELECT id FROM runs
WHERE coalesce(part_of, id) IN (SELECT id FROM (
	SELECT id, max(number) FROM runs WHERE part_of IS NULL
	GROUP BY imported_from, command, campaign, json_extract(host, '$.kernel'), json_extract(host, '$.cpu')))
ORDER BY imported_from IS NOT NULL, number;

-- name: running
SELECT number FROM runs WHERE id = :run AND status = 'running';

-- name: running_ids
SELECT id FROM runs WHERE status = 'running';

-- name: mark_interrupted
UPDATE runs SET status = 'interrupted' WHERE id = :run AND status = 'running';

-- name: clear_runtimes
DELETE FROM runtimes WHERE run = :run;

-- name: add_runtime
INSERT INTO runtimes (run, position, name, kind, path, version, flags, boundary, details)
VALUES (:run, :position, :name, :kind, :path, :version, :flags, :boundary, :details);

-- name: runtimes
SELECT * FROM runtimes WHERE run = :run ORDER BY position;

-- name: add_profile
INSERT INTO profiles (run, position, name, expect, file, settings)
VALUES (:run, :position, :profile_name, :expect, :profile_file, :settings);

-- name: profiles
SELECT settings, expect FROM profiles WHERE run = :run ORDER BY position;

-- name: add_probe
INSERT INTO probes (run, position, name, suite, question) VALUES (:run, :position, :name, :suite, :question);

-- name: probes
SELECT * FROM probes WHERE run = :run ORDER BY position;

-- name: clear_notes
DELETE FROM notes WHERE run = :run;

-- name: add_note
INSERT INTO notes (run, position, kind, runtime, profile, text)
VALUES (:run, :position, :kind, :runtime, :profile, :text);

-- name: notes
SELECT * FROM notes WHERE run = :run ORDER BY position;

-- name: clear_gaps
DELETE FROM gaps WHERE run = :run;

-- name: add_gap
INSERT INTO gaps (run, position, runtime, profile, setting, file, line, why, severity)
VALUES (:run, :position, :runtime, :profile, :setting, :file, :line, :why, :severity);

-- name: gaps
SELECT * FROM gaps WHERE run = :run ORDER BY position;
