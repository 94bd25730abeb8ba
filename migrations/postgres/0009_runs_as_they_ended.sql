-- A shared job as it ended for a run, where it has gone on or been retried without that run.
CREATE TABLE past_jobs (
    run      BIGINT NOT NULL,
    job      BIGINT NOT NULL,
    state    TEXT NOT NULL,
    ready_at BIGINT,
    ended_at BIGINT,
    attempts BIGINT NOT NULL,
    worker   BIGINT,
    progress TEXT NOT NULL,
    PRIMARY KEY (run, job)
);

-- The commit that a task's run builds.
ALTER TABLE runs ADD COLUMN revision TEXT;
UPDATE runs SET revision = (
    SELECT COALESCE(
        progress::json -> 'produced' -> 'source' ->> 'revision',
        definition::json -> 'work' -> 'fetch' ->> 'revision',
        definition::json -> 'work' -> 'evaluation' -> 'fetch' ->> 'revision')
    FROM jobs WHERE run = runs.id AND derivation IS NULL ORDER BY id LIMIT 1)
WHERE triggered = 1;

-- It has a run's fetch and evaluation, and the jobs that stand for errors of the latter.
CREATE INDEX jobs_evaluating ON jobs (run, attempts, state) WHERE kind = 'evaluation';

DROP INDEX audit_by_actor;
DROP INDEX audit_by_subject;
CREATE INDEX audit_by_actor ON audit (LOWER(actor), id);
CREATE INDEX audit_by_subject ON audit (LOWER(subject), id);
