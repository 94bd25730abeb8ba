//! What a run of derivations would do, without starting it.

use std::collections::BTreeSet;
use std::sync::Arc;

use tally_model::nix::StorePath;
use tally_model::record::Work;
use tally_nix::derivation::Summary;
use tally_nix::plan::{self, Known, Plan, Planner, Root};
use tally_nix::upstream::Offer;
use tally_protocol::nix::{Forecast, ForecastQuery, Paths};
use tally_store::StoreError;

use super::{Catalog, bounded};
use crate::artifacts::Visibility;
use crate::{Artifacts, Authorised, Result, can};

/// What one caller may know of the cache. A run may turn out to need less than this foretells.
struct Seen<'a>(&'a Catalog, Visibility);

impl plan::Catalog for Seen<'_> {
    type Error = StoreError;

    async fn summaries(&self, derivations: &[StorePath]) -> Result<Vec<Arc<Summary>>, StoreError> {
        self.0.summaries(&self.1.paths(derivations).await?).await
    }

    async fn known(&self, paths: &[StorePath]) -> Result<Vec<Known>, StoreError> {
        self.0.known(&self.1.paths(paths).await?).await
    }
}

impl Artifacts {
    /// `POST /nix/forecast`: what it would take to realise these derivations.
    pub async fn forecast(
        &self,
        caller: &Authorised<can::Read>,
        asked: ForecastQuery,
    ) -> Result<Forecast> {
        let ForecastQuery { paths, mut outputs } = asked;
        let root =
            |path| Root { outputs: outputs.remove(&path).unwrap_or_default(), ..path.into() };
        let roots: Vec<_> = bounded(Paths { paths })?.into_iter().map(root).collect();
        let (catalog, upstreams) = (&self.paths.catalog, &self.upstreams);
        let planner = Planner { catalog: &Seen(catalog, self.path_visibility(caller)), upstreams };
        let Plan { jobs, roots: planned, offers } = planner.plan(&roots).await?;
        let refused = roots.into_iter().zip(planned).filter(|(_, planned)| planned.is_err());
        let refused = refused.map(|(root, _)| root.derivation).collect();
        let mut forecast = Forecast { refused, ..Forecast::default() };
        let mut substitutes = BTreeSet::new();
        for Offer { info, .. } in offers.iter().map(Arc::as_ref) {
            substitutes.insert(info.path.clone());
            forecast.substitute_bytes = forecast.substitute_bytes.saturating_add(info.nar_bytes);
        }
        for (definition, _) in jobs {
            match definition.work {
                Work::Derivation(build) => forecast.builds.push(build.derivation),
                // An earlier run has found them, or an upstream has yet to answer.
                Work::Substitution(it)
                    if !it.outputs.values().any(|it| substitutes.contains(it)) =>
                {
                    let bytes = &mut forecast.substitute_bytes;
                    *bytes = bytes.saturating_add(it.output_bytes);
                    substitutes.extend(it.outputs.into_values());
                }
                _ => {}
            }
        }
        Ok(Forecast { substitutes: substitutes.into_iter().collect(), ..forecast })
    }
}
