//! What planning needs of a derivation, and the proof that its outputs are its own.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use tally_model::Digest;
use tally_model::nix::StorePath;
use tally_model::text::check_name;
use tally_model::units::Span;

use super::attributes::Attributes;
use super::write::{Outputs, write};
use super::{Derivation, Feature, Invalid, Output, Unsupported};
use crate::ca::{ContentAddress, Method};
use crate::hash::{sha256, store_path};
use crate::message::quoted;

/// A checked derivation, without its builder and environment.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    /// The path of the `.drv` file.
    pub path: StorePath,
    /// The file that holds the derivation instead, if a client sent it with its inputs resolved.
    #[serde(skip)]
    pub resolved: Option<StorePath>,
    /// The outputs by name. There are none if an `unsupported` feature hides their paths.
    pub outputs: BTreeMap<String, StorePath>,
    /// The input derivations, each with the names of the outputs that are used.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub inputs: BTreeMap<StorePath, BTreeSet<String>>,
    /// The input paths that are not outputs of `inputs`.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub sources: BTreeSet<StorePath>,
    pub system: String,
    /// The attribute `requiredSystemFeatures`.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub features: BTreeSet<String>,
    /// Whether Nix builds it itself, on any system.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub builtin: bool,
    /// The attribute `pname`, or else the name without the version.
    pub package: String,
    /// The attribute `allowSubstitutes`.
    pub allows_substitutes: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeout: Option<Span>,
    /// The attribute `maxSilent`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_silence: Option<Span>,
    /// The hash that stands for the derivation in those of its dependents, if its outputs are
    /// known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hash_modulo: Option<Digest>,
    /// Why Tally cannot build the derivation, if it cannot.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unsupported: Option<Unsupported>,
}

impl Summary {
    /// Sums up the `.drv` file at `path`; `summary_of` is asked for each of `derivation.inputs`.
    ///
    /// It is invalid unless its own path, its outputs' paths and their variables are those that Nix
    /// computes. One that uses an unsupported feature is valid, and says so.
    pub fn new<'a>(
        path: &StorePath,
        derivation: &Derivation,
        summary_of: impl Fn(&StorePath) -> Option<&'a Summary>,
    ) -> Result<Self, Invalid> {
        let input =
            |input| summary_of(input).ok_or_else(|| format!("its input {input} is missing"));
        let inputs: Result<Vec<_>, _> = derivation.inputs.keys().map(input).collect();
        inputs
            .and_then(|inputs| Self::checked(path, derivation, &inputs))
            .map_err(|why| Invalid { path: path.clone(), why })
    }

    /// Sums up a derivation whose inputs are all sources, and whose text is in `file`. Its outputs
    /// cannot be checked without the `.drv` closure of `path`, so they are taken on trust.
    pub fn of_resolved(
        path: &StorePath,
        file: &StorePath,
        derivation: &Derivation,
    ) -> Result<Self, Invalid> {
        let invalid = |why| Invalid { path: path.clone(), why };
        if derivation.outputs.is_empty() || !derivation.inputs.is_empty() {
            return Err(invalid("resolved, it must have outputs and need no derivation".into()));
        }
        let claim = |(name, output): (&String, &Output)| Some((name.clone(), output.path.clone()?));
        let outputs: Option<_> = derivation.outputs.iter().map(claim).collect();
        let deferred = outputs.is_none().then_some(Feature::ContentAddressed);
        let feature = derivation.unsupported_feature().or(deferred);
        Ok(Self {
            resolved: Some(file.clone()),
            outputs: outputs.unwrap_or_default(),
            unsupported: feature.map(|feature| Unsupported { feature, derivation: path.clone() }),
            // A substitution that failed would have to be planned anew, from the `.drv` file.
            allows_substitutes: false,
            ..Self::without_outputs(path, derivation).map_err(invalid)?
        })
    }

    /// The name of its `.drv` file without the ending, such as `hello-2.12`.
    pub fn name(&self) -> &str {
        name_of(&self.path)
    }

    fn without_outputs(path: &StorePath, derivation: &Derivation) -> Result<Self, String> {
        let name = name_of(path);
        if !path.is_derivation() || name.is_empty() {
            return Err("it is not named like NAME.drv".into());
        }
        check_name(&derivation.system).map_err(|why| format!("its system {why}"))?;
        let attributes = Attributes::of(derivation)?;
        let features = BTreeSet::from_iter(attributes.words("requiredSystemFeatures")?);
        for feature in &features {
            check_name(feature).map_err(|why| format!("a required feature {why}"))?;
        }
        let pname = attributes.text("pname").filter(|pname| check_name(pname).is_ok());
        Ok(Self {
            path: path.clone(),
            resolved: None,
            outputs: BTreeMap::new(),
            inputs: derivation.inputs.clone(),
            sources: derivation.sources.clone(),
            system: derivation.system.clone(),
            features,
            builtin: derivation.is_builtin(),
            package: pname.unwrap_or_else(|| without_version(name).into()),
            allows_substitutes: attributes.flag("allowSubstitutes").unwrap_or(true),
            timeout: attributes.seconds("timeout"),
            max_silence: attributes.seconds("maxSilent"),
            hash_modulo: None,
            unsupported: None,
        })
    }

    fn checked(
        path: &StorePath,
        derivation: &Derivation,
        inputs: &[&Self],
    ) -> Result<Self, String> {
        let mut summary = Self::without_outputs(path, derivation)?;
        summary.find_outputs(derivation, inputs)?;
        check_outputs(derivation, &summary.outputs)?;
        if !derivation.dynamic {
            let address = ContentAddress::sha256(Method::Text, sha256(&derivation.to_text()));
            let expected = address.path(path.name(), derivation.references())?;
            if expected != *path {
                return Err(format!("its text and inputs are those of {expected}"));
            }
        }
        Ok(summary)
    }

    /// Works out the outputs as Nix would, or why that cannot be done.
    fn find_outputs(&mut self, derivation: &Derivation, inputs: &[&Self]) -> Result<(), String> {
        let own = |feature| Unsupported { feature, derivation: self.path.clone() };
        if let Some(feature) = derivation.unsupported_feature() {
            self.unsupported = Some(own(feature));
            return Ok(());
        }
        let mut hashed_inputs = BTreeMap::<String, BTreeSet<String>>::new();
        for (input, wanted) in inputs.iter().zip(derivation.inputs.values()) {
            let Some(hash) = input.hash_modulo else {
                self.unsupported = self.unsupported.take().or(input.unsupported.clone());
                continue;
            };
            if let Some(name) = wanted.iter().find(|name| !input.outputs.contains_key(*name)) {
                return Err(format!("its input {} has no output {}", input.path, quoted(name)));
            }
            if wanted.is_empty() {
                return Err(format!("it uses no output of its input {}", input.path));
            }
            // Two inputs have one hash if they differ only in how a fixed output is fetched.
            hashed_inputs.entry(hash.to_string()).or_default().extend(wanted.iter().cloned());
        }

        let name = name_of(&self.path);
        if let Some(address) = fixed_address(&derivation.outputs)? {
            let path = address.path(name, [])?;
            self.hash_modulo = Some(sha256(format!("{}{path}", address.fixed()).as_bytes()));
            self.outputs.insert("out".into(), path);
        } else if derivation.outputs.values().any(|output| output.path.is_none()) {
            self.unsupported.get_or_insert(own(Feature::ContentAddressed));
        } else if self.unsupported.is_none() {
            let hash = |outputs| {
                let inputs = hashed_inputs.iter().map(|(hash, wanted)| (hash.as_str(), wanted));
                sha256(&write(derivation, inputs, outputs))
            };
            let masked = hash(Outputs::Masked);
            for output in derivation.outputs.keys() {
                let name = if output == "out" { name.into() } else { format!("{name}-{output}") };
                let path = store_path(&format!("output:{output}"), &masked.0, &name)?;
                self.outputs.insert(output.clone(), path);
            }
            self.hash_modulo = Some(hash(Outputs::Shown));
        }
        Ok(())
    }
}

/// The address of the one output, if that is fixed.
fn fixed_address(outputs: &BTreeMap<String, Output>) -> Result<Option<ContentAddress>, String> {
    let is_hashed = |output: &Output| !(output.hash_algorithm.is_empty() && output.hash.is_empty());
    match outputs.get("out") {
        _ if outputs.is_empty() => Err("it has no outputs".into()),
        _ if !outputs.values().any(is_hashed) => Ok(None),
        Some(Output { hash_algorithm, hash, .. }) if outputs.len() == 1 => {
            format!("fixed:{hash_algorithm}:{hash}").parse().map(Some)
        }
        _ => Err("a fixed output must be the only one, and be named `out`".into()),
    }
}

fn check_outputs(
    derivation: &Derivation,
    expected: &BTreeMap<String, StorePath>,
) -> Result<(), String> {
    for (name, path) in expected {
        if derivation.outputs[name].path.as_ref() != Some(path) {
            return Err(format!("its output `{name}` should be {path}"));
        }
        let variable = derivation.environment.get(name.as_bytes());
        if variable.is_none_or(|value| value != path.as_str().as_bytes()) {
            return Err(format!("its variable `{name}` should be {path}"));
        }
    }
    Ok(())
}

fn name_of(path: &StorePath) -> &str {
    path.name().strip_suffix(".drv").unwrap_or(path.name())
}

/// As Nix has it, the version starts after the first dash that no letter follows.
fn without_version(name: &str) -> &str {
    let starts_version = |pair: &[u8]| pair[0] == b'-' && !pair[1].is_ascii_alphabetic();
    match name.as_bytes().windows(2).position(starts_version) {
        None | Some(0) => name,
        Some(dash) => &name[..dash],
    }
}
