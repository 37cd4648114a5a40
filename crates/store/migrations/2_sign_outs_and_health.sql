-- Dashboard sign-ins that were ended before their cookies expired.
CREATE TABLE sign_outs (
    session TEXT PRIMARY KEY,
    expires_at BIGINT NOT NULL
);

-- One row, which a health check changes to learn whether the store takes writes.
CREATE TABLE health (checks BIGINT NOT NULL);
INSERT INTO health VALUES (0);
