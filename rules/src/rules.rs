//! The built-in rules, one to a file.

mod borrowed_worker;
mod critical_path;
mod estimated_time;
mod fair_share;
mod finish_run;
mod headroom;
mod least_served;
mod overdue;
mod preferred_worker;
mod priority_first;
mod provider;
mod qos;
mod rescore_wait;
mod reserve_fetch_workers;
mod resource_saturation;
mod run_priority;
mod sooner_elsewhere;
mod submission_order;
mod transfer_limit;
mod wait_time;

pub use borrowed_worker::BORROWED_WORKER;
pub use critical_path::CRITICAL_PATH;
pub use estimated_time::ESTIMATED_TIME;
pub use fair_share::FAIR_SHARE;
pub use finish_run::FINISH_RUN;
pub use headroom::HEADROOM;
pub use least_served::LEAST_SERVED;
pub use overdue::OVERDUE;
pub use preferred_worker::PREFERRED_WORKER;
pub use priority_first::PRIORITY_FIRST;
pub use provider::PROVIDER;
pub use qos::QOS;
pub use rescore_wait::RESCORE_WAIT;
pub use reserve_fetch_workers::RESERVE_FETCH_WORKERS;
pub use resource_saturation::RESOURCE_SATURATION;
pub use run_priority::RUN_PRIORITY;
pub use sooner_elsewhere::SOONER_ELSEWHERE;
pub use submission_order::SUBMISSION_ORDER;
pub use transfer_limit::TRANSFER_LIMIT;
pub use wait_time::WAIT_TIME;

/// Every rule, and so all that a configured policy may list. Add a new one at the end: a rule's
/// place here is its place in such a policy, and gives it its colour on the board.
pub static ALL: &[&crate::Rule] = &[
    &ESTIMATED_TIME,
    &WAIT_TIME,
    &QOS,
    &RESCORE_WAIT,
    &RESERVE_FETCH_WORKERS,
    &TRANSFER_LIMIT,
    &PREFERRED_WORKER,
    &BORROWED_WORKER,
    &PROVIDER,
    &RESOURCE_SATURATION,
    &FAIR_SHARE,
    &CRITICAL_PATH,
    &FINISH_RUN,
    &OVERDUE,
    &SOONER_ELSEWHERE,
    &PRIORITY_FIRST,
    &LEAST_SERVED,
    &HEADROOM,
    &RUN_PRIORITY,
    &SUBMISSION_ORDER,
];

#[test]
fn every_rule_is_listed() {
    assert_eq!(ALL.len(), include_str!("rules.rs").matches("\nmod ").count());
}

/// Checks a rule against a table. Each row sets fields of the default views, and gives the score.
#[cfg(test)]
macro_rules! cases {
    ($($case:ident: $({ $($view:ident.$field:ident = $value:expr),* $(,)? })+ => $expected:expr,)*) => {$(
        #[test]
        fn $case() {
            #[derive(Default)]
            struct Views {
                job: crate::Job<'static>,
                worker: crate::Worker<'static>,
                instance: crate::Instance,
            }
            #[allow(unused_mut, reason = "a row may set nothing")]
            let mut views = Views::default();
            $($(views.$view.$field = $value.into();)*)+
            assert_eq!(super::score(&views.job, &views.worker, &views.instance), $expected);
        }
    )*};
}
#[cfg(test)]
use cases;
