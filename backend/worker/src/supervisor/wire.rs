//! What a worker and a supervisor say over their pipes. A frame is a tag, a length and a payload.

use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tally_model::Outcome;

use crate::attempt::Usage;
use crate::cgroup::Cgroup;
use crate::user::JobUser;
use crate::user::Separation;

const MESSAGE: u8 = 1;
const LOG: u8 = 2;
const OUTPUT: u8 = 3;
/// Far above what the kernel lets a program's arguments and environment be.
const MAX_PAYLOAD_BYTES: usize = 64 << 20;

/// What to run, and how.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Program {
    pub(crate) argv: Vec<String>,
    /// The whole environment, as nothing is inherited.
    pub(crate) env: BTreeMap<String, String>,
    pub(crate) directory: PathBuf,
    pub(crate) user: Option<JobUser>,
    pub(crate) separation: Option<Separation>,
    /// Whether its standard output comes as [`Stream::Output`], apart from its log.
    pub(crate) splits_output: bool,
}

/// Which of a program's pipes something was written to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stream {
    /// Standard error, and standard output unless that is split off.
    Log,
    Output,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Order {
    /// The first order, with the worker's cgroup and the name of the one for its programs below that.
    Greet {
        cgroup: Option<Cgroup>,
        name: String,
    },
    Run(Program),
    /// Kills the program, unless it has ended already.
    Kill,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Report {
    Ready,
    Usage(Usage),
    NotStarted { outcome: Outcome, message: String },
    Ended { status: Status, secs: f64, usage: Usage, killed_for_memory: bool },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Status {
    Exited(i32),
    Signalled(i32),
    /// The program was killed on the worker's order.
    Killed,
}

pub(super) enum Frame<T> {
    Message(T),
    /// What the program wrote.
    Output(Stream, Vec<u8>),
}

pub(super) type Header = [u8; 5];

pub(super) fn encode(message: &impl Serialize) -> io::Result<Vec<u8>> {
    frame(MESSAGE, &serde_json::to_vec(message)?)
}

pub(super) fn encode_output(stream: Stream, bytes: &[u8]) -> io::Result<Vec<u8>> {
    frame(if stream == Stream::Log { LOG } else { OUTPUT }, bytes)
}

fn frame(tag: u8, payload: &[u8]) -> io::Result<Vec<u8>> {
    if payload.len() > MAX_PAYLOAD_BYTES {
        return Err(io::ErrorKind::ArgumentListTooLong.into());
    }
    Ok([&[tag][..], &(payload.len() as u32).to_le_bytes(), payload].concat())
}

/// A buffer for the payload that follows this header.
pub(super) fn payload_for([tag, length @ ..]: Header) -> io::Result<Vec<u8>> {
    match (tag, u32::from_le_bytes(length) as usize) {
        (MESSAGE | LOG | OUTPUT, length @ ..=MAX_PAYLOAD_BYTES) => Ok(vec![0; length]),
        _ => Err(io::Error::other("the other side is not a Tally process")),
    }
}

pub(super) fn decode<T: DeserializeOwned>(
    [tag, ..]: Header,
    payload: Vec<u8>,
) -> io::Result<Frame<T>> {
    Ok(match tag {
        LOG => Frame::Output(Stream::Log, payload),
        OUTPUT => Frame::Output(Stream::Output, payload),
        _ => Frame::Message(serde_json::from_slice(&payload)?),
    })
}
