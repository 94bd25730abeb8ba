//! Derivations and their builds, played by hand and without Nix.

use std::io::Cursor;

use serde_json::json;
use tally_client::{Client, Upload};
use tally_model::Outcome;
use tally_model::nix::{PathInfo, Produced, StorePath};
use tally_nix::ca::{ContentAddress, Method};
use tally_nix::derivation::{Derivation, Output};
use tally_nix::{bundle, hash, nar};
use tally_protocol::nix::Uploader;
use tally_protocol::poll::{Answer, Assignment, AttemptResult};

use super::{Worker, typed};

/// One call, after which the worker has an answer ready for each question about inputs.
pub(super) async fn call(worker: &mut Worker) -> Option<Assignment> {
    let mut reply = worker.poll(0.1).await;
    let answer = |job| Answer { job, missing_bytes: 0, missing_paths: 0, outputs_present: false };
    worker.state.answers = reply.questions.iter().map(|question| answer(question.job)).collect();
    reply.assignments.pop()
}

/// Waits for an assignment, answering questions about inputs meanwhile, and writes to its log.
pub async fn take(worker: &mut Worker) -> Assignment {
    for _ in 0..600 {
        if let Some(assignment) = call(worker).await {
            let line = format!("{} says hello\n", assignment.name);
            worker.log(assignment.attempt, 0, line.into()).await;
            return assignment;
        }
    }
    panic!("the worker {} was assigned nothing", worker.state.worker.name);
}

pub(super) async fn put_path(client: &Client, uploader: Uploader, info: &PathInfo, nar: &[u8]) {
    let mut writer = bundle::Writer::new(Vec::new());
    writer.add_nar(info, nar).await.unwrap();
    let bundle = Upload::new(Cursor::new(writer.finish().await.unwrap()));
    client.import_paths(&uploader, bundle).await.unwrap();
}

/// Uploads a derivation whose output holds its name.
pub async fn put_derivation(client: &Client, name: &str) -> StorePath {
    let digest = hash::sha256(name.as_bytes());
    let path = ContentAddress::sha256(Method::Flat, digest).path(name, []).unwrap();
    let environment = [(b"out".into(), path.as_str().into())].into();
    let output =
        Output { path: Some(path), hash_algorithm: "sha256".into(), hash: digest.to_string() };
    let (outputs, system) = ([("out".into(), output)].into(), "x86_64-linux".into());
    let text = Derivation { outputs, system, environment, ..Derivation::default() }.to_text();
    let (info, nar) = nar::from_text(&format!("{name}.drv"), &text, Vec::new()).unwrap();
    put_path(client, Uploader::default(), &info, &nar).await;
    info.path
}

/// Uploads the output of a [`put_derivation`], and returns the result that the worker is to report.
pub async fn put_output(worker: &Worker, assignment: &Assignment) -> AttemptResult {
    let Assignment { attempt, name, work, .. } = assignment;
    let path = work.derivation().unwrap().1["out"].clone();
    let (info, nar) = nar::from_text(name, name.as_bytes(), Vec::new()).unwrap();
    let info = PathInfo { path, ca: None, ..info };
    let uploader = typed(json!({ "attempt": attempt, "ledger": worker.state.worker.ledger }));
    put_path(&worker.client, uploader, &info, &nar).await;
    let outputs = [(info.path, info.nar_bytes)].into();
    let produced = Some(Box::new(Produced { outputs, ..Produced::default() }));
    AttemptResult { produced, ..AttemptResult::new(Outcome::Succeeded, "") }
}
