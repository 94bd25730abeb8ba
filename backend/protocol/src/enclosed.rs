//! Small content that travels inside a worker's call and its reply, and so costs no round trip.

use std::fmt;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use tally_model::Digest;
use utoipa::ToSchema;

/// The most bytes that are enclosed of an attempt's inputs, of its outputs, and of its log.
pub const MAX_ENCLOSED_BYTES: u64 = 64 << 10;
/// The most files that are enclosed of its inputs, and of its outputs.
pub const MAX_ENCLOSED_FILES: usize = 32;

/// Bytes, in Base64.
#[derive(Clone, Default, PartialEq, Eq, ToSchema)]
#[schema(value_type = String, format = Byte)]
pub struct Encoded(pub Vec<u8>);

/// What comes with an assignment. The worker downloads whatever else it lacks.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct EnclosedInputs {
    /// The contents of some of a command's inputs.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub blobs: Vec<Encoded>,
    /// A bundle with a build's `.drv` file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub derivation: Option<Encoded>,
}

/// What comes with a result. The service stores it as it would an upload, and then judges the result.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct EnclosedOutputs {
    /// The whole log.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub log: Option<Encoded>,
    /// The contents of a command's outputs.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub blobs: Vec<Encoded>,
    /// A build's outputs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub paths: Option<EnclosedPaths>,
}

/// A build's outputs, with what an upload would say of its inputs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct EnclosedPaths {
    pub bundle: Encoded,
    /// The fingerprint of the inputs' closure that the build ran on.
    pub inputs: Option<Digest>,
    /// The `cache_epoch` of its assignment.
    pub cache_epoch: Option<u64>,
}

impl EnclosedOutputs {
    pub fn bytes(&self) -> usize {
        let bundle = self.paths.iter().map(|paths| &paths.bundle);
        self.log.iter().chain(&self.blobs).chain(bundle).map(|content| content.0.len()).sum()
    }
}

impl Serialize for Encoded {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&BASE64_STANDARD.encode(&self.0))
    }
}

impl<'de> Deserialize<'de> for Encoded {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        BASE64_STANDARD
            .decode(String::deserialize(deserializer)?)
            .map(Self)
            .map_err(de::Error::custom)
    }
}

impl fmt::Debug for Encoded {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} bytes", self.0.len())
    }
}
