//! A compiled expression, and the one evaluator for both scores and bounds.

use regex_lite::Regex;
use tally_model::Label;

use super::fields::{Field, NameField};
use super::values::{Fault, Texts, Values, least, most};
use crate::{Group, Instance, Names, Worker};

#[derive(Debug)]
pub(super) enum Node {
    Constant(Label),
    /// Something that may be absent, with the fault for when it is.
    Read(Source, Fault),
    /// The value that was worked out when the job was queued, by its place among the rule's traits.
    Trait(usize),
    Unary(Unary, Box<Node>),
    Binary(Binary, Box<[Node; 2]>),
    /// `&&` if the value that decides it is false, and `||` if that is true.
    Logic(bool, Box<[Node; 2]>),
    /// A condition, and what follows if it is true and if it is false.
    Choice(Box<[Node; 3]>),
}

#[derive(Debug)]
pub(super) enum Source {
    Field(&'static Field),
    JobName(NameField),
    JobLabel(String),
    JobKind,
    JobId,
    WorkerName,
    WorkerLabel(String),
}

#[derive(Debug)]
pub(super) enum Unary {
    Has,
    Not,
    Negate,
    Absolute,
    /// Any function that never falls as its argument grows.
    Rising(fn(f64) -> f64),
    /// A label that is used as a number or as text, with the fault for when it is the other.
    AsNumber(Fault),
    AsText(Fault),
    Matches(Regex),
}

#[derive(Debug)]
pub(super) enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide(Fault),
    Remainder(Fault),
    Least,
    Greatest,
    Less,
    LessOrEqual,
    Equal,
    TextTest(fn(&str, &str) -> bool),
}

/// What an expression reads.
pub(super) struct Scope<'a> {
    pub(super) jobs: Group<'a>,
    pub(super) worker: &'a Worker<'a>,
    pub(super) instance: &'a Instance,
    first_trait: usize,
    /// Present only while a job's traits are worked out.
    names: Option<&'a Names>,
}

impl<'a> Scope<'a> {
    #[inline]
    pub(super) fn new(
        jobs: Group<'a>,
        worker: &'a Worker<'a>,
        instance: &'a Instance,
        first_trait: usize,
    ) -> Self {
        Self { jobs, worker, instance, first_trait, names: None }
    }

    pub(super) fn with_names(self, names: &'a Names) -> Self {
        Self { names: Some(names), ..self }
    }
}

impl Node {
    pub(super) fn evaluate<'a>(&'a self, scope: &Scope<'a>) -> Values<'a> {
        match self {
            Self::Constant(value) => Values::label(value),
            Self::Read(source, absent) => source.read(scope, absent),
            Self::Trait(place) => scope.jobs.trait_values(scope.first_trait + place),
            Self::Unary(operation, operand) => operation.apply(operand.evaluate(scope)),
            Self::Binary(operation, operands) => {
                let (left, right) = (operands[0].evaluate(scope), operands[1].evaluate(scope));
                let has_values = left.has_value() && right.has_value();
                let results = if has_values { operation.apply(left, right) } else { Values::NONE };
                results.or_failed(left.fault.or(right.fault))
            }
            Self::Logic(decisive, operands) => logic(*decisive, operands, scope),
            Self::Choice(parts) => {
                let condition = parts[0].evaluate(scope);
                let branch = |truth, node: &'a Self| {
                    if condition.may_be(truth) { node.evaluate(scope) } else { Values::NONE }
                };
                branch(true, &parts[1]).union(branch(false, &parts[2])).or_failed(condition.fault)
            }
        }
    }

    pub(super) fn children_mut(&mut self) -> &mut [Self] {
        match self {
            Self::Constant(_) | Self::Read(..) | Self::Trait(_) => &mut [],
            Self::Unary(_, operand) => std::slice::from_mut(operand),
            Self::Binary(_, operands) | Self::Logic(_, operands) => &mut **operands,
            Self::Choice(parts) => &mut **parts,
        }
    }
}

/// As in CEL, a side that decides the result hides a fault of the other, whichever comes first.
fn logic<'a>(decisive: bool, [left, right]: &'a [Node; 2], scope: &Scope<'a>) -> Values<'a> {
    let decides = |side: Values| side.fault.is_none() && !side.may_be(!decisive);
    let left = left.evaluate(scope);
    if decides(left) {
        return left;
    }
    let right = right.evaluate(scope);
    if decides(right) {
        return right;
    }
    let may_be = |truth| match truth == decisive {
        true => left.may_be(truth) || right.may_be(truth),
        false => left.may_be(truth) && right.may_be(truth),
    };
    Values::truth(may_be(false), may_be(true)).or_failed(left.fault.or(right.fault))
}

impl Source {
    #[inline]
    fn read<'a>(&self, scope: &Scope<'a>, absent: &'a Fault) -> Values<'a> {
        let Scope { jobs, worker, names, .. } = *scope;
        let found = match self {
            Self::Field(field) => return field.read(scope, absent),
            Self::JobName(field) => names.and_then(field).map(Values::text),
            Self::JobLabel(name) => names.and_then(|it| it.labels.get(name)).map(Values::label),
            Self::JobKind => Some(Values::text(jobs.best.kind.as_str())),
            Self::JobId if jobs.is_single() => Some(Values::number(jobs.lowest_id as f64)),
            Self::JobId => Some(Values::between(jobs.lowest_id as f64, i64::MAX as f64)),
            Self::WorkerName => worker.name.map(Values::text),
            Self::WorkerLabel(name) => worker.labels.get(name).map(Values::label),
        };
        found.unwrap_or(Values::failed(absent))
    }
}

impl Unary {
    #[inline]
    fn apply<'a>(&'a self, operand: Values<'a>) -> Values<'a> {
        let Values { low, high, texts, fault } = operand;
        let results = match self {
            Self::Has => return Values::truth(fault.is_some(), operand.has_value()),
            _ if !operand.has_value() => Values::NONE,
            Self::Not => Values::between(1.0 - high, 1.0 - low),
            Self::Negate => Values::between(-high, -low),
            Self::Absolute => operand.absolute(),
            Self::Rising(function) => Values::between(function(low), function(high)),
            Self::AsNumber(wrong) => {
                Values::between(low, high).or_failed((texts != Texts::None).then_some(wrong))
            }
            Self::AsText(wrong) => {
                Values { texts, ..Values::NONE }.or_failed(operand.has_number().then_some(wrong))
            }
            Self::Matches(pattern) => match texts {
                Texts::One(text) => Values::number(pattern.is_match(text).into()),
                _ => Values::truth(true, true),
            },
        };
        results.or_failed(fault)
    }
}

impl Binary {
    /// Both operands have values.
    #[inline]
    fn apply<'a>(&'a self, left: Values<'a>, right: Values<'a>) -> Values<'a> {
        match self {
            Self::Add => left.corners(right, |left, right| left + right),
            Self::Subtract => left.corners(right, |left, right| left - right),
            Self::Multiply => left.corners(right, |left, right| left * right),
            Self::Divide(zero) => left.divided(right, false, zero),
            Self::Remainder(zero) => left.divided(right, true, zero),
            Self::Least => left.corners(right, least),
            Self::Greatest => left.corners(right, most),
            Self::Less => Values::truth(left.high >= right.low, left.low < right.high),
            Self::LessOrEqual => Values::truth(left.high > right.low, left.low <= right.high),
            Self::Equal => left.equals(right),
            Self::TextTest(test) => match (left.texts, right.texts) {
                (Texts::One(left), Texts::One(right)) => Values::number(test(left, right).into()),
                _ => Values::truth(true, true),
            },
        }
    }
}
