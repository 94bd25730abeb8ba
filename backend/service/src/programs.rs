//! The operator's programs: filters, and the ordering provider.
