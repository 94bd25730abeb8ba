//! Deciding whether another evaluator would save time, given that it must evaluate anew all that
//! the attributes have in common.

use std::collections::VecDeque;
use std::time::Duration;

const SAMPLES: usize = 15;
/// An attribute is slow if it takes this part of what is worth sharing.
const SLOW_PART: u32 = 50;
/// Quick attributes are quick because they have so much in common, as in a package set. So there
/// must be this many times more of their work.
const QUICK_FACTOR: u32 = 12;

/// How long the latest attributes took.
#[derive(Default)]
pub(super) struct Pace(VecDeque<Duration>);

impl Pace {
    pub(super) fn note(&mut self, time: Duration) {
        self.0.truncate(SAMPLES - 1);
        self.0.push_front(time);
    }

    pub(super) fn is_worth_sharing(
        &self,
        attributes_ahead: usize,
        worth_sharing: Duration,
    ) -> bool {
        // The first attribute pays for all, so it takes two to tell.
        let mut times = Vec::from_iter(self.0.iter().copied());
        times.sort_unstable();
        let [_, _, ..] = times[..] else { return false };
        let usual = times[(times.len() - 1) / 2];
        let factor = if usual >= worth_sharing / SLOW_PART { 1 } else { QUICK_FACTOR };
        usual.mul_f64(attributes_ahead as f64) > worth_sharing * factor
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slow_attributes_are_shared_sooner_than_quick_ones() {
        for (millis, ahead, expected) in [
            (&[9000][..], 1000, false),
            (&[9000, 1], 1000, false),
            (&[9000, 4000], 1, false),
            (&[9000, 4000], 2, true),
            (&[9000, 3, 3], 10_000, false),
            (&[9000, 3, 3], 30_000, true),
        ] {
            let mut pace = Pace::default();
            millis.iter().for_each(|millis| pace.note(Duration::from_millis(*millis)));
            assert_eq!(
                pace.is_worth_sharing(ahead, Duration::from_secs(5)),
                expected,
                "{millis:?}"
            );
        }
    }
}
