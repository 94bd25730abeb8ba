//! Limits on wrong passwords.
//!
//! A try draws on several budgets, and gets its share back if it was right. Each wide budget is
//! larger and refills faster than the narrow ones within it, so one address can use up neither a
//! name's nor the overall one. A browser in which the user has logged in before draws on none of
//! those, so not even many addresses together can keep it out.

use std::collections::HashMap;
use std::net::{IpAddr, Ipv6Addr};
use std::time::{Duration, Instant};

use tally_model::Digest;

use crate::Result;

/// Names are hashed, so that a key is small whatever was typed.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Budget {
    NameAtAddress(Digest, Option<IpAddr>),
    Name(Digest),
    Address(Option<IpAddr>),
    Overall,
    /// Tries from the browsers in which this user has logged in before.
    KnownBrowser(Digest),
    /// Limits the entries that failed logins leave in the audit log.
    AuditEntries,
}

impl Budget {
    /// The budgets of a try from a browser that is not known to be the user's.
    pub(super) fn of_unknown_browser(name: Digest, address: Option<IpAddr>) -> Vec<Self> {
        let address = address.map(|address| match address.to_canonical() {
            // Whoever has one address of an IPv6 network has them all.
            IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
            address => address,
        });
        vec![
            Self::NameAtAddress(name, address),
            Self::Name(name),
            Self::Address(address),
            Self::Overall,
        ]
    }

    /// How many it holds, and how long it takes to regain one.
    fn limit(self) -> (u32, Duration) {
        match self {
            Self::NameAtAddress(..) | Self::KnownBrowser(_) => (5, Duration::from_secs(120)),
            Self::Name(_) => (20, Duration::from_secs(60)),
            Self::Address(_) => (30, Duration::from_secs(10)),
            Self::Overall => (100, Duration::from_millis(250)),
            Self::AuditEntries => (60, Duration::from_secs(10)),
        }
    }
}

/// When each budget that has been drawn on is full again. Only a try that is let through adds to
/// it, so the overall budget bounds its size, to about a thousand besides one for each user.
#[derive(Default)]
pub(super) struct Throttle(HashMap<Budget, Instant>);

impl Throttle {
    /// Takes one from each budget, or none, and then says how long to wait.
    pub(super) fn draw(&mut self, budgets: &[Budget], now: Instant) -> Result<(), Duration> {
        let wait = |budget: &Budget| {
            let (size, refill) = budget.limit();
            self.0.get(budget)?.saturating_duration_since(now).checked_sub(refill * (size - 1))
        };
        if let Some(wait) = budgets.iter().filter_map(wait).max().filter(|wait| !wait.is_zero()) {
            return Err(wait);
        }
        self.0.retain(|_, full_at| *full_at > now);
        for budget in budgets {
            *self.0.entry(*budget).or_insert(now) += budget.limit().1;
        }
        Ok(())
    }

    pub(super) fn give_back(&mut self, budgets: &[Budget]) {
        for budget in budgets {
            if let Some(full_at) = self.0.get_mut(budget) {
                *full_at = full_at.checked_sub(budget.limit().1).unwrap_or(*full_at);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::access::secret::hash;

    fn stranger(name: u32, address: u32) -> Vec<Budget> {
        Budget::of_unknown_browser(hash(&name.to_string()), Some(address.to_be_bytes().into()))
    }

    fn admitted(tries: impl Iterator<Item = Vec<Budget>>) -> usize {
        let (mut throttle, now) = (Throttle::default(), Instant::now());
        tries.filter(|budgets| throttle.draw(budgets, now).is_ok()).count()
    }

    #[test]
    fn each_budget_has_its_size() {
        assert_eq!(admitted((0..500).map(|_| stranger(0, 0))), 5);
        assert_eq!(admitted((0..500).map(|address| stranger(0, address))), 20);
        assert_eq!(admitted((0..500).map(|name| stranger(name, 0))), 30);
        assert_eq!(admitted((0..500).map(|both| stranger(both, both))), 100);
        let in_one_network = |host| Some(Ipv6Addr::new(1, 2, 3, 4, 0, 0, 0, host).into());
        assert_eq!(
            admitted((0..500).map(|it| Budget::of_unknown_browser(hash(""), in_one_network(it)))),
            5
        );
    }

    #[test]
    fn the_wait_is_exact_and_a_right_password_costs_nothing() {
        let (mut throttle, now, budgets) = (Throttle::default(), Instant::now(), stranger(0, 0));
        for _ in 0..5 {
            throttle.draw(&budgets, now).unwrap();
            throttle.give_back(&budgets);
            throttle.draw(&budgets, now).unwrap();
        }
        let after = |secs| now + Duration::from_secs(secs);
        assert_eq!(throttle.draw(&budgets, after(20)), Err(Duration::from_secs(100)));
        assert_eq!(throttle.draw(&budgets, after(120)), Ok(()));
    }

    #[test]
    fn one_address_keeps_nobody_else_out() {
        for names in [1, 7, 1000] {
            let (mut throttle, start) = (Throttle::default(), Instant::now());
            for tick in 0..20_000 {
                let now = start + Duration::from_millis(100) * tick;
                throttle.draw(&stranger(tick % names, 0), now).ok();
                assert_eq!(throttle.draw(&stranger(0, 1), now), Ok(()));
                throttle.give_back(&stranger(0, 1));
            }
        }
    }

    #[test]
    fn many_addresses_fill_no_memory_and_keep_no_familiar_browser_out() {
        let (mut throttle, start) = (Throttle::default(), Instant::now());
        let known_browser = [Budget::KnownBrowser(hash("0"))];
        for tick in 0..6000 {
            let now = start + Duration::from_millis(50) * tick;
            throttle.draw(&stranger(tick, tick), now).ok();
            assert!(throttle.0.len() < 1200);
        }
        assert_eq!(throttle.draw(&known_browser, start + Duration::from_secs(300)), Ok(()));
    }
}
