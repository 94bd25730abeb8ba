//! The metrics of one scrape.

use prometheus::core::Collector;
use prometheus::proto::MetricFamily;
use prometheus::{CounterVec, GaugeVec, Opts, TextEncoder};

use crate::scheduler::WELL_FORMED;

pub(super) struct Page(pub(super) Vec<MetricFamily>);

impl Page {
    pub(super) fn into_text(mut self) -> prometheus::Result<String> {
        self.0.retain(|family| !family.get_metric().is_empty());
        TextEncoder::new().encode_to_string(&self.0)
    }

    /// What is unknown is left out, and not shown as 0.
    pub(super) fn gauge(&mut self, name: &str, help: &str, value: Option<f64>) {
        self.gauges(name, help, [], value.map(|value| ([""; 0], value)));
    }

    pub(super) fn gauges<const N: usize>(
        &mut self,
        name: &str,
        help: &str,
        labels: [&str; N],
        samples: impl IntoIterator<Item = ([impl AsRef<str> + std::fmt::Debug; N], f64)>,
    ) {
        let family = GaugeVec::new(Opts::new(name, help), &labels).expect(WELL_FORMED);
        samples
            .into_iter()
            .for_each(|(labels, value)| family.with_label_values(&labels).set(value));
        self.0.extend(family.collect());
    }

    pub(super) fn counters<const N: usize>(
        &mut self,
        name: &str,
        help: &str,
        labels: [&str; N],
        samples: impl IntoIterator<Item = ([impl AsRef<str> + std::fmt::Debug; N], f64)>,
    ) {
        let family = CounterVec::new(Opts::new(name, help), &labels).expect(WELL_FORMED);
        samples.into_iter().for_each(|(labels, n)| family.with_label_values(&labels).inc_by(n));
        self.0.extend(family.collect());
    }
}
