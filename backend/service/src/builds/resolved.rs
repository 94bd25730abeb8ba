//! Derivations that come without their `.drv` closure, as Nix sends them to a remote builder.

use std::collections::HashMap;
use std::sync::Arc;

use tally_nix::bundle::Reader;
use tally_nix::derivation::{Derivation, Summary};
use tally_protocol::api::ErrorCode;
use tally_protocol::nix::{Paths, StorePath, TargetSpec};
use tokio_util::io::StreamReader;

use crate::{Caller, Error, Result, Service};

/// Each may have 16 MiB, and Nix sends one at a time.
const MAX_RESOLVED: usize = 100;

/// By the `.drv` file that each stands in for.
pub(super) type StandIns = HashMap<StorePath, Arc<Summary>>;

impl Service {
    pub(super) async fn stand_ins(
        &self,
        caller: &Caller,
        targets: &[TargetSpec],
    ) -> Result<StandIns> {
        let resolved =
            targets.iter().filter_map(|it| it.derivation.as_ref().zip(it.resolved.as_ref()));
        let resolved: Vec<_> = resolved.collect();
        if resolved.len() > MAX_RESOLVED {
            let message = format!("send at most {MAX_RESOLVED} resolved derivations at a time");
            return Err(Error::new(ErrorCode::TooLarge, message));
        }
        let mut stand_ins = StandIns::new();
        for (path, file) in resolved {
            if !caller.is_trusted() {
                let message = format!(
                    "{path} comes without its .drv closure, so it could claim any output; upload \
                     that closure, or use a token from `tally token create --role member --trusted`"
                );
                return Err(Error::new(ErrorCode::Forbidden, message));
            }
            let derivation = Derivation::parse(path, &self.text(caller, file).await?)?;
            stand_ins.insert(path.clone(), Summary::of_resolved(path, file, &derivation)?.into());
        }
        Ok(stand_ins)
    }

    async fn text(&self, caller: &Caller, file: &StorePath) -> Result<Vec<u8>> {
        let bundle = self.export_paths(caller, Paths { paths: vec![file.clone()] }).await?;
        let mut reader = Reader::new(StreamReader::new(bundle));
        let record = reader.next().await?.ok_or_else(|| Error::not_found("path", file))?;
        Ok(record.into_text().await?)
    }
}
