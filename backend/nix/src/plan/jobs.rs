//! Turning the steps of a walk into jobs, each after those that it needs.

use std::collections::{HashMap, HashSet};

use tally_protocol::nix::{DerivationWork, StorePath, SubstitutionWork};
use tally_protocol::record::{Ability, JobDefinition, Requirements, Work};

use super::walk::{Graph, Step};
use super::{Limits, Plan, Planned, Refusal, Root};
use crate::derivation::Summary;
use crate::upstream::Offer;

pub(super) fn plan(graph: &Graph, roots: &[Root], fallback: Limits) -> Plan {
    let mut own_limits = HashMap::<_, Limits>::new();
    for root in roots {
        let limits = own_limits.entry(&root.derivation).or_default();
        *limits = limits.or(root.limits);
    }
    let paths = || roots.iter().map(|root| &root.derivation);
    let mut order = in_dependency_order(graph, paths());
    let refusals = spread_refusals(&order);
    if !refusals.is_empty() {
        order = in_dependency_order(graph, paths().filter(|path| !refusals.contains_key(path)));
    }

    let mut positions = HashMap::with_capacity(order.len());
    let mut jobs = Vec::with_capacity(order.len());
    for (path, step) in order {
        let summary = &graph.summaries[path];
        let of_root = own_limits.get(path).copied().unwrap_or_default();
        let definition = match step {
            Step::Substitute(offer) => substitution(summary, offer, of_root, fallback),
            _ => {
                let its_own = Limits { timeout: summary.timeout, max_silence: summary.max_silence };
                build(graph, summary, of_root.or(its_own).or(fallback))
            }
        };
        let needs = step.needs().iter().filter_map(|need| positions.get(need).copied()).collect();
        positions.insert(path, jobs.len());
        jobs.push((definition, needs));
    }
    let outcome = |path| match refusals.get(path) {
        Some(refusal) => Err(Refusal::clone(refusal)),
        None => Ok(Planned {
            job: positions.get(path).copied(),
            outputs: graph.summaries[path].outputs.clone(),
        }),
    };
    Plan { roots: paths().map(outcome).collect(), jobs }
}

impl Step {
    fn needs(&self) -> &[StorePath] {
        if let Self::Build(needs) = self { needs } else { &[] }
    }
}

/// Depth first, on a stack of its own, since a graph may be deeper than the thread's.
fn in_dependency_order<'a>(
    graph: &'a Graph,
    roots: impl DoubleEndedIterator<Item = &'a StorePath>,
) -> Vec<(&'a StorePath, &'a Step)> {
    let (mut order, mut entered) = (Vec::new(), HashSet::new());
    let mut stack: Vec<_> = roots.rev().map(|root| (root, None)).collect();
    while let Some((path, finished)) = stack.pop() {
        if let Some(step) = finished {
            order.push((path, step));
        } else if entered.insert(path)
            && let Some(step) = graph.steps.get(path)
        {
            stack.push((path, Some(step)));
            stack.extend(step.needs().iter().rev().map(|need| (need, None)));
        }
    }
    order
}

/// What is refused, itself or because something that it needs is.
fn spread_refusals<'a>(order: &[(&'a StorePath, &'a Step)]) -> HashMap<&'a StorePath, &'a Refusal> {
    let mut refusals = HashMap::new();
    for (path, step) in order {
        let refusal = match step {
            Step::Refuse(refusal) => Some(refusal),
            _ => step.needs().iter().find_map(|need| refusals.get(need).copied()),
        };
        refusals.extend(refusal.map(|refusal| (*path, refusal)));
    }
    refusals
}

fn build(graph: &Graph, summary: &Summary, limits: Limits) -> JobDefinition {
    let used = summary.inputs.iter().flat_map(|(input, wanted)| {
        let outputs = &graph.summaries[input].outputs;
        wanted.iter().filter_map(|name| outputs.get(name))
    });
    let mut inputs: Vec<_> = summary.sources.iter().chain(used).cloned().collect();
    inputs.sort_unstable();
    inputs.dedup();
    let requirements = Requirements {
        system: (!summary.builtin).then(|| summary.system.clone()),
        features: summary.features.iter().cloned().collect(),
        ..Requirements::of(Ability::Builds)
    };
    let work = Work::Derivation(DerivationWork {
        derivation: summary.path.clone(),
        resolved: summary.resolved.clone(),
        outputs: summary.outputs.clone(),
        inputs,
        builtin: summary.builtin,
        max_silence: limits.max_silence,
    });
    definition(summary, requirements, limits, work)
}

/// A derivation's own limits are about building it, and say nothing of a download.
fn substitution(
    summary: &Summary,
    offer: &Offer,
    of_root: Limits,
    limits: Limits,
) -> JobDefinition {
    let work = Work::Substitution(SubstitutionWork {
        derivation: summary.path.clone(),
        outputs: summary.outputs.clone(),
        output_bytes: offer.nar_bytes,
        build_timeout: of_root.timeout,
        build_max_silence: of_root.max_silence,
        upstream: offer.upstream.url.clone(),
        public_keys: offer.upstream.public_keys.iter().map(ToString::to_string).collect(),
    });
    definition(summary, Requirements::of(Ability::Nix), limits, work)
}

fn definition(
    summary: &Summary,
    requirements: Requirements,
    limits: Limits,
    work: Work,
) -> JobDefinition {
    JobDefinition {
        name: summary.name().into(),
        package: summary.package.clone(),
        requirements,
        memory_bytes: 0,
        timeout: limits.timeout,
        retries: 0,
        work,
    }
}
