//! `tally submit`.

use std::collections::HashMap;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use futures_util::{TryStreamExt, stream};
use serde::Deserialize;
use serde::de::IgnoredAny;
use tally_client::{Client, inputs};
use tally_model::File;
use tally_model::failure::{Failure, Result};
use tally_model::units::Size;
use tally_nix::local::feed_run;
use tally_protocol::nix::BuildSpec;

use crate::commands::{RunFlags, name, wait};
use crate::connection::Connection;
use crate::input::{Input, Stream};
use crate::job_file;
use crate::nix::StoreChoice;
use crate::output::{self, Format};

const PARALLEL_UPLOADS: usize = 8;
/// How many lines of something else, such as warnings, may come before one of nix-eval-jobs.
const PEEKED_LINES: usize = 20;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A job file in JSON or TOML, or the lines of nix-eval-jobs; `-` reads standard input
    #[arg(default_value = "-")]
    file: PathBuf,
    /// Wait for the run to end, and exit with 0 only if it succeeded
    #[arg(long)]
    wait: bool,
    /// Submit to this project, whatever the file says
    #[arg(long, value_name = "NAME", value_parser = name)]
    project: Option<String>,
    #[command(flatten)]
    run_flags: RunFlags,
    #[command(flatten)]
    store: StoreChoice,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    connection: Connection,
}

pub(crate) async fn run(args: Args) -> Result {
    if args.file.as_os_str() == "-" && std::io::stdin().is_terminal() {
        return Err(Failure::bad_input("name a job file, or pipe one in"));
    }
    let mut stream = Stream::open(&args.file)?;
    if holds_eval_jobs(&mut stream)? {
        submit_eval_jobs(stream, args).await
    } else {
        submit_job_file(&stream.into_input()?, args).await
    }
}

async fn submit_eval_jobs(stream: Stream, args: Args) -> Result {
    let client = args.connection.client()?;
    let store = args.store.open(&client).await?;
    let RunFlags { priority, cohort } = args.run_flags;
    let spec =
        BuildSpec { project: args.project, priority, cohort, more: true, ..BuildSpec::default() };
    let submitted = client.submit_build(&spec).idempotent().await?;
    output::submitted(&submitted, &format!("the lines of {}", stream.name), args.format)?;
    let malformed_lines = feed_run(stream.name, stream.reader, store, submitted.run).await?;
    if args.wait {
        return wait::to_the_end(&client, submitted.run, args.format).await;
    }
    if malformed_lines > 0 {
        let (run, lines) = (submitted.run, output::count(malformed_lines, "malformed line"));
        return Err(Failure::bad_input(format!("run {run} will fail, because of {lines}")));
    }
    Ok(())
}

async fn submit_job_file(input: &Input, args: Args) -> Result {
    let mut spec = job_file::parse(input, &args.file)?;
    let base = args.file.parent().filter(|parent| *parent != Path::new(""));
    let base = base.unwrap_or(Path::new("."));
    let found = inputs::find(&spec, base).map_err(|failure| failure.at(&input.name))?;
    spec.project = args.project.or(spec.project);
    spec.priority = args.run_flags.priority.or(spec.priority);
    spec.cohort |= args.run_flags.cohort;

    let client = args.connection.client()?;
    spec.files = found.hash(&client).await?;
    upload(&client, &spec.files, base).await?;
    let submitted = client.submit_run(&spec).idempotent().await?;
    let jobs = output::count(spec.jobs.len() as u64, "job");
    output::submitted(&submitted, &jobs, args.format)?;
    if args.wait { wait::to_the_end(&client, submitted.run, args.format).await } else { Ok(()) }
}

/// Uploads the content that the service lacks, each once.
async fn upload(client: &Client, files: &[File], base: &Path) -> Result {
    let by_digest: HashMap<_, _> = files.iter().map(|file| (file.digest, file)).collect();
    let missing = client.missing_blobs(&Vec::from_iter(by_digest.keys().copied())).await?;
    let missing: Vec<_> = missing.iter().filter_map(|digest| by_digest.get(digest)).collect();
    if missing.is_empty() {
        return Ok(());
    }
    let bytes = missing.iter().map(|file| file.bytes).sum();
    let bar = output::transfer_bar("Uploading");
    bar.set_length(bytes);
    let upload = async |file: &&&File| {
        let (path, bar) = (base.join(&file.path), bar.clone());
        let sent = client.upload(file.blob(), &path, move |bytes| bar.inc(bytes)).await;
        sent.map_err(|error| Failure::from(error).at(format!("uploading {}", file.path)))
    };
    stream::iter(missing.iter().map(Ok)).try_for_each_concurrent(PARALLEL_UPLOADS, &upload).await?;
    bar.finish_and_clear();
    let files = output::count(missing.len() as u64, "file");
    output::note(format!("Uploaded {files} ({}).", Size(bytes)));
    Ok(())
}

/// Whether the stream holds the lines of nix-eval-jobs, rather than a job file.
fn holds_eval_jobs(stream: &mut Stream) -> Result<bool> {
    #[derive(Deserialize)]
    struct Keys {
        jobs: Option<IgnoredAny>,
        attr: Option<IgnoredAny>,
        #[serde(rename = "attrPath")]
        attr_path: Option<IgnoredAny>,
    }
    let judge = |line: &str| match serde_json::from_str(line) {
        Ok(Keys { jobs, attr, attr_path }) => Some(jobs.is_none() && attr.or(attr_path).is_some()),
        Err(_) => (line.contains("[[jobs]]") || line.contains("\"jobs\"")).then_some(false),
    };
    Ok(stream.peek(PEEKED_LINES, judge)? == Some(true))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stream(text: &str) -> Stream {
        Stream {
            name: "lines".into(),
            reader: Box::new(std::io::Cursor::new(text.to_owned())),
            is_too_large: false,
        }
    }

    #[test]
    fn a_job_file_is_not_taken_for_lines_whatever_its_scripts_hold() {
        let line = r#"{"attr": "a", "error": "no"}"#;
        let cases = [
            (format!("{line}\n"), true),
            (format!("\nwarning: dirty tree\n{line}"), true),
            (format!("[[jobs]]\ncommand = '''\n{line}\n'''"), false),
            (format!("{{\"jobs\": [{{\"env\":\n{line}\n}}]}}"), false),
            (r#"{"jobs": [], "attr": "a"}"#.into(), false),
            (String::new(), false),
        ];
        for (text, expected) in cases {
            let mut stream = stream(&text);
            assert_eq!(holds_eval_jobs(&mut stream).unwrap(), expected, "{text}");
            assert_eq!(std::io::read_to_string(stream.reader).unwrap(), text);
        }
    }
}
