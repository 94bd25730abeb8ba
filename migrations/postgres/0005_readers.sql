-- Who may read each blob and store path, under its name in `holdings`. The reader is `everyone`, or
-- such as `project 3` or `token 5`. `given_by` is empty, or the hash of a path that a run has used:
-- the derivation of which this is an output, built or not, or this very path if all below it has
-- its rows too. A row stays while the cache has either of the two.
CREATE TABLE readers (
    name     TEXT NOT NULL,
    reader   TEXT NOT NULL,
    given_by TEXT NOT NULL,
    PRIMARY KEY (name, reader, given_by)
);
CREATE INDEX readers_by_giver ON readers (given_by) WHERE given_by <> '';

-- What is stored already goes to the projects whose runs have used it.
-- JSONB cannot hold a NUL, which a job's message may.
CREATE TEMP VIEW used AS
    SELECT 'project ' || owners.project AS reader,
        replace(definition, '\u0000', '\u0001')::jsonb AS definition,
        replace(progress, '\u0000', '\u0001')::jsonb AS progress
    FROM (SELECT id AS job, project FROM jobs UNION SELECT job, project FROM shared_jobs) AS owners
        JOIN jobs ON jobs.id = job;

INSERT INTO readers
    SELECT digest #>> '{}', reader, ''
        FROM used, jsonb_path_query(definition, '$.work.command.inputs.digest') AS digest
    UNION SELECT digest #>> '{}', reader, ''
        FROM used, jsonb_path_query(progress, '$.outputs.digest') AS digest;

WITH RECURSIVE
    wanted (reader, derivation, outputs) AS (
        SELECT 'project ' || project, derivation, outputs FROM targets JOIN runs ON runs.id = run
        WHERE outputs <> '{}'),
    named (path, reader) AS (
        SELECT path, reader FROM used, LATERAL (
            SELECT jsonb_path_query(definition, field::jsonpath) FROM (VALUES
                ('$.work.derivation.resolved'), ('$.work.derivation.inputs[*]'),
                ('$.work.*.derivation'), ('$.work.*.outputs.*'),
                ('$.work.evaluation.source.paths[*]'), ('$.work.evaluation.imports[*]')
            ) AS fields (field)
            UNION ALL SELECT jsonb_path_query(progress, '$.produced.source.paths[*]')
            UNION ALL SELECT jsonb_path_query(progress, '$.produced.imports[*]')) AS found (path)
        UNION SELECT derivation::jsonb, reader FROM wanted
        UNION SELECT jsonb_path_query(outputs::jsonb, '$.*'), reader FROM wanted),
    reached (name, reader) AS (
        SELECT substr(path #>> '{}', 12, 32), reader FROM named
        UNION SELECT substr(path #>> '{}', 12, 32), reader
            FROM reached JOIN paths ON hash = name, LATERAL (
                SELECT jsonb_path_query(info::jsonb, '$.references[*]')
                UNION ALL SELECT jsonb_path_query(summary::jsonb, '$.outputs.*')) AS below (path))
INSERT INTO readers SELECT name, reader, name FROM reached JOIN paths ON hash = name;

INSERT INTO readers
    SELECT substr(path #>> '{}', 12, 32), reader, hash
        FROM readers JOIN paths ON hash = name,
        jsonb_path_query(summary::jsonb, '$.outputs.*') AS path
    UNION SELECT substr(path #>> '{}', 12, 32), reader, hash
        FROM used JOIN paths ON hash = substr(definition #>> '{work,derivation,resolved}', 12, 32),
        jsonb_path_query(definition, '$.work.derivation.outputs.*') AS path;

DROP VIEW used;
