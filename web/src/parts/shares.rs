//! What each rule gave. Names, descriptions and colours all come from the policy.

use askama::Template;
use tally_model::explain::{Gaps, Shares};
use tally_protocol::api::{Policy, Rule};

use crate::show;

/// The stylesheet has the classes `rule-0` to `rule-23`.
const COLOURS: usize = 24;
/// A share that is not zero stays visible, however large the others are.
const LEAST_WIDTH_PERCENT: f64 = 0.5;

pub(super) fn known<'a>(policy: &'a Policy, rule: &str) -> Option<&'a Rule> {
    policy.rules.iter().chain(&policy.other_rules).find(|known| known.name == rule)
}

/// The class that colours a rule. One that no longer exists has none, and is grey.
pub(crate) fn rule_tone(policy: &Policy, rule: &str) -> String {
    known(policy, rule).map(|rule| format!("rule-{}", rule.colour % COLOURS)).unwrap_or_default()
}

/// Each rule's share as a bar on one signed axis, beside its description.
#[derive(Template)]
#[template(path = "parts/share_chart.html")]
pub(crate) struct ShareChart {
    rows: Vec<Row>,
    /// The rules that gave nothing or are switched off, which are folded away.
    idle: Vec<Row>,
    /// Where 0 lies on the axis, in percent.
    zero: f64,
    total: String,
    gaps: Gaps,
}

struct Row {
    rule: String,
    description: String,
    tone: String,
    points: String,
    start: f64,
    width: f64,
}

impl ShareChart {
    pub(crate) fn new(policy: &Policy, shares: &Shares, gaps: &Gaps, total: Option<f64>) -> Self {
        let lowest = shares.values().copied().fold(0.0, f64::min);
        let span = shares.values().copied().fold(0.0, f64::max) - lowest;
        let zero = show::percent(-lowest, span);
        let row = |rule: &String, share: Option<f64>| {
            let listed = known(policy, rule);
            let description = listed.map_or("This rule no longer exists.", |it| &it.description);
            let points = share.unwrap_or(0.0);
            let least = if points == 0.0 { 0.0 } else { LEAST_WIDTH_PERCENT };
            let width = show::percent(points.abs(), span).max(least);
            Row {
                rule: rule.clone(),
                description: match listed.map(|it| it.weight).filter(|weight| *weight != 1.0) {
                    Some(weight) => format!("{description} Weighted by {weight}."),
                    None => description.into(),
                },
                tone: rule_tone(policy, rule),
                points: share.map_or_else(|| "off".into(), show::points),
                start: if points < 0.0 { zero - width } else { zero },
                width,
            }
        };
        let given = shares.iter().map(|(rule, points)| row(rule, Some(*points)));
        let off = policy.rules.iter().filter(|it| !it.enabled && !shares.contains_key(&it.name));
        let all = given.chain(off.map(|rule| row(&rule.name, None)));
        let (rows, idle) = all.partition(|row| row.width > 0.0);
        Self { rows, idle, zero, total: show::points(total), gaps: gaps.clone() }
    }
}

/// The shares that are not zero, in a line.
#[derive(Template)]
#[template(path = "parts/share_chips.html")]
pub(crate) struct ShareChips {
    chips: Vec<Chip>,
}

struct Chip {
    rule: String,
    tone: String,
    points: String,
}

impl ShareChips {
    pub(crate) fn new(policy: &Policy, shares: &Shares) -> Self {
        let chips =
            shares.iter().filter(|(_, points)| **points != 0.0).map(|(rule, points)| Chip {
                rule: rule.clone(),
                tone: rule_tone(policy, rule),
                points: show::points(*points),
            });
        Self { chips: chips.collect() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chart(shares: &[(&str, f64)]) -> ShareChart {
        let rule = |name: &str, enabled| Rule {
            weight: 1.0,
            colour: 0,
            points: None,
            veto: None,
            name: name.into(),
            description: format!("What {name} does."),
            enabled,
        };
        let rules = vec![rule("Novel", true), rule("Penalty", true), rule("Dormant", false)];
        let policy = Policy {
            name: "custom".into(),
            fallback_for: None,
            reload_error: None,
            awaiting_restart: Vec::new(),
            rules,
            other_rules: Vec::new(),
            choices: Vec::new(),
        };
        let shares = shares.iter().map(|(rule, points)| (rule.to_string(), *points)).collect();
        ShareChart::new(&policy, &shares, &Gaps::new(), None)
    }

    #[test]
    fn gains_and_losses_lie_on_either_side_of_one_zero() {
        let chart = chart(&[("Novel", 300.0), ("Penalty", -100.0)]);
        let bars: Vec<_> = chart.rows.iter().map(|row| (row.start, row.width)).collect();
        assert_eq!((chart.zero, bars), (25.0, vec![(25.0, 75.0), (0.0, 25.0)]));
    }

    #[test]
    fn any_rule_is_described_as_its_policy_says() {
        let html = chart(&[("Novel", 0.0), ("Retired", 0.0)]).render().unwrap();
        for text in ["What Novel does.", "no longer exists", "What Dormant does.", ">off<"] {
            assert!(html.contains(text), "{text} is not in {html}");
        }
        assert!(!html.contains("NaN"));
    }

    #[test]
    fn the_stylesheet_has_every_colour() {
        let stylesheet = include_str!("../../assets/theme.css");
        assert!((0..COLOURS).all(|index| stylesheet.contains(&format!(".rule-{index} {{"))));
    }
}
