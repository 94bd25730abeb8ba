//! How a command is told which of the worker's resources are its own.

use std::collections::BTreeMap;

/// The variable that lists a resource's indices, in letters that a shell can spell.
pub(crate) fn resource_variable(resource: &str) -> String {
    let spell = |it: char| if it.is_ascii_alphanumeric() { it.to_ascii_uppercase() } else { '_' };
    format!("TALLY_RESOURCE_{}", resource.chars().map(spell).collect::<String>())
}

/// A resource that the attempt has none of gets an empty list, since CUDA reads no list as all GPUs.
pub(super) fn variables(
    counted: &[String],
    indices: &BTreeMap<String, Vec<u32>>,
) -> BTreeMap<String, String> {
    let mut variables = BTreeMap::new();
    for resource in counted.iter().chain(indices.keys()) {
        let own = indices.get(resource).into_iter().flatten();
        let list = own.map(u32::to_string).collect::<Vec<_>>().join(",");
        if resource == "gpu" {
            variables.insert("CUDA_VISIBLE_DEVICES".into(), list.clone());
        }
        variables.insert(resource_variable(resource), list);
    }
    variables
}
