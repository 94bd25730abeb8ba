//! Taking paths from the client to the farm's cache.

use tally_nix::ca::Method;
use tally_nix::copy::{self, Spool};
use tally_nix::daemon::server::{Incoming, answer};
use tally_nix::daemon::wire::Message;
use tally_protocol::nix::{PathInfo, StorePath};
use tally_protocol::units::Size;
use tokio::io::AsyncRead;

use super::{Farm, Served, refused};
use crate::connection::patiently;

impl Farm {
    pub(super) async fn add_one(
        &self,
        info: PathInfo,
        frames: impl AsyncRead + Unpin,
    ) -> Served<Message> {
        self.add_incoming(Incoming::one(frames, info)).await
    }

    pub(super) async fn add_several(&self, frames: impl AsyncRead + Unpin) -> Served<Message> {
        self.add_incoming(Incoming::several(frames).await.map_err(refused)?).await
    }

    pub(super) async fn add_content(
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

    pub(super) async fn add(&self, info: &PathInfo, nar: impl AsyncRead + Unpin) -> Served<()> {
        let mut spool = Spool::new().map_err(refused)?;
        spool.add(info, nar).await.map_err(refused)?;
        self.upload(spool).await
    }

    /// A spool goes out only once the stream has gone on after it, or has ended as it should.
    async fn add_incoming(
        &self,
        mut incoming: Incoming<impl AsyncRead + Unpin>,
    ) -> Served<Message> {
        let mut next = incoming.next().await.map_err(refused)?;
        while next.is_some() {
            let mut spool = Spool::new().map_err(refused)?;
            while let Some(info) = next.take_if(|_| !spool.is_full()) {
                self.check_size(&info)?;
                spool.add(&info, &mut incoming).await.map_err(refused)?;
                next = incoming.next().await.map_err(refused)?;
            }
            self.upload(spool).await?;
        }
        Ok(answer())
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

    async fn upload(&self, spool: Spool) -> Served<()> {
        let sealed = spool.seal().await.map_err(refused)?;
        Ok(patiently(async || sealed.upload(&self.client).await).await?)
    }
}
