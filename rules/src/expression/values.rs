//! Interval arithmetic: all the values that part of an expression could have for a group of jobs.
//!
//! Each operation is exact on single values, and otherwise leaves out no value that could result.
//! Rounding never breaks that, since it keeps the order of results. Numbers saturate, so none is
//! ever infinite or not a number.

use std::sync::Arc;

use tally_model::Label;

/// Why there is no value, such as "worker.labels.price is absent".
pub(super) type Fault = Arc<str>;

#[derive(Clone, Copy, Debug)]
pub(super) struct Values<'a> {
    /// The numbers from `low` to `high`, or none if `low` is greater. False is 0, and true is 1.
    pub(super) low: f64,
    pub(super) high: f64,
    pub(super) texts: Texts<'a>,
    /// Why some of the jobs, or all, may have no value.
    pub(super) fault: Option<&'a Fault>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Texts<'a> {
    None,
    One(&'a str),
    Any,
}

impl<'a> Values<'a> {
    pub(super) const NONE: Self = Self::between(f64::INFINITY, f64::NEG_INFINITY);
    const ANY_NUMBER: Self = Self::between(f64::MIN, f64::MAX);

    pub(super) const fn between(low: f64, high: f64) -> Self {
        Self { low, high, texts: Texts::None, fault: None }
    }

    pub(super) const fn number(number: f64) -> Self {
        Self::between(number, number)
    }

    pub(super) fn text(text: &'a str) -> Self {
        Self { texts: Texts::One(text), ..Self::NONE }
    }

    pub(super) fn label(label: &'a Label) -> Self {
        match label {
            Label::Number(number) => Self::number(*number),
            Label::Text(text) => Self::text(text),
        }
    }

    pub(super) fn failed(why: &'a Fault) -> Self {
        Self { fault: Some(why), ..Self::NONE }
    }

    #[inline]
    pub(super) fn truth(may_be_false: bool, may_be_true: bool) -> Self {
        match may_be_false || may_be_true {
            true => Self::between(f64::from(!may_be_false), f64::from(may_be_true)),
            false => Self::NONE,
        }
    }

    #[inline]
    pub(super) fn has_number(self) -> bool {
        self.low <= self.high
    }

    pub(super) fn has_value(self) -> bool {
        self.has_number() || self.texts != Texts::None
    }

    #[inline]
    pub(super) fn may_be(self, truth: bool) -> bool {
        self.low <= f64::from(truth) && f64::from(truth) <= self.high
    }

    /// These values and those.
    #[inline]
    pub(super) fn union(self, other: Self) -> Self {
        let texts = match (self.texts, other.texts) {
            (Texts::None, texts) | (texts, Texts::None) => texts,
            (left, right) if left == right => left,
            _ => Texts::Any,
        };
        let (low, high) = (least(self.low, other.low), most(self.high, other.high));
        Self { low, high, texts, fault: self.fault.or(other.fault) }
    }

    /// These values, where a job may also have none for this reason.
    #[inline]
    pub(super) fn or_failed(self, fault: Option<&'a Fault>) -> Self {
        Self { fault: fault.or(self.fault), ..self }
    }

    /// The results of an operation that only grows or only falls with each operand.
    #[inline]
    pub(super) fn corners(self, other: Self, operation: impl Fn(f64, f64) -> f64) -> Self {
        let (a, b) = (operation(self.low, other.low), operation(self.low, other.high));
        let (c, d) = (operation(self.high, other.low), operation(self.high, other.high));
        let (low, high) = (least(least(a, b), least(c, d)), most(most(a, b), most(c, d)));
        Self::between(low.clamp(f64::MIN, f64::MAX), high.clamp(f64::MIN, f64::MAX))
    }

    /// The quotients, or the remainders. Dividing by zero is a fault.
    #[inline]
    pub(super) fn divided(self, by: Self, is_remainder: bool, zero: &'a Fault) -> Self {
        let is_single = self.low == self.high && by.low == by.high;
        let may_be_zero = by.low <= 0.0 && 0.0 <= by.high;
        let results = match is_remainder {
            _ if by.low == 0.0 && by.high == 0.0 => Self::NONE,
            true if is_single => Self::number(self.low % by.low),
            true => {
                let limit = most(by.low.abs(), by.high.abs());
                Self::between(self.low.clamp(-limit, 0.0), self.high.clamp(0.0, limit))
            }
            false if may_be_zero => Self::ANY_NUMBER,
            false => self.corners(by, |left, right| left / right),
        };
        results.or_failed(may_be_zero.then_some(zero))
    }

    pub(super) fn absolute(self) -> Self {
        Self::between(most(most(self.low, -self.high), 0.0), most(-self.low, self.high))
    }

    /// A number never equals a text.
    pub(super) fn equals(self, other: Self) -> Self {
        let share_a_number = most(self.low, other.low) <= least(self.high, other.high);
        let (share_a_text, are_one_text) = match (self.texts, other.texts) {
            (Texts::None, _) | (_, Texts::None) => (false, false),
            (Texts::One(left), Texts::One(right)) => (left == right, left == right),
            _ => (true, false),
        };
        let are_one_number = [self.high, other.low, other.high] == [self.low; 3]
            && [self.texts, other.texts] == [Texts::None; 2];
        let are_one = are_one_number || are_one_text && !self.has_number() && !other.has_number();
        Self::truth(!are_one, share_a_number || share_a_text)
    }
}

/// Unlike `f64::min` this is one instruction, as it need not care for what is not a number.
#[inline]
pub(super) fn least(left: f64, right: f64) -> f64 {
    if left < right { left } else { right }
}

#[inline]
pub(super) fn most(left: f64, right: f64) -> f64 {
    if left > right { left } else { right }
}
