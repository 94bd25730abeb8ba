//! Policies and their rules.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// A policy.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Policy {
    /// Its name.
    pub name: String,
    /// The configured name, if that was unknown and this policy stands in for it.
    pub fallback_for: Option<String>,
    /// Why the latest reload of the config was refused, if it was.
    pub reload_error: Option<String>,
    /// Its rules, those switched off included.
    pub rules: Vec<Rule>,
}

/// A rule in a policy.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Rule {
    /// Its stable name.
    pub name: String,
    /// What it rewards or holds back.
    pub description: String,
    /// Whether it takes part in decisions.
    pub enabled: bool,
    /// What its points are multiplied by.
    pub weight: f64,
}
