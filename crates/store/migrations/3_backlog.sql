-- What `reprobot backlog` has done, so that it does nothing twice. A key is a digest of a step's inputs.
CREATE TABLE backlog_steps (
    key TEXT PRIMARY KEY,
    run_id TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
    answer TEXT NOT NULL
);
CREATE INDEX backlog_steps_by_run ON backlog_steps (run_id);

-- The latest result for each repository.
CREATE TABLE backlogs (
    name TEXT PRIMARY KEY,
    made_at BIGINT NOT NULL,
    sheet TEXT NOT NULL
);

ALTER TABLE issues ADD COLUMN pull_request BIGINT;

-- The board tells these endings from others with the same outcome. Quotes inside a JSON string are
-- escaped, so a report's text cannot match.
UPDATE issues SET state = 'needs-info' WHERE state = 'not-reproduced' AND EXISTS
    (SELECT 1 FROM runs WHERE id = run_id AND record LIKE '%"reason":"needs-info"%');
UPDATE issues SET state = 'already-fixed' WHERE state = 'not-reproduced' AND EXISTS
    (SELECT 1 FROM runs WHERE id = run_id AND record LIKE '%"reason":"already-fixed"%');
UPDATE issues SET state = 'cancelled' WHERE state = 'failed' AND EXISTS
    (SELECT 1 FROM runs WHERE id = run_id AND summary LIKE '%"result":"cancelled"%');
