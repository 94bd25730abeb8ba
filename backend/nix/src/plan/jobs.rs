//! Turning the steps of a walk into jobs, each after those that it needs.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use tally_model::nix::{DerivationWork, Limits, Outage, StorePath, SubstitutionWork};
use tally_model::record::{Ability, JobDefinition, Requirements, Work};

use super::walk::{Graph, Step};
use super::{Plan, Planned, Refusal, Root};
use crate::derivation::Summary;
use crate::upstream::Upstreams;

pub(super) fn plan(graph: &Graph, roots: &[Root], upstreams: &Upstreams) -> Plan {
    let needs_job = |root: &Root| graph.outputs_of(root).is_ok_and(|it| !graph.holds(root, &it));
    let paths = || roots.iter().filter(|root| needs_job(root)).map(|root| root.derivation.clone());
    let mut order = in_dependency_order(graph, paths());
    let refusals = spread_refusals(&order);
    if !refusals.is_empty() {
        order = in_dependency_order(graph, paths().filter(|path| !refusals.contains_key(path)));
    }

    let mut positions = HashMap::with_capacity(order.len());
    let mut jobs = Vec::with_capacity(order.len());
    for (path, step) in &order {
        let summary = &graph.summaries[path];
        let definition = match step {
            Step::Build(_, outage) => build(graph, summary, outage),
            _ => {
                let work = substitution(graph, summary, step, upstreams);
                definition(summary, Requirements::of(Ability::Nix), work)
            }
        };
        let needs = step.needs().iter().filter_map(|need| positions.get(need).copied()).collect();
        positions.insert(path, jobs.len());
        jobs.push((definition, needs));
    }
    let outcome = |root: &Root| {
        let outputs = graph.outputs_of(root)?;
        if graph.holds(root, &outputs) {
            return Ok(Planned { job: None, outputs });
        }
        match refusals.get(&root.derivation) {
            Some(refusal) => Err(refusal.clone()),
            None => Ok(Planned { job: positions.get(&root.derivation).copied(), outputs }),
        }
    };
    Plan { roots: roots.iter().map(outcome).collect(), jobs, offers: graph.supply.offers() }
}

impl Step {
    fn needs(&self) -> &[StorePath] {
        match self {
            Self::Build(needs, _) | Self::SubstituteAfter(needs, _) => needs,
            Self::Substitute(_) | Self::Refuse(_) => &[],
        }
    }
}

/// Sorts the derivations depth first. It uses a stack of its own, since a graph may be deeper than
/// the thread's.
fn in_dependency_order(
    graph: &Graph,
    roots: impl DoubleEndedIterator<Item = StorePath>,
) -> Vec<(StorePath, Step)> {
    let (mut order, mut entered) = (Vec::new(), HashSet::new());
    let mut stack: Vec<_> = roots.rev().map(|root| (root, None)).collect();
    while let Some((path, finished)) = stack.pop() {
        if let Some(step) = finished {
            order.push((path, step));
        } else if entered.insert(path.clone()) {
            let step = graph.step(&path);
            let needs = step.needs().to_vec();
            stack.push((path, Some(step)));
            stack.extend(needs.into_iter().rev().map(|need| (need, None)));
        }
    }
    order
}

/// What is refused, itself or because something that it needs is.
fn spread_refusals(order: &[(StorePath, Step)]) -> HashMap<StorePath, Refusal> {
    let mut refusals = HashMap::new();
    for (path, step) in order {
        let refusal = match step {
            Step::Refuse(refusal) => Some(refusal),
            _ => step.needs().iter().find_map(|need| refusals.get(need)),
        };
        refusals.extend(refusal.cloned().map(|refusal| (path.clone(), refusal)));
    }
    refusals
}

fn build(graph: &Graph, summary: &Summary, outage: &Option<Arc<Outage>>) -> JobDefinition {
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
        max_silence: None,
        own_limits: Limits::new(summary.timeout, summary.max_silence),
        wanted: outage.iter().flat_map(|_| graph.wanted[&summary.path].clone()).collect(),
        outage: outage.clone(),
        failed_in: None,
    });
    definition(summary, requirements, work)
}

fn substitution(graph: &Graph, summary: &Summary, step: &Step, upstreams: &Upstreams) -> Work {
    let outage = match step {
        Step::Substitute(outage) | Step::SubstituteAfter(_, outage) => outage.clone(),
        Step::Build(..) | Step::Refuse(_) => None,
    };
    let mut outputs = summary.outputs.clone();
    outputs.retain(|name, _| graph.wanted[&summary.path].contains(name));
    let known = || outputs.values().filter_map(|path| graph.supply.known(path));
    let name = known().find_map(|known| known.upstream.as_ref());
    let name = name.or(outage.as_ref().map(|outage| &outage.upstream));
    let upstream = name.and_then(|name| upstreams.named(name));
    let keys = upstream.iter().flat_map(|upstream| &upstream.public_keys);
    Work::Substitution(SubstitutionWork {
        derivation: summary.path.clone(),
        output_bytes: known().map(|known| known.nar_bytes).fold(0, u64::saturating_add),
        upstream: upstream.map(|upstream| upstream.url.clone()).unwrap_or_default(),
        public_keys: keys.map(ToString::to_string).collect(),
        after_needs: matches!(step, Step::SubstituteAfter(..)),
        outputs,
        outage,
    })
}

fn definition(summary: &Summary, requirements: Requirements, work: Work) -> JobDefinition {
    JobDefinition {
        name: summary.name().into(),
        package: summary.package.clone(),
        requirements,
        memory_bytes: 0,
        timeout: None,
        retries: 0,
        labels: Default::default(),
        work,
    }
}
