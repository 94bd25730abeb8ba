//! The settings that can change while the service runs.

use serde::{Deserialize, Serialize};
use tally_model::words;
use utoipa::ToSchema;

/// A setting as it is in force.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Setting {
    /// Its key with its section, such as `effort.budget` or `projects.site.weight`.
    pub key: String,
    /// Its value, unless it is of a resource that the farm no longer counts.
    pub value: Option<String>,
    /// Where that comes from.
    pub source: Source,
}

words! {
    /// Where a setting's value comes from. Each wins over those before it.
    Source {
        /// Nothing has set it.
        Default = "default",
        /// The config file sets it.
        File = "file",
        /// A `TALLY_*` variable of the service.
        Environment = "environment",
        /// A flag of `tally serve`.
        Flag = "flag",
        /// A superuser has set it while the service ran.
        Set = "set",
    }
}

/// A value for a setting.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewValue {
    /// As text, such as `"0.2"`, `"10m"` or `"true"`.
    pub value: String,
}
