//! Finding the derivations that an evaluation could not go on without.
//!
//! Nix's error does not name them, and with imports switched off it would refuse those that are
//! built too. But every version logs a goal for each before it starts to work on them.

use std::collections::BTreeSet;

use tally_protocol::nix::StorePath;

use super::messages::Remark;
use super::session::{Error, Runner, Session};

/// Follows the log for the derivations that Nix last set out to realise.
#[derive(Default)]
pub(super) struct Goals {
    latest: BTreeSet<StorePath>,
    /// Later goals are for dependencies, which the farm works out for itself.
    gathering: bool,
}

impl Goals {
    pub(super) fn hear(&mut self, remark: &Remark<'_>) {
        match remark {
            Remark::Realising => *self = Self { latest: BTreeSet::new(), gathering: true },
            Remark::Text(text) if text.contains("entered goal loop") => self.gathering = false,
            Remark::Text(text) if self.gathering => {
                let paths = text.split(['\'', '!', '^']).filter_map(|piece| piece.parse().ok());
                self.latest.extend(paths.filter(StorePath::is_derivation));
            }
            Remark::Text(_) | Remark::Stray(_) => {}
        }
    }

    pub(super) fn into_latest(self) -> BTreeSet<StorePath> {
        self.latest
    }
}

impl<R: Runner> Session<'_, R> {
    /// Whether the store lacks an output of this derivation.
    pub(super) async fn is_unbuilt(&self, derivation: &StorePath) -> Result<bool, Error<R::Stop>> {
        let outputs =
            self.query(["--query", "--outputs"], std::slice::from_ref(derivation)).await?;
        Ok(!self.query(["--check-validity", "--print-invalid"], &outputs).await?.is_empty())
    }

    async fn query(
        &self,
        flags: [&str; 2],
        paths: &[StorePath],
    ) -> Result<Vec<StorePath>, Error<R::Stop>> {
        let mut argv = self.tools.argv("nix-store");
        argv.extend(flags.into_iter().chain(paths.iter().map(StorePath::as_str)).map(Into::into));
        let output = self.run(argv, &[], |_| {}).await??;
        Ok(String::from_utf8_lossy(&output).lines().filter_map(|line| line.parse().ok()).collect())
    }
}
