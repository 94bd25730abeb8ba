-- A shared job as it ended for a run, where it has gone on or been retried without that run.
CREATE TABLE past_jobs (
    run      INTEGER NOT NULL,
    job      INTEGER NOT NULL,
    state    TEXT NOT NULL,
    ready_at INTEGER,
    ended_at INTEGER,
    attempts INTEGER NOT NULL,
    worker   INTEGER,
    progress TEXT NOT NULL,
    PRIMARY KEY (run, job)
) STRICT, WITHOUT ROWID;

-- The commit that a task's run builds.
ALTER TABLE runs ADD COLUMN revision TEXT;
UPDATE runs SET revision = (
    SELECT COALESCE(
        progress -> 'produced' -> 'source' ->> 'revision',
        definition -> 'work' -> 'fetch' ->> 'revision',
        definition -> 'work' -> 'evaluation' -> 'fetch' ->> 'revision')
    FROM jobs WHERE run = runs.id AND derivation IS NULL ORDER BY id LIMIT 1)
WHERE triggered = 1;

-- It has a run's fetch and evaluation, and the jobs that stand for errors of the latter.
CREATE INDEX jobs_evaluating ON jobs (run, attempts, state) WHERE kind = 'evaluation';

DROP INDEX audit_by_actor;
DROP INDEX audit_by_subject;
CREATE INDEX audit_by_actor ON audit (LOWER(actor), id);
CREATE INDEX audit_by_subject ON audit (LOWER(subject), id);
