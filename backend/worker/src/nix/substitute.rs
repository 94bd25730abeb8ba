//! The executor of substitutions: pull the outputs from their upstreams, and push them to the farm.

use tally_model::nix::SubstitutionWork;
use tally_protocol::poll::AttemptResult;

use super::Nix;
use super::transfer::Upload;
use crate::attempt::Attempt;
use crate::error::Failure;

impl Nix {
    pub(crate) async fn substitute(
        &self,
        work: &SubstitutionWork,
        attempt: &Attempt,
        result: &mut AttemptResult,
    ) -> Result<(), Failure> {
        let outputs: Vec<_> = work.outputs.values().cloned().collect();
        let mut session = attempt.unless_halted(self.session()).await?;
        outputs.iter().for_each(|path| attempt.log.write(format!("copying {path}\n").as_bytes()));
        result.measured.prefetch = Some(self.pull(&mut session, &outputs, attempt).await?.0);
        self.upload(&mut session, &outputs, Upload::Substituted, attempt, result).await
    }
}
