//! The metrics of the farm's cache, and of its upstreams.

use std::sync::atomic::{AtomicU64, Ordering};

use tally_nix::upstream::Upstreams;

use super::Page;
use crate::Artifacts;

impl Page {
    pub(super) fn cache(&mut self, artifacts: &Artifacts) {
        let sizes = artifacts.swept_bytes.borrow().into_iter().flatten().map(|bytes| bytes as f64);
        let sizes = [["artifacts"], ["logs"]].into_iter().zip(sizes);
        self.gauges(
            "tally_cache_bytes",
            "What the cache held after the last sweep.",
            ["kind"],
            sizes,
        );
        let disk = artifacts.cache.free_and_reserved_bytes();
        let help = "The free space on the service's disk.";
        self.gauge("tally_cache_disk_free_bytes", help, disk.map(|(free, _)| free as f64));
        let help = "The free space below which uploads are refused.";
        self.gauge("tally_cache_disk_floor_bytes", help, disk.map(|(_, floor)| floor as f64));

        let read = |counter: &AtomicU64| counter.load(Ordering::Relaxed) as f64;
        let narinfos = [["absent"], ["found"]].into_iter().zip(artifacts.narinfos.iter().map(read));
        let help = "Paths that Nix has asked the cache for.";
        self.counters("tally_cache_lookups_total", help, ["outcome"], narinfos);
        let transfers = &artifacts.transfers;
        let moved =
            [(["out"], read(&transfers.sent_bytes)), (["in"], read(&transfers.received_bytes))];
        let help = "Bytes of files and NARs that have passed through the service.";
        self.counters("tally_cache_transferred_bytes_total", help, ["direction"], moved);
    }

    pub(super) fn upstreams(&mut self, upstreams: &Upstreams) {
        let up = upstreams.health().map(|(name, is_well, _)| ([name], is_well.into()));
        let help = "Whether an upstream answered its latest requests.";
        self.gauges("tally_upstream_up", help, ["upstream"], up);
        let requests = upstreams.health().flat_map(|(name, _, it)| {
            let counts = [("found", it.found), ("absent", it.absent), ("failed", it.failed)];
            counts.map(|(outcome, count)| ([name, outcome], count as f64))
        });
        let help = "Paths that it was asked for, and requests that failed.";
        self.counters("tally_upstream_requests_total", help, ["upstream", "outcome"], requests);
        let bytes = upstreams.health().map(|(name, _, it)| ([name], it.nar_bytes as f64));
        let help = "The size of the NARs that the service has downloaded from it.";
        self.counters("tally_upstream_nar_bytes_total", help, ["upstream"], bytes);
    }
}
