-- A path whose NAR is still at an upstream has an `origin`, as JSON, and no file of its own.
ALTER TABLE paths ADD COLUMN origin TEXT;
-- Whether that NAR is to be mirrored in the background.
ALTER TABLE paths ADD COLUMN wanted INTEGER NOT NULL DEFAULT 0;
CREATE INDEX paths_wanted ON paths (hash) WHERE wanted = 1;
