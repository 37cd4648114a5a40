-- An issue has few runs, so finding them by age would read the whole of that index.
CREATE INDEX runs_by_issue ON runs (issue_number, created_at, id, state, mode, repository);
