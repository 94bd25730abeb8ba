//! Jobs whose outputs an upstream cache may have, while that cache does not answer.

use tally_model::explain::Hold;

use super::control::{Case, Control};

#[derive(Default)]
pub(crate) struct Upstreams;

impl Control for Upstreams {
    fn hold(&self, &Case { class, job, graph, now, .. }: &Case) -> Option<Hold> {
        class.awaits_upstream.then(|| {
            let outage = job.and_then(|id| graph.outage(id));
            Hold::AwaitingUpstream {
                outage: outage.map_or("an upstream is failing".into(), ToString::to_string),
                remaining_secs: outage.and_then(|it| it.remaining(now)).map(|it| it.as_secs_f64()),
            }
        })
    }
}
