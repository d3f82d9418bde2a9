-- Runs and their attempts. A column is named after the member of model/*.h that it holds; lists and trees are JSON.
CREATE TABLE runs (
	number INTEGER PRIMARY KEY AUTOINCREMENT,
	id TEXT NOT NULL UNIQUE,
	command TEXT,
	campaign TEXT,
	version TEXT,
	started TEXT,
	finished TEXT,
	status TEXT NOT NULL,
	imported_from TEXT,
	repeat INTEGER,
	jobs INTEGER,
	controls INTEGER NOT NULL,
	host TEXT
);

CREATE TABLE runtimes (
	run TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
	position INTEGER NOT NULL,
	name TEXT NOT NULL,
	kind TEXT,
	path TEXT,
	version TEXT,
	flags TEXT,
	boundary TEXT NOT NULL,
	details TEXT,
	PRIMARY KEY (run, position)
);

CREATE TABLE profiles (
	run TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
	position INTEGER NOT NULL,
	name TEXT NOT NULL,
	expect TEXT NOT NULL,
	file TEXT,
	settings TEXT NOT NULL, -- the exact profile, as `escprobe profile --format json` prints it
	PRIMARY KEY (run, position)
);

CREATE TABLE probes (
	run TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
	position INTEGER NOT NULL,
	name TEXT NOT NULL,
	suite TEXT,
	question TEXT,
	PRIMARY KEY (run, position)
);

CREATE TABLE notes (
	run TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
	position INTEGER NOT NULL,
	kind TEXT NOT NULL,
	runtime TEXT,
	profile TEXT,
	text TEXT NOT NULL,
	PRIMARY KEY (run, position)
);

-- Controls and experiments are here too: see role. The large columns come last, so that summaries do not read them.
CREATE TABLE attempts (
	id INTEGER PRIMARY KEY,
	run TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
	role TEXT NOT NULL,
	runtime TEXT NOT NULL,
	profile TEXT NOT NULL,
	probe TEXT NOT NULL,
	repeat INTEGER,
	verdict TEXT NOT NULL,
	signature TEXT NOT NULL,
	witness TEXT NOT NULL,
	killed TEXT NOT NULL,
	control TEXT NOT NULL,
	control_id INTEGER,
	errno TEXT,
	summary TEXT,
	not_applicable INTEGER NOT NULL,
	fix_text TEXT,
	fix_file TEXT,
	fix_line INTEGER,
	fix_result TEXT NOT NULL,
	explained INTEGER NOT NULL,
	layers TEXT,
	borrowed INTEGER NOT NULL,
	lost_when TEXT,
	start_ns INTEGER,
	probe_ns INTEGER,
	destroy_ns INTEGER,
	total_ns INTEGER,
	output TEXT,
	evidence TEXT,
	variant TEXT
);

CREATE INDEX attempts_by_run ON attempts (run);

-- The views are for people with a query of their own; escprobe reads none of them.
CREATE VIEW hosts AS
SELECT id AS run,
	json_extract(host, '$.kernel') AS kernel,
	json_extract(host, '$.architecture') AS architecture,
	json_extract(host, '$.cpu') AS cpu,
	json_extract(host, '$.cpus') AS cpus,
	json_extract(host, '$.memory_bytes') AS memory_bytes,
	json_extract(host, '$.cgroup') AS cgroup,
	json_extract(host, '$.lsms') AS lsms,
	json_extract(host, '$.yama') AS yama
FROM runs;

CREATE VIEW layers AS
SELECT attempts.id AS attempt,
	layer.key AS position,
	json_extract(layer.value, '$.mechanism') AS mechanism,
	json_extract(layer.value, '$.owner') AS owner,
	json_extract(layer.value, '$.setting') AS setting
FROM attempts, json_each(attempts.layers) AS layer;

CREATE VIEW verdicts AS
SELECT run, runtime, profile, probe,
	count(*) AS repeats,
	sum(verdict IN ('denied', 'contained')) AS held,
	sum(verdict = 'allowed') AS allowed,
	sum(verdict IN ('error', 'inconclusive', 'skipped')) AS undecided
FROM attempts
WHERE role = 'attempt'
GROUP BY run, runtime, profile, probe;

-- What `escprobe bench` measured: see model/sample.h.
CREATE TABLE samples (
	id INTEGER PRIMARY KEY,
	run TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
	measure TEXT NOT NULL,
	runtime TEXT NOT NULL,
	profile TEXT NOT NULL,
	agent INTEGER NOT NULL,
	setting TEXT,
	round INTEGER,
	warmup INTEGER NOT NULL,
	concurrency INTEGER,
	create_ns INTEGER,
	exec_ns INTEGER,
	destroy_ns INTEGER,
	total_ns INTEGER,
	completed INTEGER,
	failed INTEGER,
	memory_bytes INTEGER,
	cpu_ns INTEGER,
	failure TEXT
);

CREATE INDEX samples_by_run ON samples (run);
