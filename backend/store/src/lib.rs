//! Tally's state in SQLite or PostgreSQL.
