-- The `info` that a path had when it was lost or replaced. If it comes back with other content,
-- the builds that refer to it are dropped.
CREATE TABLE lost_paths (
    hash TEXT NOT NULL PRIMARY KEY,
    info TEXT NOT NULL
) STRICT;

-- The logs whose ends are only in the service's memory.
CREATE TABLE cut_logs (
    attempt INTEGER NOT NULL PRIMARY KEY
) STRICT;
