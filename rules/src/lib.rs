//! Tally's scoring rules, and the policies that list them.
//!
//! A rule is a plain function from a [`Job`], a [`Worker`] and the [`Instance`] to a [`Score`].
//! An [`ExpressionRule`] is one that an operator has written in a config file.
//! A [`Policy`] sums the scores of its rules. Nothing here does I/O or reads a clock.

mod behaviour;
mod estimate;
mod expression;
mod memory;
mod names;
mod points;
mod policy;
mod rule;
pub mod rules;
mod snapshot;
mod views;
pub mod weights;

pub use behaviour::{Behaviour, KeepRoomFor};
pub use estimate::Estimate;
pub use expression::{
    ExpressionRule, Figures, MAX_EXPRESSION_BYTES, Mistake, RuleText, Traits, field_names,
};
pub use names::{Named, Names};
pub use points::Points;
pub use policy::{AnyRule, Entry, Group, Policy, Settled, Total};
pub use rule::{Bound, Reads, Reason, Rule, Score};
pub use snapshot::{Answer, JobAnswer, Snapshot};
pub use tally_model::{Label, Labels};
pub use views::{Instance, Job, Kept, Kind, MemoryReserved, SubstitutionFit, Worker};

/// Compiles and runs the examples in the manual's page on adding a rule.
#[cfg(doctest)]
#[doc = include_str!("../../docs/guides/custom-policies.md")]
struct CustomPolicies;
