-- One schema for SQLite and PostgreSQL. Times are Unix milliseconds, days are UTC `YYYY-MM-DD`,
-- and money is in billionths of a dollar, so that sums are exact.

-- `record` is the truth; the columns before it are copies to filter and list by.
CREATE TABLE runs (
    id TEXT PRIMARY KEY,
    created_at BIGINT NOT NULL,
    -- The process at work on it. Null once it has ended, or while it waits for a worker.
    owner BIGINT,
    cancelled_at BIGINT,
    mode TEXT NOT NULL,
    state TEXT NOT NULL,
    repository TEXT,
    issue_number BIGINT,
    summary TEXT NOT NULL,
    record TEXT NOT NULL
);
-- Holds every filter, so that even a search that finds nothing never reads a record.
CREATE INDEX runs_by_age ON runs (created_at, id, state, mode, repository, issue_number);
-- An issue has few runs, so finding them by age would read the whole of that index.
CREATE INDEX runs_by_issue ON runs (issue_number, created_at, id, state, mode, repository);
CREATE INDEX runs_by_owner ON runs (owner) WHERE owner IS NOT NULL;

CREATE TABLE events (
    run_id TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
    at_micros BIGINT NOT NULL,
    event TEXT NOT NULL,
    PRIMARY KEY (run_id, at_micros)
);

CREATE TABLE attachments (
    run_id TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
    name TEXT NOT NULL,
    content BYTEA NOT NULL,
    PRIMARY KEY (run_id, name)
);

CREATE TABLE idempotency_keys (
    key_sha256 TEXT PRIMARY KEY,
    request_sha256 TEXT NOT NULL,
    run_id TEXT NOT NULL UNIQUE REFERENCES runs ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED
);

-- Each investigated issue, with its latest run.
CREATE TABLE issues (
    name TEXT PRIMARY KEY,
    run_id TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
    state TEXT NOT NULL,
    changed_at BIGINT NOT NULL
);
CREATE INDEX issues_by_state ON issues (state, changed_at);
CREATE INDEX issues_by_run ON issues (run_id);

-- What has been spent on a day, plus what calls in flight have reserved.
CREATE TABLE ledger (
    day TEXT PRIMARY KEY,
    committed BIGINT NOT NULL
);

CREATE TABLE spend (
    day TEXT NOT NULL,
    model TEXT NOT NULL,
    stage TEXT NOT NULL,
    calls BIGINT NOT NULL,
    unpriced_calls BIGINT NOT NULL,
    tokens BIGINT NOT NULL,
    cost BIGINT NOT NULL,
    PRIMARY KEY (day, model, stage)
);

-- A finished job keeps its row without its payload, so that a repeated delivery is recognized.
CREATE TABLE jobs (
    id TEXT PRIMARY KEY,
    queue TEXT NOT NULL,
    lane TEXT NOT NULL,
    at_micros BIGINT NOT NULL,
    due_at BIGINT NOT NULL,
    attempts BIGINT NOT NULL,
    owner BIGINT,
    run_id TEXT,
    payload TEXT
);
CREATE INDEX jobs_open ON jobs (queue, lane, at_micros, id) WHERE payload IS NOT NULL;
CREATE INDEX jobs_by_owner ON jobs (owner) WHERE owner IS NOT NULL;
