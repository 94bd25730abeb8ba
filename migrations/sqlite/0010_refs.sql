-- Where a task's run comes from. `line` is empty for the default branch, and else its ref, if any.
ALTER TABLE runs ADD COLUMN line TEXT;
ALTER TABLE runs ADD COLUMN origin TEXT NOT NULL DEFAULT '{}';
-- A hash of what the task built at the time, besides the commit.
ALTER TABLE runs ADD COLUMN recipe TEXT;
ALTER TABLE runs ADD COLUMN unchanged INTEGER NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN pinned INTEGER NOT NULL DEFAULT 0;
-- Where its statuses go, how many changes have yet to go there, and what its commit has been told.
ALTER TABLE runs ADD COLUMN forge TEXT;
ALTER TABLE runs ADD COLUMN repository TEXT;
ALTER TABLE runs ADD COLUMN unreported INTEGER NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN reported TEXT;
UPDATE runs SET line = '', origin = '{"on_default":true}' WHERE triggered = 1;
CREATE INDEX runs_by_line ON runs (project, task, line, id) WHERE line IS NOT NULL;
CREATE INDEX runs_by_commit ON runs (revision) WHERE forge IS NOT NULL;
CREATE INDEX runs_unreported ON runs (forge, id) WHERE unreported > 0;

-- The commit that each ref of a forge's task was last seen at. The row without a name has, as its
-- revision, the patterns whose tags are among them.
CREATE TABLE refs (
    project    INTEGER NOT NULL,
    task       TEXT NOT NULL,
    name       TEXT NOT NULL,
    revision   TEXT NOT NULL,
    origin     TEXT NOT NULL,
    -- Whether the commit waits for approval, and whether the forge has yet to be told so.
    waiting    INTEGER NOT NULL,
    unreported INTEGER NOT NULL,
    PRIMARY KEY (project, task, name)
);

-- Who a user is at the provider of single sign-on.
ALTER TABLE users ADD COLUMN subject TEXT;
CREATE UNIQUE INDEX users_by_subject ON users (subject) WHERE subject IS NOT NULL;
