//! The targets of the run that builds what the user asked for.

use std::collections::{BTreeSet, HashMap, HashSet};

use tally_model::text::check_name;
use tally_protocol::nix::TargetSpec;

use super::{Built, Wanted};

/// One target for each derivation, under the first of its names that no other has.
pub fn targets(wanted: &[Wanted], built: &[Built]) -> Vec<TargetSpec> {
    let (mut derivations, mut names) = (HashSet::new(), HashSet::new());
    let mut outputs = HashMap::<_, BTreeSet<_>>::new();
    for Built { derivation, outputs: chosen } in built {
        outputs.entry(derivation).or_default().extend(chosen.keys().cloned());
    }
    let distinct = wanted.iter().filter(|wanted| derivations.insert(&wanted.derivation));
    let targets = distinct.map(|Wanted { attribute, derivation, .. }| {
        let name = [attribute.as_deref(), derivation.name().strip_suffix(".drv")]
            .into_iter()
            .flatten()
            .find(|name| check_name(name).is_ok() && names.insert(*name));
        TargetSpec {
            attribute: name.unwrap_or(derivation.base_name()).into(),
            derivation: Some(derivation.clone()),
            outputs: outputs.remove(derivation).unwrap_or_default(),
            ..TargetSpec::default()
        }
    });
    targets.collect()
}
