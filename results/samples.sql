-- name: add_sample
INSERT INTO samples (run, measure, runtime, profile, agent, setting, round, warmup, concurrency, create_ns, exec_ns,
	destroy_ns, total_ns, completed, failed, memory_bytes, cpu_ns, failure)
VALUES (:run, :measure, :runtime, :profile, :agent, :setting, :round, :warmup, :concurrency, :create_ns, :exec_ns,
	:destroy_ns, :total_ns, :completed, :failed, :memory_bytes, :cpu_ns, :failure);

-- name: samples
SELECT * FROM samples WHERE run = :run ORDER BY id;

-- name: measures
SELECT DISTINCT measure FROM samples WHERE run = :run;
