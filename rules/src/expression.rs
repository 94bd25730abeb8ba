//! Rules that an operator writes as expressions in CEL.
//!
//! An expression is compiled once into a tree. One evaluator runs that tree on a [`Group`] of jobs
//! and returns every value that it could have there. A single job is a group of one.

mod compile;
mod evaluate;
mod fields;
mod syntax;
mod traits;
mod values;

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tally_model::text::check_name;

use crate::{Group, Instance, Names, Points, Reads, Score, Worker, rules};
use compile::{Compiler, Type};
use evaluate::{Node, Scope};
pub use fields::field_names;
pub use traits::{Figures, Traits};
use values::Values;

/// The most bytes in an expression or a description. Each decision keeps a copy of them.
pub const MAX_EXPRESSION_BYTES: usize = 1000;
/// The most points that an expression gives or takes. Weighted and summed, they stay exact.
const MAX_POINTS: f64 = 1e9;

/// A rule as an operator writes it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RuleText {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub points: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub veto: Option<String>,
    /// Why it holds a job back, as a phrase that follows the worker's name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

/// What is wrong with a [`RuleText`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mistake {
    /// The key that it is in, and how many bytes into that key's text.
    pub place: Option<(&'static str, usize)>,
    pub problem: String,
}

/// A compiled [`RuleText`].
#[derive(Debug)]
pub struct ExpressionRule {
    name: String,
    text: Arc<RuleText>,
    points: Option<Node>,
    veto: Option<Node>,
    /// The parts of the two that read only a job's names and labels.
    traits: Vec<Node>,
    reads: Vec<Reads>,
}

/// The least and the most that a rule makes of the jobs in a group.
#[derive(Clone, Copy)]
pub(crate) struct Spread {
    pub(crate) least: Points,
    pub(crate) most: Points,
    pub(crate) vetoes_some: bool,
    pub(crate) vetoes_all: bool,
}

impl ExpressionRule {
    pub fn compile(name: &str, text: RuleText) -> Result<Arc<Self>, Mistake> {
        let refuse = |place, problem| Err(Mistake { place, problem });
        let RuleText { description, points, veto, reason } = &text;
        if let Err(problem) = check_name(name) {
            return refuse(None, format!("its name {problem}"));
        } else if rules::ALL.iter().any(|rule| rule.name == name) {
            return refuse(None, "a built-in rule has this name; choose another".into());
        } else if points.is_none() && veto.is_none() {
            return refuse(None, "it needs `points`, `veto` or both".into());
        } else if let Some(Err(problem)) = reason.as_deref().map(check_name) {
            return refuse(Some(("reason", 0)), format!("it {problem}"));
        }
        for (key, text) in [("description", description), ("points", points), ("veto", veto)] {
            if text.as_ref().is_some_and(|text| text.len() > MAX_EXPRESSION_BYTES) {
                let problem = format!("it may have at most {MAX_EXPRESSION_BYTES} bytes");
                return refuse(Some((key, 0)), problem);
            }
        }
        let (mut traits, mut reads) = (Vec::new(), Vec::new());
        let mut compile = |key, source: &Option<String>, wanted| {
            let Some(source) = source else { return Ok(None) };
            let mut node = Compiler::compile(source, wanted, &mut reads)
                .map_err(|(offset, problem)| Mistake { place: Some((key, offset)), problem })?;
            node.extract_traits(&mut traits);
            Ok(Some(node))
        };
        let (points, veto) =
            (compile("points", points, Type::Number)?, compile("veto", veto, Type::Truth)?);
        Ok(Arc::new(Self { name: name.into(), text: text.into(), points, veto, traits, reads }))
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn text(&self) -> &Arc<RuleText> {
        &self.text
    }

    /// Its description, or else its expressions.
    pub(crate) fn description(&self) -> String {
        let RuleText { description, points, veto, .. } = &*self.text;
        description.clone().unwrap_or_else(|| {
            let points = points.iter().map(|points| format!("Gives {points}."));
            Vec::from_iter(points.chain(veto.iter().map(|veto| format!("Vetoes if {veto}."))))
                .join(" ")
        })
    }

    pub(crate) fn reads(&self, part: Reads) -> bool {
        self.reads.contains(&part)
    }

    pub(crate) fn trait_count(&self) -> usize {
        self.traits.len()
    }

    /// Adds the values of its traits for a job.
    pub(crate) fn add_traits(&self, job: &Names, traits: &mut Traits, figures: &mut Figures) {
        let (view, worker, instance) = Default::default();
        let scope = Scope::new(Group::of(&view), &worker, &instance, 0).with_names(job);
        for node in &self.traits {
            traits.push(node.evaluate(&scope), node.is_truth(), figures);
        }
    }

    /// `first_trait` is the place of its own among the traits of the jobs.
    #[inline]
    pub(crate) fn spread(
        &self,
        jobs: Group,
        worker: &Worker,
        instance: &Instance,
        first_trait: usize,
    ) -> Spread {
        let scope = Scope::new(jobs, worker, instance, first_trait);
        // What cannot be worked out gives no points and no veto.
        let evaluate = |node: &Option<Node>| {
            node.as_ref().map_or((0.0, 0.0), |node| node.evaluate(&scope).or_zero())
        };
        let ((least, most), (surely, perhaps)) = (evaluate(&self.points), evaluate(&self.veto));
        let [least, most] = [least, most].map(|it| Points::new(it.clamp(-MAX_POINTS, MAX_POINTS)));
        Spread { least, most, vetoes_some: perhaps == 1.0, vetoes_all: surely == 1.0 }
    }

    /// Why it gives one job no points or no veto, if that is for something that it cannot work out.
    pub(crate) fn gap(
        &self,
        job: Group,
        worker: &Worker,
        instance: &Instance,
        first_trait: usize,
    ) -> Option<String> {
        let scope = Scope::new(job, worker, instance, first_trait);
        let fault = |node| Option::as_ref(node).and_then(|node: &Node| node.evaluate(&scope).fault);
        Some(match (fault(&self.points), fault(&self.veto)) {
            (None, None) => return None,
            (Some(why), None) => format!("no points, as {why}"),
            (None, Some(why)) => format!("no veto, as {why}"),
            (Some(why), Some(other)) if why == other => format!("no points and no veto, as {why}"),
            (Some(why), Some(other)) => format!("no points, as {why}, and no veto, as {other}"),
        })
    }
}

impl Spread {
    /// The score of a group of one.
    pub(crate) fn score(self) -> Score {
        Score { points: self.most, veto: self.vetoes_all, reason: None }
    }
}

impl Values<'_> {
    /// The least and the most, where a fault counts as zero.
    #[inline]
    fn or_zero(self) -> (f64, f64) {
        match self.fault {
            None => (self.low, self.high),
            Some(_) => (self.low.min(0.0), self.high.max(0.0)),
        }
    }
}

impl Mistake {
    /// The mistake as a sentence that names the rule, and the line and column within its text.
    pub fn describe(&self, rule: &str, text: &RuleText) -> String {
        let place = self.place.map(|(key, offset)| {
            let source = if key == "veto" { &text.veto } else { &text.points };
            let (line, column) =
                tally_model::text::line_and_column(source.as_deref().unwrap_or_default(), offset);
            format!("`{key}`, line {line}, column {column}: ")
        });
        format!("the rule `{rule}`: {}{}", place.unwrap_or_default(), self.problem)
    }
}
