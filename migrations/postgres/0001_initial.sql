-- Times are microseconds since 1970, flags are 0 or 1, and what no query looks into is JSON.

-- One row. The ids are the highest that were ever stored, as of the last time rows were deleted.
CREATE TABLE farm (
    identity     TEXT   NOT NULL,
    last_run     BIGINT NOT NULL,
    last_job     BIGINT NOT NULL,
    last_attempt BIGINT NOT NULL
);
INSERT INTO farm VALUES (substr(md5(random()::text || clock_timestamp()::text), 1, 16), 0, 0, 0);

CREATE TABLE projects (
    id   BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name TEXT   NOT NULL UNIQUE
);

CREATE TABLE tokens (
    id         BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    hash       TEXT   NOT NULL UNIQUE,
    name       TEXT   NOT NULL,
    role       TEXT   NOT NULL,
    projects   TEXT   NOT NULL,
    trusted    BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    expires_at BIGINT
);

-- `password` is an Argon2id hash in the PHC format.
CREATE TABLE users (
    id         BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name       TEXT   NOT NULL UNIQUE,
    role       TEXT   NOT NULL,
    projects   TEXT   NOT NULL,
    created_at BIGINT NOT NULL,
    changed_at BIGINT NOT NULL,
    password   TEXT   NOT NULL
);

-- The board's sessions and login codes. The holder is a user or a token, such as `user 3`.
CREATE TABLE passes (
    hash       TEXT   NOT NULL PRIMARY KEY,
    kind       TEXT   NOT NULL,
    holder     TEXT   NOT NULL,
    expires_at BIGINT NOT NULL
);
CREATE INDEX passes_by_expiry ON passes (expires_at);
CREATE INDEX passes_by_holder ON passes (holder);

-- Workers' own. That of a removed worker stays, so that its ledger cannot enrol again.
CREATE TABLE credentials (
    id      BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    hash    TEXT   NOT NULL UNIQUE,
    worker  TEXT   NOT NULL,
    ledger  TEXT   NOT NULL,
    removed BIGINT NOT NULL
);
CREATE UNIQUE INDEX credentials_in_force ON credentials (worker) WHERE removed = 0;

-- Who did what. It refers to nothing, so that it outlives users, tokens and runs.
CREATE TABLE audit (
    id       BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    done_at  BIGINT NOT NULL,
    actor    TEXT   NOT NULL,
    identity TEXT,
    action   TEXT   NOT NULL,
    subject  TEXT   NOT NULL,
    detail   TEXT   NOT NULL
);
CREATE INDEX audit_by_actor ON audit (actor, id);
CREATE INDEX audit_by_action ON audit (action, id);
CREATE INDEX audit_by_subject ON audit (subject, id);

CREATE TABLE workers (
    id                 BIGINT PRIMARY KEY,
    name               TEXT   NOT NULL,
    info               TEXT   NOT NULL,
    memory_total_bytes BIGINT,
    seen_at            BIGINT NOT NULL,
    standing           TEXT   NOT NULL
);

CREATE TABLE reservations (
    id          BIGINT PRIMARY KEY,
    ended       BIGINT NOT NULL,
    reservation TEXT   NOT NULL
);

-- What superusers have set while the service ran, which wins over its config.
CREATE TABLE settings (
    name  TEXT NOT NULL PRIMARY KEY,
    value TEXT NOT NULL
);

-- A run is hidden, with its jobs, until the last slice of them is in, and again once it has expired.
-- It is triggered if it is a run of a configured task, and does not just bear a task's name.
CREATE TABLE runs (
    id          BIGINT PRIMARY KEY,
    project     BIGINT NOT NULL,
    task        TEXT,
    submitter   TEXT   NOT NULL,
    created_at  BIGINT NOT NULL,
    options     TEXT   NOT NULL,
    triggered   BIGINT NOT NULL DEFAULT 0,
    hidden      BIGINT NOT NULL,
    state       TEXT   NOT NULL,
    prioritized BIGINT NOT NULL,
    expecting   BIGINT NOT NULL,
    retried     BIGINT NOT NULL,
    terms       TEXT   NOT NULL,
    ended_at    BIGINT,
    counts      TEXT   NOT NULL
);
-- With `id + 0`, the planner cannot walk the primary key in place of this index.
CREATE INDEX runs_by_state ON runs (state, project, (id + 0));
CREATE INDEX runs_hidden ON runs (id) WHERE hidden = 1;
CREATE INDEX runs_triggered ON runs (project, task, id) WHERE triggered = 1;

-- `project` repeats the run's, for its index.
CREATE TABLE jobs (
    id          BIGINT PRIMARY KEY,
    run         BIGINT NOT NULL,
    project     BIGINT NOT NULL,
    name        TEXT   NOT NULL,
    kind        TEXT   NOT NULL,
    derivation  TEXT,
    system      TEXT,
    state       TEXT   NOT NULL,
    prioritized BIGINT NOT NULL,
    ready_at    BIGINT,
    ended_at    BIGINT,
    attempts    BIGINT NOT NULL,
    worker      BIGINT,
    released_by BIGINT,
    progress    TEXT   NOT NULL,
    needs       TEXT   NOT NULL,
    definition  TEXT   NOT NULL
);
CREATE INDEX jobs_by_run ON jobs (run, id);
-- With `id + 0`, the planner cannot walk the primary key in place of this index.
CREATE INDEX jobs_by_state ON jobs (state, project, (id + 0));
CREATE INDEX jobs_by_derivation ON jobs (derivation, id) WHERE derivation IS NOT NULL;

-- The jobs that a run has besides those that it submitted. `project` is the run's.
CREATE TABLE shared_jobs (
    run     BIGINT NOT NULL,
    job     BIGINT NOT NULL,
    project BIGINT NOT NULL,
    PRIMARY KEY (run, job)
);
CREATE INDEX shared_jobs_by_job ON shared_jobs (job);
CREATE INDEX shared_jobs_by_project ON shared_jobs (project, job);

CREATE TABLE attempts (
    id         BIGINT PRIMARY KEY,
    job        BIGINT NOT NULL,
    number     BIGINT NOT NULL,
    worker     BIGINT NOT NULL,
    started_at BIGINT NOT NULL,
    peak_bytes BIGINT NOT NULL,
    ended_at   BIGINT,
    outcome    TEXT,
    context    TEXT   NOT NULL,
    ending     TEXT
);
CREATE UNIQUE INDEX attempts_by_job ON attempts (job, number);
CREATE INDEX attempts_by_worker ON attempts (worker, (id + 0));

-- `pack` is a line of JSON for each attempt from the first to the last, compressed with zstd.
CREATE TABLE decisions (
    first_attempt BIGINT PRIMARY KEY,
    last_attempt  BIGINT NOT NULL,
    made_at       BIGINT NOT NULL,
    pack          BYTEA  NOT NULL
);
CREATE INDEX decisions_by_time ON decisions (made_at);
ALTER TABLE decisions ALTER pack SET STORAGE EXTERNAL;

-- Sums over steps of time, which outlive the attempts. `per` is project, worker or task; `worker`
-- is 0 and `task` empty in the rows that are not per those. The last columns count outcomes.
CREATE TABLE rollups (
    per               TEXT   NOT NULL,
    step_secs         BIGINT NOT NULL,
    start             BIGINT NOT NULL,
    project           BIGINT NOT NULL,
    worker            BIGINT NOT NULL,
    task              TEXT   NOT NULL,
    started           BIGINT NOT NULL,
    wait_secs         FLOAT8 NOT NULL,
    longest_wait_secs FLOAT8 NOT NULL,
    failed_jobs       BIGINT NOT NULL,
    slot_secs         FLOAT8 NOT NULL,
    cpu_secs          FLOAT8 NOT NULL,
    memory_byte_secs  FLOAT8 NOT NULL,
    succeeded         BIGINT NOT NULL,
    failed            BIGINT NOT NULL,
    timed_out         BIGINT NOT NULL,
    out_of_memory     BIGINT NOT NULL,
    lost              BIGINT NOT NULL,
    stalled           BIGINT NOT NULL,
    worker_fault      BIGINT NOT NULL,
    cancelled         BIGINT NOT NULL,
    deferred          BIGINT NOT NULL,
    PRIMARY KEY (per, step_secs, start, project, worker, task)
) WITH (fillfactor = 70);

-- What runs were asked to build. One without a job was in the cache already.
CREATE TABLE targets (
    id         BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    run        BIGINT NOT NULL,
    attribute  TEXT   NOT NULL,
    derivation TEXT   NOT NULL,
    outputs    TEXT   NOT NULL,
    job        BIGINT,
    UNIQUE (run, attribute)
);
CREATE INDEX targets_by_run ON targets (run, id);

-- Results that a webhook or program has yet to be told.
CREATE TABLE notices (
    id       BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    run      BIGINT NOT NULL,
    channel  TEXT   NOT NULL,
    failures BIGINT NOT NULL,
    due_at   BIGINT NOT NULL
);
CREATE INDEX notices_by_time ON notices (channel, due_at);

-- The binary cache, by the hash in each store path. A compressed NAR is in `file` if it is small,
-- and otherwise among the blobs. `summary` is that of a derivation.
CREATE TABLE paths (
    hash       TEXT   NOT NULL PRIMARY KEY,
    info       TEXT   NOT NULL,
    file_hash  TEXT   NOT NULL,
    file_bytes BIGINT NOT NULL,
    summary    TEXT,
    file       BYTEA
);

-- What retention knows of each log, blob and store path. A path's `used_at` is below that of all
-- that it refers to, so deleting in this order never breaks a closure.
CREATE TABLE holdings (
    shelf   TEXT   NOT NULL,
    name    TEXT   NOT NULL,
    bytes   BIGINT NOT NULL,
    used_at BIGINT NOT NULL,
    PRIMARY KEY (shelf, name)
);
CREATE INDEX holdings_by_use ON holdings (shelf, used_at, bytes);

-- At most one row: what the pool had learned from attempts at some time, as JSON under zstd.
CREATE TABLE lessons (
    pack BYTEA NOT NULL
);

-- One row. Each service that takes the lock raises the epoch, and each write checks it.
CREATE TABLE leader (
    epoch   BIGINT NOT NULL,
    address TEXT
);
INSERT INTO leader VALUES (0, NULL);
