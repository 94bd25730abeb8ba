//! Taking paths from the client to the farm's cache.

use tally_model::nix::{PathInfo, StorePath};
use tally_model::units::Size;
use tally_nix::ca::{self, Method};
use tally_nix::copy::{self, Spool};
use tally_nix::daemon::server::{Incoming, answer, note};
use tally_nix::daemon::wire::Message;
use tally_nix::signing::{PublicKey, is_signed};
use tally_nix::untrusted::UntrustedPaths;
use tokio::io::AsyncRead;

use crate::{Farm, Served, refused};

impl Farm {
    pub(crate) async fn add_one(
        &self,
        info: PathInfo,
        frames: impl AsyncRead + Unpin,
    ) -> Served<Message> {
        self.add_incoming(Incoming::one(frames, info), None).await
    }

    /// With `withheld`, what the service would refuse for want of a signature is kept there instead.
    /// Nix's build hook uploads a build's inputs before its derivations, and stops at a refusal.
    pub(crate) async fn add_several(
        &self,
        frames: impl AsyncRead + Unpin,
        withheld: Option<&mut UntrustedPaths>,
    ) -> Served<Message> {
        self.add_incoming(Incoming::several(frames).await.map_err(refused)?, withheld).await
    }

    pub(crate) async fn add_content(
        &self,
        name: &str,
        method: Method,
        references: Vec<StorePath>,
        frames: impl AsyncRead + Unpin,
    ) -> Served<Message> {
        let addressing =
            copy::addressed(name, method, references, frames, self.cache.max_nar_bytes);
        let (info, nar) = addressing.await.map_err(refused)?;
        if !self.has(&info.path).await? {
            self.add(&info, nar).await?;
        }
        Ok(answer().path(&info.path).path_info(&info))
    }

    pub(crate) async fn add(&self, info: &PathInfo, nar: impl AsyncRead + Unpin) -> Served<()> {
        let mut spool = Spool::new().map_err(refused)?;
        spool.add(info, nar).await.map_err(refused)?;
        self.upload(spool).await
    }

    /// A spool goes out only once the stream has gone on after it, or has ended as it should.
    async fn add_incoming(
        &self,
        mut incoming: Incoming<impl AsyncRead + Unpin>,
        mut withheld: Option<&mut UntrustedPaths>,
    ) -> Served<Message> {
        let keys = match withheld {
            Some(_) => self.client.list_trusted_keys().retrying().await?,
            None => Vec::new(),
        };
        let keys: Result<Vec<PublicKey>, _> = keys.iter().map(|key| key.parse()).collect();
        let keys = keys.map_err(refused)?;
        let mut left_out = Vec::new();
        let mut next = incoming.next().await.map_err(refused)?;
        while next.is_some() {
            let mut spool = Spool::new().map_err(refused)?;
            while let Some(info) = next.take_if(|_| !spool.is_full()) {
                if let Some(withheld) =
                    withheld.as_mut().filter(|withheld| is_withheld(&info, withheld, &keys))
                {
                    left_out.push(info.path.clone());
                    withheld.add(info, &mut incoming).await.map_err(refused)?;
                } else {
                    self.check_size(&info)?;
                    spool.add(&info, &mut incoming).await.map_err(refused)?;
                }
                next = incoming.next().await.map_err(refused)?;
            }
            self.upload(spool).await?;
        }
        Ok(warning(&left_out).and(&answer()))
    }

    /// The service would refuse it too, but only after it had filled this machine's disk.
    fn check_size(&self, PathInfo { path, nar_bytes, .. }: &PathInfo) -> Served<()> {
        let (size, most) = (Size(*nar_bytes), Size(self.cache.max_nar_bytes));
        if size.0 <= most.0 {
            return Ok(());
        }
        Err(refused(format!(
            "{path} is refused: it has {size}; raise the service's cache.max_file_size of {most}"
        )))
    }

    pub(crate) async fn upload(&self, spool: Spool) -> Served<()> {
        let sealed = spool.seal().await.map_err(refused)?;
        Ok(self.client.retrying(async || sealed.upload(&self.client).await).await?)
    }
}

fn is_withheld(info: &PathInfo, withheld: &UntrustedPaths, trusted_keys: &[PublicKey]) -> bool {
    // A path that comes again is in a `.drv` closure, as a source: nothing there can build it.
    if info.path.is_derivation() || withheld.contains(&info.path) {
        return false;
    }
    let was_built = info.deriver.is_some();
    info.references.iter().any(|reference| withheld.contains(reference))
        || (was_built && ca::needs_signature(info) && !is_signed(info, trusted_keys))
}

/// `nix copy --no-check-sigs` looks just like the build hook, and must not seem to have stored these.
fn warning(left_out: &[StorePath]) -> Message {
    let what = match left_out {
        [] => return Message::default(),
        [path] => path.to_string(),
        [path, others @ ..] => format!("{path} and {} more", others.len()),
    };
    note(&format!(
        "warning: the farm has not stored {what}, which had no good signature by a trusted key; \
         it builds such inputs itself"
    ))
}
