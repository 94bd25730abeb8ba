//! The output of nix-eval-jobs, of any generation: one JSON object a line.

use serde::Deserialize;
use serde_json::Value;
use tally_model::nix::StorePath;
use tally_model::text::{check_name, printable};
use tally_protocol::nix::TargetSpec;

use crate::limits::parse_seconds;
use crate::message::quoted;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Line {
    attr: Option<String>,
    attr_path: Option<Vec<String>>,
    drv_path: Option<String>,
    error: Option<String>,
    #[serde(default)]
    meta: Value,
}

/// The target that a line stands for, or none if it is blank.
///
/// A line that names an attribute but no usable derivation is a target with an error, so that it
/// fails alone. The caller adds the line's number to an error.
pub fn parse_line(line: &str) -> Result<Option<TargetSpec>, String> {
    let line = line.trim();
    if line.is_empty() {
        return Ok(None);
    }
    if !line.starts_with('{') {
        return Err(format!("{} is not a JSON object from nix-eval-jobs", quoted(line)));
    }
    let Line { attr, attr_path, drv_path, error, meta } =
        serde_json::from_str(line).map_err(|error| {
            let why = error.to_string().replace(" at line 1 column ", " at column ");
            format!("this is not a line from nix-eval-jobs: {:.300}", printable(&why))
        })?;
    let outcome = match (error, drv_path) {
        (Some(error), _) => Err(error),
        (None, Some(path)) => derivation(&path),
        (None, None) => Err("its line has neither `drvPath` nor `error`".into()),
    };
    let attribute = match attr.or(attr_path.map(|parts| join(&parts))) {
        None => return Err("this line has neither `attr` nor `attrPath`".into()),
        // The expression was one derivation, not a set of them.
        Some(attribute) if attribute.is_empty() => "default".into(),
        Some(attribute) => attribute,
    };
    check_name(&attribute).map_err(|why| format!("the attribute {} {why}", quoted(&attribute)))?;
    let seconds = |name| parse_seconds(&meta.get(name)?.to_string());
    Ok(Some(TargetSpec {
        attribute,
        derivation: outcome.as_ref().ok().cloned(),
        error: outcome.err(),
        timeout: seconds("timeout"),
        max_silence: seconds("maxSilent"),
        ..TargetSpec::default()
    }))
}

fn derivation(text: &str) -> Result<StorePath, String> {
    let path: StorePath = text.parse()?;
    if path.is_derivation() { Ok(path) } else { Err(format!("{path} is not a .drv file")) }
}

/// As nix-eval-jobs writes `attr`: only a part with a dot in it is quoted.
fn join(parts: &[String]) -> String {
    let quote =
        |part: &String| if part.contains('.') { format!("\"{part}\"") } else { part.clone() };
    parts.iter().map(quote).collect::<Vec<_>>().join(".")
}
