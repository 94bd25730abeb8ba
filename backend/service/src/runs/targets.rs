//! From the targets of a request to their jobs and rows.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use tally_model::nix::{Limits, StorePath};
use tally_model::record::{Ability, JobDefinition, Requirements, Work};
use tally_model::text::{MAX_NAME_BYTES, printable};
use tally_model::{RunId, Timestamp};
use tally_nix::plan::{self, Plan, Planned, Root};
use tally_nix::tools::without_colours;
use tally_pool::{Addition, Pool, Refusal};
use tally_protocol::api::ErrorCode;
use tally_protocol::nix::{MAX_TARGETS, TargetSpec};
use tally_store::{NewTarget, ServiceChanges};

use crate::artifacts::ProvenDerivations;
use crate::{Artifacts, Authorised, Capability, Error, Result};

const MAX_ATTRIBUTE_BYTES: usize = 1024;
const MAX_ERROR_BYTES: usize = 8192;

/// What becomes of a request with a target that cannot be built.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Strictness {
    AllOrNone,
    EachAlone,
}

/// Planned targets, each with an attribute of its own.
pub(super) struct Batch {
    pub(super) addition: Addition,
    targets: Vec<PlannedTarget>,
    /// What the run's project gets to read.
    pub(super) proven: ProvenDerivations,
}

struct PlannedTarget {
    attribute: String,
    derivation: Option<StorePath>,
    planned: Planned,
    limits: Limits,
    left_out: Option<String>,
}

impl Batch {
    pub(super) async fn plan(
        artifacts: &Arc<Artifacts>,
        caller: &Authorised<impl Capability>,
        specs: Vec<TargetSpec>,
        strictness: Strictness,
    ) -> Result<Self> {
        let resolved_derivations = artifacts.resolved_derivations(caller, &specs).await?;
        let specs = checked(specs, strictness)?;
        let named = Vec::from_iter(specs.iter().filter_map(|spec| spec.derivation.clone()));
        let mut own =
            HashSet::<_>::from_iter(artifacts.path_visibility(caller).paths(&named).await?);
        own.extend(resolved_derivations.keys().cloned());
        let root = |spec: &TargetSpec| {
            let derivation = spec.derivation.clone().filter(|path| own.contains(path))?;
            let (stand_in, outputs) =
                (resolved_derivations.get(&derivation).cloned(), spec.outputs.clone());
            Some(Root { derivation, outputs, stand_in, must_build: false })
        };
        let roots: Vec<_> = specs.iter().filter_map(root).collect();
        let planned_at = Timestamp::now();
        let mut plan = artifacts.plan(&roots).await?;
        // The client is told that these are built, and may never download them.
        if strictness == Strictness::AllOrNone {
            let outputs = plan.roots.iter().flatten().flat_map(|root| root.outputs.values());
            if artifacts.drop_damaged(outputs.cloned().collect()).await? {
                plan = artifacts.plan(&roots).await?;
            }
        }
        let Plan { mut jobs, roots, .. } = plan;
        let (mut roots, mut targets) = (roots.into_iter(), Vec::new());
        let mut proven = ProvenDerivations::default();
        for TargetSpec { attribute, derivation, error, left_out, timeout, max_silence, .. } in specs
        {
            let mut fail = |error: &str| {
                jobs.push((invalid(&attribute, error), Vec::new()));
                Planned { job: Some(jobs.len() - 1), outputs: BTreeMap::new() }
            };
            let outcome = derivation.as_ref().and_then(|path| match own.contains(path) {
                true => roots.next(),
                false => Some(Err(plan::Refusal::Missing(path.clone()))),
            });
            if let (Some(path), Some(Ok(_))) = (&derivation, &outcome) {
                match resolved_derivations.get(path) {
                    Some(stand_in) => proven.resolved_derivations.push(stand_in.clone()),
                    None => proven.files.push(path.clone()),
                }
            }
            let planned = match outcome {
                Some(Ok(planned)) => planned,
                Some(Err(why)) if strictness == Strictness::AllOrNone => {
                    return Err(refused(&attribute, why));
                }
                Some(Err(why)) => fail(&why.to_string()),
                None if left_out.is_some() => Planned { job: None, outputs: BTreeMap::new() },
                None => fail(&error.unwrap_or_default()),
            };
            let left_out = left_out.as_deref().map(cleaned);
            let limits = Limits::new(timeout, max_silence);
            targets.push(PlannedTarget { attribute, derivation, planned, limits, left_out });
        }
        let addition = Addition { jobs, planned_at, ..Addition::default() };
        let mut batch = Self { addition, targets, proven };
        batch.set_roots();
        Ok(batch)
    }

    /// Makes the targets' jobs the roots of the addition.
    fn set_roots(&mut self) {
        let limited = self.targets.iter().filter(|target| !target.limits.is_empty());
        self.addition.limits =
            limited.filter_map(|it| Some((it.planned.job?, it.limits))).collect();
        self.addition.roots = self.targets.iter().filter_map(|target| target.planned.job).collect();
    }

    pub(super) fn is_empty(&self) -> bool {
        self.targets.is_empty()
    }

    pub(super) fn attributes(&self) -> Vec<&str> {
        self.targets.iter().map(|target| target.attribute.as_str()).collect()
    }

    /// The pool makes no job that only these targets would have needed.
    pub(super) fn leave_out(&mut self, attributes: Vec<String>) {
        let attributes = HashSet::<_>::from_iter(attributes);
        self.targets.retain(|target| !attributes.contains(&target.attribute));
        self.set_roots();
    }

    /// Batches that together add the same to an open run, each with at most so many new jobs or
    /// targets. The jobs come first, each after those that it needs.
    pub(super) fn into_slices(self, most: usize) -> Vec<Self> {
        let jobs = &self.addition.jobs;
        if self.targets.is_empty() || jobs.len().max(self.targets.len()) <= most {
            return vec![self];
        }
        let mut is_wanted = vec![false; jobs.len()];
        self.addition.roots.iter().for_each(|root| is_wanted[*root] = true);
        for (position, (_, needs)) in jobs.iter().enumerate().rev() {
            needs.iter().for_each(|need| is_wanted[*need] |= is_wanted[position]);
        }
        // Only a derivation's job can be found again by a later slice.
        let wanted =
            (0..jobs.len()).filter(|at| is_wanted[*at] && jobs[*at].0.work.derivation().is_some());
        let (mut slices, wanted) = (Vec::new(), Vec::from_iter(wanted));
        for positions in wanted.chunks(most) {
            let (mut addition, place) = part_of(&self.addition, positions, true);
            addition.inputs = positions.iter().map(|position| place[position]).collect();
            slices.push(Self {
                addition,
                targets: Vec::new(),
                proven: ProvenDerivations::default(),
            });
        }
        let mut targets = self.targets.into_iter().peekable();
        while targets.peek().is_some() {
            let mut targets = Vec::from_iter(targets.by_ref().take(most));
            let roots = Vec::from_iter(targets.iter().filter_map(|target| target.planned.job));
            let (addition, place) = part_of(&self.addition, &roots, false);
            targets.iter_mut().for_each(|it| it.planned.job = it.planned.job.map(|at| place[&at]));
            let mut slice = Self { addition, targets, proven: ProvenDerivations::default() };
            slice.set_roots();
            slices.push(slice);
        }
        slices
    }

    /// Adds the jobs to a run and the targets to the same commit. Returns the pool's warnings.
    pub(super) fn add_to(
        &mut self,
        run: RunId,
        pool: &mut Pool,
        rows: &mut ServiceChanges,
        now: Timestamp,
    ) -> Result<Vec<String>, Refusal> {
        let added = pool.extend(run, &mut self.addition, now)?;
        rows.discarded_jobs.extend(added.discarded);
        let mut ids = added.roots.into_iter();
        for PlannedTarget { attribute, derivation, planned, left_out, .. } in self.targets.drain(..)
        {
            let job = planned.job.and_then(|_| ids.next()).flatten();
            rows.targets.push(NewTarget {
                run,
                attribute,
                derivation,
                outputs: planned.outputs,
                job,
                left_out,
            });
        }
        Ok(added.warnings)
    }
}

/// An addition of the jobs at some positions, and the place of each in it. If they come `with_needs`,
/// it lists those too, for the pool to find among the jobs that it has.
fn part_of(
    whole: &Addition,
    positions: &[usize],
    with_needs: bool,
) -> (Addition, BTreeMap<usize, usize>) {
    let own = BTreeSet::from_iter(positions.iter().copied());
    let needs_of = |at: &usize| whole.jobs[*at].1.iter().filter(move |_| with_needs);
    let listed = BTreeSet::from_iter(own.iter().chain(own.iter().flat_map(needs_of)).copied());
    let place = BTreeMap::from_iter(listed.iter().copied().zip(0..));
    let jobs = listed.iter().map(|at| {
        let needs = needs_of(at).filter(|_| own.contains(at)).map(|need| place[need]);
        (whole.jobs[*at].0.clone(), needs.collect())
    });
    (Addition { jobs: jobs.collect(), planned_at: whole.planned_at, ..Addition::default() }, place)
}

/// The first of each attribute, which is made fit to be stored and shown.
fn checked(specs: Vec<TargetSpec>, strictness: Strictness) -> Result<Vec<TargetSpec>> {
    if specs.len() > MAX_TARGETS {
        let message = format!("send at most {MAX_TARGETS} targets at a time");
        return Err(Error::new(ErrorCode::TooLarge, message));
    }
    let (mut first, mut seen) = (Vec::new(), HashMap::new());
    for spec in specs {
        let attribute = printable(&spec.attribute).into_owned();
        if attribute.len() > MAX_ATTRIBUTE_BYTES {
            let why = format!("an attribute may have at most {MAX_ATTRIBUTE_BYTES} bytes");
            return Err(refused(&attribute, why));
        }
        let given = [spec.derivation.is_some(), spec.error.is_some(), spec.left_out.is_some()];
        if given.into_iter().filter(|given| *given).count() != 1 {
            let why = "give either a derivation or an error, or else say why it is left out";
            return Err(refused(&attribute, why));
        }
        match seen.entry(attribute.clone()) {
            Entry::Vacant(entry) => {
                entry.insert(spec.derivation.clone());
                first.push(TargetSpec { attribute, ..spec });
            }
            Entry::Occupied(entry) => {
                if strictness == Strictness::AllOrNone && *entry.get() != spec.derivation {
                    return Err(refused(&attribute, "two derivations have this attribute"));
                }
            }
        }
    }
    Ok(first)
}

fn refused(attribute: &str, why: impl std::fmt::Display) -> Error {
    Error::invalid(format!("target \"{attribute:.200}\": {why}"))
}

/// A job that any worker with this ability can do, and that is its own package.
pub(super) fn one_slot_job(name: &str, ability: Ability, work: Work) -> JobDefinition {
    JobDefinition {
        name: name.into(),
        package: name.into(),
        requirements: Requirements::of(ability),
        memory_bytes: 0,
        timeout: None,
        retries: 0,
        labels: Default::default(),
        work,
    }
}

/// A job that fails at once.
fn invalid(attribute: &str, error: &str) -> JobDefinition {
    // An expression that is itself a derivation has an empty attribute path.
    let name = if attribute.trim().is_empty() { "(top level)" } else { attribute };
    let name = &name[..name.floor_char_boundary(MAX_NAME_BYTES)];
    one_slot_job(name, Ability::Nix, Work::Invalid { error: cleaned(error) })
}

/// Nix's message without colours or other control characters. A long one loses its middle, as the
/// cause comes after the trace.
fn cleaned(error: &str) -> String {
    let plain = without_colours(error.as_bytes());
    let lines: Vec<_> = plain.lines().map(|line| printable(line)).collect();
    let text = lines.join("\n");
    if text.len() <= MAX_ERROR_BYTES {
        return text;
    }
    let head = &text[..text.floor_char_boundary(MAX_ERROR_BYTES / 4)];
    let tail = &text[text.ceil_char_boundary(text.len() - MAX_ERROR_BYTES * 3 / 4)..];
    format!("{head}\n…\n{tail}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_keeps_its_lines_and_its_cause_but_cannot_steer_a_terminal() {
        assert_eq!(cleaned("\x1b[31;1merror:\x1b[0m a\r\n\0b\x1b]0;c\n"), "error: a\nb");
        let long = cleaned(&format!("error: {} the cause", "é".repeat(MAX_ERROR_BYTES)));
        assert!(long.starts_with("error: é") && long.ends_with("é the cause"), "{long}");
        assert!(long.len() < MAX_ERROR_BYTES + 8);
    }
}
