//! Reading a request.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::io::{self, ErrorKind};

use tally_model::nix::{PathInfo, StorePath};
use tally_protocol::nix::MAX_TARGETS;
use tokio::io::{AsyncBufReadExt, AsyncRead};

use super::resolved::resolved;
use super::skip::{skip_arguments, skip_pairs};
use crate::ca::Method;
use crate::daemon::Operation;
use crate::daemon::build::NORMAL_BUILD;
use crate::daemon::wire::{Reader, invalid};
use crate::derivation::Derivation;
use crate::message::quoted;

/// The numbers that come before the named settings.
const FIXED_OPTIONS: usize = 12;

/// What a client asks. Those that add paths are followed by [`Frames`](super::Frames).
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Request {
    /// Use the client's settings.
    SetOptions,
    /// Keep a path from the garbage collector.
    AddTempRoot,
    /// Does the store have this path?
    IsValidPath(StorePath),
    /// Which of these paths does the store have?
    QueryValidPaths(Vec<StorePath>),
    /// What does the store know of this path?
    QueryPathInfo(StorePath),
    /// Which path has this hash part?
    QueryPathFromHashPart(String),
    /// Which derivations in the store make this path?
    QueryValidDerivers(StorePath),
    /// What did a content-addressed derivation's output turn out to be?
    QueryRealisation,
    /// Which paths could the store substitute, or how large would they be?
    QuerySubstitutable,
    /// What are this derivation's outputs?
    QueryDerivationOutputMap(StorePath),
    /// What would have to be built or substituted to have these paths?
    QueryMissing(Vec<Wanted>),
    /// Send this path's NAR.
    NarFromPath(StorePath),
    /// Add content, and say which path it gets.
    AddToStore {
        name: String,
        /// What the SHA-256 of the content address covers.
        method: Method,
        references: Vec<StorePath>,
    },
    /// Add one path from its NAR.
    AddToStoreNar(PathInfo),
    /// Add several paths from their NARs.
    AddMultipleToStore {
        /// Whether the client asks that signatures go unchecked, as Nix's build hook does.
        unchecked: bool,
    },
    /// Build or substitute these paths.
    BuildPaths(Vec<Wanted>),
    /// Build or substitute these paths, and give a result for each.
    BuildPathsWithResults(Vec<Wanted>),
    /// Build the derivation of this `.drv` file, which is given with all its inputs as sources.
    BuildDerivation(StorePath, Derivation),
    /// Something that Tally does not do. It has been read whole, so the client can go on.
    Unsupported {
        /// What to tell the client.
        why: String,
        /// Whether frames follow the request.
        has_frames: bool,
    },
}

/// A path, or some outputs of the derivation that it is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Wanted {
    pub path: StorePath,
    pub outputs: Outputs,
}

/// What is wanted of a path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outputs {
    /// The path itself, even if it is a `.drv` file.
    None,
    /// All the derivation's outputs.
    All,
    /// The outputs that the client has named, separated by commas.
    Named(String),
}

impl Request {
    /// The next request, unless the client has hung up. After an error, the stream is out of step.
    pub async fn read(reader: &mut Reader<impl AsyncRead + Unpin>) -> io::Result<Option<Self>> {
        if reader.raw().fill_buf().await?.is_empty() {
            return Ok(None);
        }
        let code = reader.number().await?;
        let operation = Operation::from_code(code);
        let operation = operation.ok_or_else(|| unsupported(format!("the operation {code}")))?;
        Self::read_arguments(operation, reader).await.map(Some).map_err(|error| {
            match error.kind() {
                ErrorKind::InvalidData => invalid(format!("{operation} is refused: {error}")),
                ErrorKind::UnexpectedEof => invalid(format!("{operation} is truncated")),
                _ => error,
            }
        })
    }

    async fn read_arguments(
        operation: Operation,
        reader: &mut Reader<impl AsyncRead + Unpin>,
    ) -> io::Result<Self> {
        Ok(match operation {
            Operation::SetOptions => {
                for _ in 0..FIXED_OPTIONS {
                    reader.number().await?;
                }
                skip_pairs(reader).await?;
                Self::SetOptions
            }
            Operation::AddTempRoot => reader.path().await.map(|_| Self::AddTempRoot)?,
            Operation::IsValidPath => Self::IsValidPath(reader.path().await?),
            Operation::QueryValidPaths => {
                let (paths, _substitute) = (reader.paths().await?, reader.number().await?);
                Self::QueryValidPaths(paths)
            }
            Operation::QueryPathInfo => Self::QueryPathInfo(reader.path().await?),
            Operation::QueryPathFromHashPart => Self::QueryPathFromHashPart(reader.name().await?),
            Operation::QueryValidDerivers => Self::QueryValidDerivers(reader.path().await?),
            Operation::QueryRealisation => reader.name().await.map(|_| Self::QueryRealisation)?,
            Operation::QuerySubstitutablePaths => {
                reader.paths().await.map(|_| Self::QuerySubstitutable)?
            }
            Operation::QuerySubstitutablePathInfos => {
                skip_pairs(reader).await.map(|()| Self::QuerySubstitutable)?
            }
            Operation::QueryDerivationOutputMap => {
                Self::QueryDerivationOutputMap(reader.path().await?)
            }
            Operation::QueryMissing => Self::QueryMissing(wanted(reader).await?),
            Operation::NarFromPath => Self::NarFromPath(reader.path().await?),
            Operation::AddToStore => {
                let (name, method) = (reader.name().await?, reader.name().await?);
                let (references, repair) = (reader.paths().await?, reader.number().await?);
                match parse_method(&method) {
                    Some(method) => {
                        Self::AddToStore { name, method, references }.unless_repairing(repair)
                    }
                    None => Self::unsupported_upload(format!(
                        "adding content as {}; add it to your own store, and `nix copy` it",
                        quoted(&method)
                    )),
                }
            }
            Operation::AddToStoreNar => {
                let path = reader.path().await?;
                let info = reader.path_info(path).await?;
                let (repair, _unchecked) = (reader.number().await?, reader.number().await?);
                Self::AddToStoreNar(info).unless_repairing(repair)
            }
            Operation::AddMultipleToStore => {
                let (repair, unchecked) = (reader.number().await?, reader.number().await? != 0);
                Self::AddMultipleToStore { unchecked }.unless_repairing(repair)
            }
            Operation::EnsurePath => Self::BuildPaths(vec![Wanted {
                path: reader.path().await?,
                outputs: Outputs::None,
            }]),
            Operation::BuildPaths => {
                Self::BuildPaths(wanted(reader).await?).in_mode(reader.number().await?)
            }
            Operation::BuildPathsWithResults => {
                Self::BuildPathsWithResults(wanted(reader).await?).in_mode(reader.number().await?)
            }
            Operation::BuildDerivation => {
                let (path, derivation) = (reader.path().await?, resolved(reader).await?);
                Self::BuildDerivation(path, derivation).in_mode(reader.number().await?)
            }
            _ => {
                skip_arguments(operation, reader).await?;
                let has_frames = operation == Operation::AddBuildLog;
                Self::Unsupported { why: unsupported(operation).to_string(), has_frames }
            }
        })
    }

    fn unsupported_upload(what: impl Display) -> Self {
        Self::Unsupported { why: unsupported(what).to_string(), has_frames: true }
    }

    fn unless_repairing(self, repair: u64) -> Self {
        match repair {
            0 => self,
            _ => Self::unsupported_upload("--repair, since a path in its cache never changes"),
        }
    }

    fn in_mode(self, build_mode: u64) -> Self {
        if build_mode == NORMAL_BUILD {
            return self;
        }
        let what = "--repair, --check or --rebuild, since it builds each path once";
        Self::Unsupported { why: unsupported(what).to_string(), has_frames: false }
    }
}

impl Wanted {
    /// Whether the output of this name is wanted.
    pub fn includes(&self, output: &str) -> bool {
        self.outputs == Outputs::All || self.names().contains(output)
    }

    /// The outputs that are wanted by name.
    pub fn names(&self) -> BTreeSet<&str> {
        match &self.outputs {
            Outputs::Named(names) => names.split(',').collect(),
            Outputs::None | Outputs::All => BTreeSet::new(),
        }
    }

    pub(super) fn to_text(&self) -> String {
        match &self.outputs {
            Outputs::None => self.path.to_string(),
            Outputs::All => format!("{}!*", self.path),
            Outputs::Named(names) => format!("{}!{names}", self.path),
        }
    }

    fn parse(text: &str) -> io::Result<Self> {
        let (path, outputs) = match text.split_once('!') {
            None => (text, Outputs::None),
            Some((path, "*")) => (path, Outputs::All),
            Some((_, names)) if names.contains('!') => {
                return Err(unsupported("derivations that are outputs (dynamic-derivations)"));
            }
            Some((path, names)) => (path, Outputs::Named(names.into())),
        };
        Ok(Self { path: path.parse().map_err(invalid)?, outputs })
    }
}

pub(super) fn unsupported(what: impl Display) -> io::Error {
    io::Error::new(ErrorKind::Unsupported, format!("Tally does not support {what}"))
}

async fn wanted(reader: &mut Reader<impl AsyncRead + Unpin>) -> io::Result<Vec<Wanted>> {
    let mut wanted = Vec::new();
    for _ in 0..reader.length(MAX_TARGETS as u64).await? {
        wanted.push(Wanted::parse(&reader.name().await?)?);
    }
    Ok(wanted)
}

fn parse_method(name: &str) -> Option<Method> {
    match name {
        "text:sha256" => Some(Method::Text),
        "fixed:sha256" => Some(Method::Flat),
        "fixed:r:sha256" => Some(Method::Recursive),
        _ => None,
    }
}
