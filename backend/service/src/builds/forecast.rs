//! What a run of derivations would do, without starting it.

use tally_nix::plan::{Plan, Root};
use tally_protocol::nix::{Forecast, Paths};
use tally_protocol::record::{RunOptions, Work};

use crate::binary_cache::bounded;
use crate::{Action, Caller, Result, Service};

impl Service {
    /// `POST /nix/forecast`: what it would take to realise these derivations.
    pub async fn forecast(&self, caller: &Caller, asked: Paths) -> Result<Forecast> {
        self.authorise(caller, Action::Read)?;
        let roots: Vec<_> = bounded(asked)?.into_iter().map(Root::from).collect();
        let Plan { jobs, roots: planned } =
            self.planner(RunOptions::default()).plan(&roots).await?;
        let refused = roots.into_iter().zip(planned).filter(|(_, planned)| planned.is_err());
        let refused = refused.map(|(root, _)| root.derivation).collect();
        let mut forecast = Forecast { refused, ..Forecast::default() };
        for (definition, _) in jobs {
            match definition.work {
                Work::Derivation(build) => forecast.builds.push(build.derivation),
                Work::Substitution(substitution) => {
                    let bytes = &mut forecast.substitute_bytes;
                    *bytes = bytes.saturating_add(substitution.output_bytes);
                    forecast.substitutes.extend(substitution.outputs.into_values());
                }
                _ => {}
            }
        }
        Ok(forecast)
    }
}
