//! What a daemon says: any number of notes and activities, and then an answer or an error.

use std::collections::BTreeMap;

use serde_json::json;
use tally_model::nix::StorePath;

use super::Wanted;
use crate::daemon::progress::{
    BUILD_LOG_LINE, ERROR, LAST, NEXT, RESULT, START_ACTIVITY, STOP_ACTIVITY,
};
use crate::daemon::wire::Message;

const LEVEL_ERROR: u64 = 0;
const LEVEL_INFO: u64 = 3;
const LEVEL_DEBUG: u64 = 6;

const OTHER_ACTIVITY: u64 = 0;
const ALL_BUILDS: u64 = 104;
const ONE_BUILD: u64 = 105;
const PROGRESS: u64 = 105;

const BUILT: u64 = 0;
const PERMANENT_FAILURE: u64 = 3;

/// The start of an answer, to which its values are added.
pub fn answer() -> Message {
    Message::default().number(LAST)
}

/// An error, which takes the place of the answer.
pub fn error(text: &str) -> Message {
    let (has_position, traces) = (false, 0_u64);
    let head = Message::default().number(ERROR).string("Error").number(LEVEL_ERROR).string("Error");
    head.string(text).number(has_position).number(traces)
}

/// A line that the client always prints.
pub fn note(text: &str) -> Message {
    Message::default().number(NEXT).string(text)
}

/// Something that the client shows for as long as it lasts. Its number must be unlike the client's
/// own, which start with its process id.
#[derive(Clone, Copy, Debug)]
pub struct Activity(pub u64);

enum Field<'a> {
    Number(u64),
    Text(&'a [u8]),
}

impl Activity {
    /// Starts an activity that only shows this text.
    pub fn start(self, text: &str) -> Message {
        self.start_as(OTHER_ACTIVITY, LEVEL_INFO, text, &[])
    }

    /// Starts an activity for a build, which has a log.
    pub fn start_build(self, derivation: &StorePath, worker: &str) -> Message {
        let text = format!("building '{derivation}' on the farm's worker '{worker}'");
        let (derivation, worker) = (derivation.as_str().as_bytes(), worker.as_bytes());
        let (round, rounds) = (Field::Number(1), Field::Number(1));
        let fields = [Field::Text(derivation), Field::Text(worker), round, rounds];
        self.start_as(ONE_BUILD, LEVEL_INFO, &text, &fields)
    }

    /// Adds a line to a build's log.
    pub fn log(self, line: &[u8]) -> Message {
        self.result(BUILD_LOG_LINE, &[Field::Text(line)])
    }

    /// Starts an activity that counts builds in the progress bar.
    pub fn start_count(self) -> Message {
        self.start_as(ALL_BUILDS, LEVEL_DEBUG, "", &[])
    }

    /// Updates the count of builds in the progress bar.
    pub fn count(self, done: u64, expected: u64, running: u64, failed: u64) -> Message {
        self.result(PROGRESS, &[done, expected, running, failed].map(Field::Number))
    }

    pub fn stop(self) -> Message {
        Message::default().number(STOP_ACTIVITY).number(self.0)
    }

    fn start_as(self, kind: u64, level: u64, text: &str, fields: &[Field<'_>]) -> Message {
        let parent = 0_u64;
        let head = Message::default().number(START_ACTIVITY).number(self.0).number(level);
        head.number(kind).string(text).list(fields, field).number(parent)
    }

    fn result(self, kind: u64, fields: &[Field<'_>]) -> Message {
        Message::default().number(RESULT).number(self.0).number(kind).list(fields, field)
    }
}

fn field(message: Message, field: &Field<'_>) -> Message {
    match field {
        Field::Number(number) => message.number(0_u64).number(*number),
        Field::Text(text) => message.number(1_u64).string(text),
    }
}

/// The wanted outputs of a derivation by name, or why they cannot be had.
pub type Outcome = Result<BTreeMap<String, StorePath>, String>;

impl Message {
    /// Adds the result of a build.
    pub fn outcome(self, outcome: &Outcome) -> Self {
        let none = BTreeMap::new();
        let (status, why, outputs) = match outcome {
            Ok(outputs) => (BUILT, "", outputs),
            Err(why) => (PERMANENT_FAILURE, why.as_str(), &none),
        };
        let (times_built, is_nondeterministic, unknown_time) = (1_u64, false, 0_u64);
        let head = self.number(status).string(why).number(times_built).number(is_nondeterministic);
        head.number(unknown_time).number(unknown_time).list(outputs, |message, (name, path)| {
            // Only content-addressed derivations need the hash. Nix's own daemon has dropped it too.
            let id = format!("sha256:{:064}!{name}", 0);
            message.string(&id).string(json!({ "id": id, "outPath": path.base_name() }).to_string())
        })
    }

    /// Adds what was wanted, as the client had named it.
    pub fn wanted(self, wanted: &Wanted) -> Self {
        self.string(wanted.to_text())
    }
}
