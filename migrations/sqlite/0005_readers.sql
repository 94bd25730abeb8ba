-- Who may read each blob and store path, under its name in `holdings`. The reader is `everyone`, or
-- such as `project 3` or `token 5`. `given_by` is empty, or the hash of a path that a run has used:
-- the derivation of which this is an output, built or not, or this very path if all below it has
-- its rows too. A row stays while the cache has either of the two.
CREATE TABLE readers (
    name     TEXT NOT NULL,
    reader   TEXT NOT NULL,
    given_by TEXT NOT NULL,
    PRIMARY KEY (name, reader, given_by)
) STRICT, WITHOUT ROWID;
CREATE INDEX readers_by_giver ON readers (given_by) WHERE given_by <> '';

-- What is stored already goes to the projects whose runs have used it.
CREATE TEMP VIEW used AS
    SELECT 'project ' || project AS reader, definition, progress FROM jobs
    UNION ALL SELECT 'project ' || shared_jobs.project, definition, progress
        FROM shared_jobs JOIN jobs ON jobs.id = job;

INSERT INTO readers
    SELECT value ->> 'digest', reader, ''
        FROM used, json_each(definition, '$.work.command.inputs')
    UNION SELECT value ->> 'digest', reader, '' FROM used, json_each(progress, '$.outputs');

WITH RECURSIVE
    fields (field) AS (VALUES
        ('$.work.derivation.derivation'), ('$.work.derivation.resolved'),
        ('$.work.derivation.inputs'), ('$.work.derivation.outputs'),
        ('$.work.substitution.derivation'), ('$.work.substitution.outputs'),
        ('$.work.evaluation.source.paths'), ('$.work.evaluation.imports')),
    wanted (reader, derivation, outputs) AS (
        SELECT 'project ' || project, derivation, outputs FROM targets JOIN runs ON runs.id = run
        WHERE outputs <> '{}'),
    named (path, reader) AS (
        SELECT value, reader FROM used CROSS JOIN fields CROSS JOIN json_each(definition, field)
        UNION SELECT value, reader FROM used, json_each(progress, '$.produced.source.paths')
        UNION SELECT value, reader FROM used, json_each(progress, '$.produced.imports')
        UNION SELECT derivation ->> '$', reader FROM wanted
        UNION SELECT value, reader FROM wanted, json_each(outputs)),
    reached (name, reader) AS (
        SELECT substr(path, 12, 32), reader FROM named
        UNION SELECT substr(value, 12, 32), reader
            FROM reached CROSS JOIN paths ON hash = name, json_each(info, '$.references')
        UNION SELECT substr(value, 12, 32), reader
            FROM reached CROSS JOIN paths ON hash = name, json_each(summary, '$.outputs'))
INSERT INTO readers SELECT name, reader, name FROM reached JOIN paths ON hash = name;

INSERT INTO readers
    SELECT substr(value, 12, 32), reader, hash
        FROM readers JOIN paths ON hash = name, json_each(summary, '$.outputs')
    UNION SELECT substr(value, 12, 32), reader, hash
        FROM used CROSS JOIN paths
            ON hash = substr(definition ->> '$.work.derivation.resolved', 12, 32),
        json_each(definition, '$.work.derivation.outputs');

DROP VIEW used;
