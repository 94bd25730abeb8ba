//! The command that says whether the owner is using the machine.

use std::sync::Arc;

use tally_model::AttemptId;
use tally_model::text::printable;
use tally_model::units::Span;
use tokio::sync::watch;

use crate::BusyCommand;
use crate::attempt::Attempt;
use crate::error::Failure;
use crate::executor::Executors;
use crate::supervisor::{Ending, Program};

/// How much of what a failing command wrote goes into the worker's log.
const QUOTED_BYTES: usize = 300;
/// No real attempt has this id.
const NO_ATTEMPT: AttemptId = AttemptId(0);

pub(super) async fn keep_asking(
    command: BusyCommand,
    executors: Arc<Executors>,
    answers: watch::Sender<bool>,
) {
    let mut was_failing = false;
    loop {
        let answer = ask(&command, &executors).await;
        match &answer {
            Err(why) if !was_failing => tracing::warn!(
                "the busy command failed ({}), so this machine counts as in use until it works",
                printable(why)
            ),
            Ok(_) if was_failing => tracing::info!("the busy command works again"),
            _ => {}
        }
        was_failing = answer.is_err();
        let is_busy = answer.unwrap_or(true);
        answers.send_if_modified(|said| std::mem::replace(said, is_busy) != is_busy);
        tokio::time::sleep(command.interval).await;
    }
}

/// Runs the command as a job is run, so that it has none of the worker's secrets and leaves no
/// process behind.
async fn ask(command: &BusyCommand, executors: &Executors) -> Result<bool, String> {
    let path = &executors.search_path;
    let program = Program {
        argv: vec!["/bin/sh".into(), "-c".into(), command.script.clone()],
        env: [("PATH".into(), path.to_string())].into(),
        directory: "/".into(),
        user: path.user,
        separation: None,
        splits_output: false,
    };
    let attempt = Attempt::new(NO_ATTEMPT, executors.new_log(), Arc::default());
    let mut output = Vec::new();
    let listen = |_, bytes: &[u8]| output.extend(bytes.iter().take(QUOTED_BYTES - output.len()));
    let ran = executors.supervisors.run(program, Some(Span(command.timeout)), &attempt, listen);
    let answer = ran.await.and_then(|exit| match exit.ending {
        Ending::Exited(1) => Ok(false),
        _ => exit.check(Failure::of_job).map(|()| true),
    });
    answer.map_err(|failure| match String::from_utf8_lossy(&output).trim() {
        "" => failure.message,
        output => format!("{}: {output}", failure.message),
    })
}
