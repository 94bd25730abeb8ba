//! `tally download`.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use futures_util::{StreamExt, TryStreamExt, stream};
use tally_client::{Client, ClientError};
use tally_model::failure::{Failure, Result};
use tally_model::{File, JobId, JobState};
use tally_nix::local::{Built, Links};
use tally_protocol::api::JobDetail;

use crate::connection::Connection;
use crate::nix::StoreChoice;
use crate::output::{self, Format};

const FILES_AT_ONCE: usize = 16;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The job's id
    job: JobId,
    /// Where to put its outputs, replacing files of the same names; for Nix, the `result` links
    #[arg(long, value_name = "DIR", default_value = ".")]
    to: PathBuf,
    #[command(flatten)]
    store: StoreChoice,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    connection: Connection,
}

pub(crate) async fn run(args: Args) -> Result {
    let client = args.connection.client()?;
    let JobDetail { job, outputs, definition, .. } = client.get_job(args.job).await?;
    if job.state != JobState::Succeeded {
        let problem = format!("job {} has no outputs, since its state is {}", job.id, job.state);
        return Err(Failure::failed(problem));
    }
    if let Some((derivation, outputs)) = definition.work.derivation() {
        let built = [Built { derivation: derivation.clone(), outputs: outputs.clone() }];
        let links = Links::plan(&args.to.join("result"), &built)?;
        args.store.open(&client).await?.fetch(&built, &links).await?;
        return args.format.print(&built, |built| Built::paths(built));
    }
    if outputs.is_empty() {
        output::note(format!("Job {} has no outputs.", job.id));
    }
    let saves =
        stream::iter(&outputs).map(Ok).try_for_each_concurrent(FILES_AT_ONCE, async |file| {
            let path = args.to.join(&file.path);
            let saved = save(&client, file, &path).await;
            saved.map_err(|error| Failure::from(error).at(format!("saving {}", path.display())))
        });
    saves.await?;
    args.format.print(&outputs, |outputs| {
        outputs.iter().map(|file| args.to.join(&file.path).display().to_string()).collect()
    })
}

/// The file gets its name only once it is whole, so a broken download replaces nothing.
async fn save(client: &Client, file: &File, path: &Path) -> std::result::Result<(), ClientError> {
    let directory = path.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(directory)?;
    let permissions = Permissions::from_mode(if file.executable { 0o777 } else { 0o666 });
    let partial = tempfile::Builder::new().permissions(permissions).tempfile_in(directory)?;
    let (content, partial_path) = partial.into_parts();
    client.download(file.blob(), &mut tokio::fs::File::from_std(content), |_| ()).await?;
    Ok(partial_path.persist(path).map_err(|failed| failed.error)?)
}
