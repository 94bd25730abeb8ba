//! Which attributes the patterns reach, all of them in one walk. This knows nothing of processes.

use std::collections::BTreeSet;

use tally_model::nix::Remainder;

use super::pattern::{Pattern, Step};

/// Below this output every set is searched, as Hydra does.
const HYDRA_JOBS: &str = "hydraJobs";
/// The outputs whose members stand for a build within them, with the paths where that may be.
pub(super) const CONFIGURATIONS: [(&str, &[&[&str]]); 3] = [
    ("nixosConfigurations", &[&["config", "system", "build", "toplevel"]]),
    ("darwinConfigurations", &[&["config", "system", "build", "toplevel"], &["system"]]),
    ("homeConfigurations", &[&["activationPackage"], &["config", "home", "activationPackage"]]),
];
/// A remainder with more attributes names their sets instead.
const MAX_REMAINING: usize = 1000;

/// An attribute that the walk has yet to look at.
#[derive(Clone, Debug)]
pub(super) struct Place {
    pub(super) path: Vec<String>,
    /// Each pattern that leads here, with how many of its steps have been taken.
    progress: BTreeSet<(usize, usize)>,
}

/// Whether to instantiate an attribute that is a derivation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Build {
    /// No pattern ends here.
    Never,
    /// Only if it is for one of the task's systems.
    Native,
    /// A pattern names it without wildcards.
    Always,
}

pub(super) struct Walk {
    patterns: Vec<Pattern>,
    /// The stack of attributes to visit.
    ahead: Vec<Place>,
    /// What an earlier attempt has left for this one.
    wanted: BTreeSet<Vec<String>>,
    matched: BTreeSet<usize>,
    /// The attributes that wait for imports.
    waiting: Vec<Place>,
}

impl Walk {
    pub(super) fn new(
        patterns: Vec<Pattern>,
        Remainder { attributes, matched }: Remainder,
    ) -> Self {
        let starts = (0..patterns.len()).map(|pattern| (pattern, 0)).collect();
        let (ahead, waiting) = Default::default();
        let mut walk = Self { patterns, ahead, wanted: attributes, matched, waiting };
        walk.add(Vec::new(), starts);
        walk
    }

    pub(super) fn next(&mut self) -> Option<Place> {
        self.ahead.pop()
    }

    pub(super) fn places_ahead(&self) -> usize {
        self.ahead.len()
    }

    pub(super) fn put_back(&mut self, place: Place) {
        self.ahead.push(place);
    }

    /// Whether a pattern may go on to every member of an attribute.
    pub(super) fn needs_names(&self, place: &Place) -> bool {
        self.steps(place).any(|step| !matches!(step, Some(Step::Name(_))))
    }

    pub(super) fn build(&self, place: &Place) -> Build {
        if self.patterns.iter().any(|pattern| pattern.names(&place.path)) {
            Build::Always
        } else if !place.path.is_empty() && self.steps(place).any(|step| step.is_none()) {
            Build::Native
        } else {
            Build::Never
        }
    }

    /// Whether a pattern without wildcards leads to an attribute or through it.
    pub(super) fn is_spelt_out(&self, place: &Place) -> bool {
        let is_literal = |steps: &[Step]| steps.iter().all(|step| matches!(step, Step::Name(_)));
        let mut patterns = place.patterns().map(|pattern| &self.patterns[pattern].0);
        patterns.any(|steps| steps.len() >= place.path.len() && is_literal(steps))
    }

    /// Goes on to the members of a set, or by name to those of a derivation, which has no `names`.
    /// Returns whether a pattern ends at the set and nothing looks at all its members.
    pub(super) fn enter(&mut self, place: &Place, names: &[String], recurse: bool) -> bool {
        let descends = recurse
            || place.path.first().is_some_and(|output| output == HYDRA_JOBS)
            || CONFIGURATIONS.iter().any(|(output, _)| place.path == [*output]);
        let onward = |name: Option<&String>| -> BTreeSet<_> {
            let advance =
                |&(pattern, taken): &(usize, usize)| match self.patterns[pattern].0.get(taken) {
                    Some(Step::Name(own)) => (Some(own) == name).then_some((pattern, taken + 1)),
                    _ if name.is_some_and(|name| {
                        name == "recurseForDerivations" || names.binary_search(name).is_err()
                    }) =>
                    {
                        None
                    }
                    Some(Step::Any) => Some((pattern, taken + 1)),
                    Some(Step::AnyDepth) => Some((pattern, taken)),
                    None => descends.then_some((pattern, taken)),
                };
            place.progress.iter().filter_map(advance).collect()
        };
        let is_closed = self.build(place) == Build::Native && onward(None).is_empty();
        let spelt = self.steps(place).filter_map(|step| match step {
            Some(Step::Name(name)) => Some(name),
            _ => None,
        });
        let members: BTreeSet<_> = names.iter().chain(spelt).collect();
        let members = members.into_iter().rev().map(|name| (name.clone(), onward(Some(name))));
        for (name, progress) in Vec::from_iter(members) {
            self.add([place.path.as_slice(), &[name]].concat(), progress);
        }
        is_closed
    }

    /// Whether users should hear that a value without members is of no use. That would be true of
    /// nearly all that a `**` passes on its way, and a pattern that spells it out fails instead.
    pub(super) fn is_worth_listing(&self, place: &Place, is_derivation: bool) -> bool {
        let is_stopped = |&(pattern, taken): &(usize, usize)| {
            let steps = &self.patterns[pattern].0;
            !steps.contains(&Step::AnyDepth)
                && (!is_derivation || steps.get(taken) == Some(&Step::Any))
        };
        match self.build(place) {
            Build::Never => place.progress.iter().any(is_stopped),
            build => build == Build::Native,
        }
    }

    /// Gives up on the cycle that has led to an attribute, whose other branches would never end
    /// either.
    pub(super) fn leave_cycle(&mut self, Place { path, .. }: &Place) {
        if let Some(repeat) = (1..path.len()).find(|at| path[..*at].contains(&path[*at])) {
            self.ahead.retain(|place| !place.path.starts_with(&path[..repeat]));
        }
    }

    /// Notes that the patterns which end here have found a derivation.
    pub(super) fn note_derivation(&mut self, place: &Place) {
        let ended = place
            .progress
            .iter()
            .filter(|(pattern, taken)| self.patterns[*pattern].0.len() == *taken);
        self.matched.extend(ended.map(|(pattern, _)| pattern));
    }

    /// Notes that there is no telling what the patterns would have found here.
    pub(super) fn note_failure(&mut self, place: &Place) {
        self.matched.extend(place.patterns());
    }

    pub(super) fn note_waiting(&mut self, place: Place) {
        self.waiting.push(place);
    }

    /// The patterns that match no derivation and never will, and what is left for another attempt.
    pub(super) fn finish(self) -> (Vec<Pattern>, Remainder) {
        let Self { patterns, mut matched, waiting, .. } = self;
        let open: BTreeSet<_> = waiting.iter().flat_map(Place::patterns).collect();
        let unmatched = patterns.into_iter().enumerate();
        let unmatched =
            unmatched.filter(|(index, _)| !open.contains(index) && matched.insert(*index));
        let unmatched = unmatched.map(|(_, pattern)| pattern).collect();

        let mut attributes: BTreeSet<_> = waiting.into_iter().map(|place| place.path).collect();
        while attributes.len() > MAX_REMAINING {
            let depth = attributes.iter().map(Vec::len).max().unwrap_or(1) - 1;
            attributes =
                attributes.iter().map(|path| path[..depth.min(path.len())].into()).collect();
        }
        (unmatched, Remainder { attributes, matched })
    }

    fn add(&mut self, path: Vec<String>, mut progress: BTreeSet<(usize, usize)>) {
        // A `**` may also stand for no name at all.
        for (pattern, taken) in progress.clone() {
            let steps = self.patterns[pattern].0[taken..].iter();
            let skippable = steps.take_while(|step| **step == Step::AnyDepth).count();
            progress.extend((1..=skippable).map(|skipped| (pattern, taken + skipped)));
        }
        if !progress.is_empty() && self.is_wanted(&path) {
            self.ahead.push(Place { path, progress });
        }
    }

    /// Whether a path leads to what is left to do, or lies within that.
    fn is_wanted(&self, path: &Vec<String>) -> bool {
        self.wanted.is_empty()
            || (0..path.len()).any(|depth| self.wanted.contains(&path[..depth]))
            || self
                .wanted
                .range::<Vec<_>, _>(path..)
                .next()
                .is_some_and(|next| next.starts_with(path))
    }

    /// The next step of each pattern that leads to an attribute. It is absent if the pattern ends
    /// there.
    fn steps(&self, place: &Place) -> impl Iterator<Item = Option<&Step>> {
        place.progress.iter().map(|(pattern, taken)| self.patterns[*pattern].0.get(*taken))
    }
}

impl Place {
    /// Where an attribute usually has its top-level build, if it is a configuration.
    pub(super) fn top_level_build(&self) -> Option<String> {
        let [output, _] = self.path.as_slice() else { return None };
        CONFIGURATIONS.iter().find(|(it, _)| it == output).map(|(_, places)| places[0].join("."))
    }

    fn patterns(&self) -> impl Iterator<Item = usize> {
        self.progress.iter().map(|(pattern, _)| *pattern)
    }
}
