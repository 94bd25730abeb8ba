//! Derivations that come without their `.drv` closure, as Nix sends them to a remote builder.
//!
//! Such a file only claims its name and its outputs. A trusted caller may claim what nobody has,
//! but gets what another project has only for the very same derivation.

use std::collections::HashMap;
use std::slice;
use std::sync::Arc;

use tally_model::nix::StorePath;
use tally_nix::bundle::Reader;
use tally_nix::ca::ContentAddress;
use tally_nix::derivation::{Derivation, Summary};
use tally_nix::plan::Catalog as _;
use tally_protocol::api::ErrorCode;
use tally_protocol::nix::TargetSpec;
use tokio_util::io::StreamReader;

use crate::artifacts::Visibility;
use crate::{Artifacts, Authorised, Capability, Error, Result};

/// Each may have 16 MiB, and Nix sends one at a time.
const MAX_RESOLVED: usize = 100;

/// Resolved derivations, by the `.drv` file that each stands in for.
type ResolvedDerivations = HashMap<StorePath, Arc<Summary>>;

impl Artifacts {
    /// The resolved derivations of those targets whose `.drv` files the caller lacks in the cache.
    pub(crate) async fn resolved_derivations(
        self: &Arc<Self>,
        caller: &Authorised<impl Capability>,
        targets: &[TargetSpec],
    ) -> Result<ResolvedDerivations> {
        let resolved =
            targets.iter().filter_map(|it| it.derivation.as_ref().zip(it.resolved.as_ref()));
        let resolved: Vec<_> = resolved.collect();
        if resolved.len() > MAX_RESOLVED {
            let message = format!("send at most {MAX_RESOLVED} resolved derivations at a time");
            return Err(Error::new(ErrorCode::TooLarge, message));
        }
        let (visibility, mut resolved_derivations) =
            (self.path_visibility(caller), ResolvedDerivations::new());
        for (path, file) in resolved {
            if !caller.is_trusted() {
                let message = format!(
                    "{path} comes without its .drv closure, so it could claim any output; upload \
                     that closure, or use a token from `tally token create --role member --trusted`"
                );
                return Err(Error::new(ErrorCode::Forbidden, message));
            }
            let derivation = Derivation::parse(path, &self.text(&visibility, file).await?)?;
            let summary = Summary::of_resolved(path, file, &derivation)?;
            if self.is_stored(path).await? && visibility.has(path.hash_part()).await? {
                continue;
            }
            if !self.may_claim(&visibility, &summary, &derivation).await? {
                let message = format!(
                    "{path} comes without its .drv closure, and its name, inputs or outputs cannot \
                     be shown to be this token's; first run `nix copy --derivation --to … {path}`"
                );
                return Err(Error::new(ErrorCode::Forbidden, message));
            }
            resolved_derivations.insert(path.clone(), summary.into());
        }
        Ok(resolved_derivations)
    }

    async fn may_claim(
        self: &Arc<Self>,
        visibility: &Visibility,
        claim: &Summary,
        text: &Derivation,
    ) -> Result<bool> {
        if matches!(visibility, Visibility::All) {
            return Ok(true);
        }
        let sources = Vec::from_iter(claim.sources.iter().cloned());
        if visibility.paths(&sources).await? != sources {
            return Ok(false);
        }
        // Its name leads to the real file, and to any job that is under way.
        let mut is_taken = self.is_stored(&claim.path).await?;
        for (file, state) in self.store.resolved_derivations(&claim.path).await? {
            is_taken |= !state.is_finished() && !visibility.has(file.hash_part()).await?;
        }
        if is_taken {
            return self.is_same(&claim.path, claim, text).await;
        }
        for path in claim.outputs.values().filter(|path| !is_fixed_at(text, path)) {
            let Some(info) = self.paths.catalog.info(path.hash_part()).await? else { continue };
            if !visibility.has(path.hash_part()).await? {
                let Some(deriver) = &info.deriver else { return Ok(false) };
                if !self.is_same(deriver, claim, text).await? {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    /// Whether a claim is what the farm knows under this name: the same file, or the same derivation
    /// with every input among its sources.
    async fn is_same(
        self: &Arc<Self>,
        name: &StorePath,
        claim: &Summary,
        text: &Derivation,
    ) -> Result<bool> {
        if !self.is_stored(name).await? {
            let known = self.store.resolved_derivations(name).await?;
            return Ok(known.iter().any(|(file, _)| Some(file) == claim.resolved.as_ref()));
        }
        let real = Derivation::parse(name, &self.text(&Visibility::All, name).await?)?;
        let inputs = Vec::from_iter(real.inputs.keys().cloned());
        let inputs = self.paths.catalog.summaries(&inputs).await?;
        let has_outputs_of = |input: &Arc<Summary>| {
            let mut used = real.inputs.get(&input.path).into_iter().flatten();
            used.all(|name| input.outputs.get(name).is_some_and(|it| text.sources.contains(it)))
        };
        let has_inputs = inputs.len() == real.inputs.len()
            && inputs.iter().all(has_outputs_of)
            && real.sources.is_subset(&text.sources);
        let (inputs, sources) = (text.inputs.clone(), text.sources.clone());
        Ok(has_inputs && Derivation { inputs, sources, ..real } == *text)
    }

    /// Whether a derivation in the cache gives the hash of its output.
    pub(crate) async fn is_fixed(self: &Arc<Self>, derivation: &StorePath) -> Result<bool> {
        Ok(Derivation::parse(derivation, &self.text(&Visibility::All, derivation).await?)?
            .is_fixed())
    }

    async fn is_stored(&self, derivation: &StorePath) -> Result<bool> {
        Ok(self.paths.catalog.missing(slice::from_ref(derivation)).await?.is_empty())
    }

    async fn text(self: &Arc<Self>, visibility: &Visibility, file: &StorePath) -> Result<Vec<u8>> {
        let bundle = self.export(visibility, slice::from_ref(file)).await?;
        let mut reader = Reader::new(StreamReader::new(bundle));
        let record = reader.next().await?.ok_or_else(|| Error::not_found("path", file))?;
        Ok(record.into_text().await?)
    }
}

/// Whether a derivation gives the hash of this path's content.
fn is_fixed_at(derivation: &Derivation, path: &StorePath) -> bool {
    derivation.outputs.values().any(|output| {
        let address = format!("fixed:{}:{}", output.hash_algorithm, output.hash).parse();
        address.and_then(|it: ContentAddress| it.path(path.name(), [])).as_ref() == Ok(path)
    })
}
