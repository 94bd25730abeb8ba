//! Traits: the values of those parts of expressions that read only a job's names and labels.
//!
//! They are worked out once, when the job is queued. The search then tells jobs apart only by what
//! the rules make of them: under `job.name.startsWith('test')` there are two kinds of job, however
//! many names there are, and a label that no rule reads costs nothing.

use std::mem::replace;

use tally_model::{Label, Labels};

use super::evaluate::{Binary, Node, Source, Unary};
use super::values::{Fault, Texts, Values};
use crate::Group;

/// The first numbers among a job's traits. The jobs of a group may differ in these as they do in
/// their costs, so that a label such as `order` can have any number of values.
pub type Figures = [f64; 2];

/// What a policy reads of a job's names and labels, but for its [`Figures`].
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Traits {
    values: Vec<Trait>,
    /// All its labels, if a rule in Rust reads them.
    pub labels: Labels,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Trait {
    Value(Label),
    /// The number at this place in the job's figures.
    Figure(usize),
    Failed(Fault),
}

impl Default for &Traits {
    fn default() -> Self {
        static NONE: Traits =
            Traits { values: Vec::new(), labels: Labels(std::collections::BTreeMap::new()) };
        &NONE
    }
}

impl Traits {
    pub(crate) fn with_labels(labels: Labels) -> Self {
        Self { values: Vec::new(), labels }
    }

    /// Adds a trait's value for one job.
    pub(super) fn push(&mut self, value: Values, is_truth: bool, figures: &mut Figures) {
        let taken = self.values.iter().filter(|it| matches!(it, Trait::Figure(_))).count();
        self.values.push(match (value.fault, value.texts, figures.get_mut(taken)) {
            (Some(fault), ..) => Trait::Failed(fault.clone()),
            (_, Texts::One(text), _) => Trait::Value(Label::Text(text.into())),
            (.., Some(figure)) if !is_truth => {
                *figure = value.low;
                Trait::Figure(taken)
            }
            _ => Trait::Value(Label::Number(value.low)),
        });
    }
}

impl<'a> Group<'a> {
    #[inline]
    pub(super) fn trait_values(&self, place: usize) -> Values<'a> {
        match self.best.traits.values.get(place) {
            Some(Trait::Value(value)) => Values::label(value),
            Some(Trait::Figure(place)) => {
                Values::between(self.best.figures[*place], self.worst.figures[*place])
            }
            Some(Trait::Failed(fault)) => Values::failed(fault),
            // A view that was made without `Policy::traits`.
            None => Values::number(0.0),
        }
    }
}

/// What part of an expression depends on.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Depends {
    Nothing,
    Names,
    Views,
}

impl Node {
    /// Replaces each largest part that reads only a job's names and labels by a trait.
    pub(super) fn extract_traits(&mut self, traits: &mut Vec<Self>) {
        match self.depends() {
            Depends::Nothing => {}
            Depends::Names => traits.push(replace(self, Self::Trait(traits.len()))),
            Depends::Views => {
                self.children_mut().iter_mut().for_each(|child| child.extract_traits(traits));
            }
        }
    }

    fn depends(&mut self) -> Depends {
        match self {
            Self::Read(Source::JobName(_) | Source::JobLabel(_), _) => Depends::Names,
            Self::Read(..) => Depends::Views,
            _ => {
                self.children_mut().iter_mut().map(Self::depends).max().unwrap_or(Depends::Nothing)
            }
        }
    }

    /// Whether it is a condition. Those have two values, and so are not worth a figure.
    pub(super) fn is_truth(&self) -> bool {
        use Binary::{Equal, Less, LessOrEqual, TextTest};
        matches!(
            self,
            Self::Logic(..)
                | Self::Unary(Unary::Has | Unary::Not | Unary::Matches(_), _)
                | Self::Binary(Less | LessOrEqual | Equal | TextTest(_), _)
        )
    }
}
