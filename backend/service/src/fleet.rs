//! Workers: their credentials, and what superusers do to them.
