-- For a run that was asked for with an idempotency key: hashes of that key and of the request.
ALTER TABLE runs ADD COLUMN request_key TEXT;
ALTER TABLE runs ADD COLUMN request_hash TEXT;
CREATE INDEX runs_by_request ON runs (request_key) WHERE request_key IS NOT NULL;
