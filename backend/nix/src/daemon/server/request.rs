//! Reading a request.

use std::collections::BTreeSet;
use std::io::{self, ErrorKind};

use tally_protocol::nix::{MAX_TARGETS, PathInfo, StorePath};
use tokio::io::{AsyncBufReadExt, AsyncRead};

use crate::ca::Method;
use crate::daemon::Operation;
use crate::daemon::build::NORMAL_BUILD;
use crate::daemon::wire::{MAX_ITEMS, Reader, invalid};
use crate::derivation::{Derivation, MAX_DERIVATION_BYTES, Output};
use crate::message::quoted;

/// The numbers that come before the named settings.
const FIXED_OPTIONS: usize = 12;
/// What a string costs in memory besides its bytes.
const STRING_OVERHEAD_BYTES: u64 = 32;

/// What a client asks. Those that add paths are followed by [`Frames`](super::Frames).
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Request {
    /// Use the client's settings.
    SetOptions,
    /// Keep a path from the garbage collector.
    AddTempRoot,
    /// Does the store have this path?
    IsValidPath(StorePath),
    /// Which of these does it have?
    QueryValidPaths(Vec<StorePath>),
    /// What does it know of this one?
    QueryPathInfo(StorePath),
    /// What are this derivation's outputs?
    QueryDerivationOutputMap(StorePath),
    /// What would it take to have these?
    QueryMissing(Vec<Wanted>),
    /// Send this path's NAR.
    NarFromPath(StorePath),
    /// Add content, and say which path it gets.
    AddToStore {
        /// The path's name.
        name: String,
        /// What is hashed, with SHA-256.
        method: Method,
        /// What it refers to.
        references: Vec<StorePath>,
    },
    /// Add one path.
    AddToStoreNar(PathInfo),
    /// Add several.
    AddMultipleToStore,
    /// Realise these.
    BuildPaths(Vec<Wanted>),
    /// The same, with a result for each.
    BuildPathsWithResults(Vec<Wanted>),
    /// Build the derivation of this `.drv` file, which is given with all its inputs as sources.
    BuildDerivation(StorePath, Derivation),
}

/// A path, or some outputs of the derivation that it is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Wanted {
    /// The path.
    pub path: StorePath,
    /// What of it.
    pub outputs: Outputs,
}

/// What is wanted of a path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outputs {
    /// The path itself, even if it is a `.drv` file.
    None,
    /// All its outputs.
    All,
    /// These, as the client listed them, with commas.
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
                for _name_or_value in 0..2 * reader.length(MAX_ITEMS).await? {
                    reader.start_of_string(0).await?;
                }
                Self::SetOptions
            }
            Operation::AddTempRoot => reader.path().await.map(|_| Self::AddTempRoot)?,
            Operation::IsValidPath => Self::IsValidPath(reader.path().await?),
            Operation::QueryValidPaths => {
                let (paths, _substitute) = (reader.paths().await?, reader.number().await?);
                Self::QueryValidPaths(paths)
            }
            Operation::QueryPathInfo => Self::QueryPathInfo(reader.path().await?),
            Operation::QueryDerivationOutputMap => {
                Self::QueryDerivationOutputMap(reader.path().await?)
            }
            Operation::QueryMissing => Self::QueryMissing(wanted(reader).await?),
            Operation::NarFromPath => Self::NarFromPath(reader.path().await?),
            Operation::AddToStore => {
                let (name, method) = (reader.name().await?, method(&reader.name().await?)?);
                let references = reader.paths().await?;
                no_repair(reader).await?;
                Self::AddToStore { name, method, references }
            }
            Operation::AddToStoreNar => {
                let path = reader.path().await?;
                let info = reader.path_info(path).await?;
                let ((), _skip_signatures) = (no_repair(reader).await?, reader.number().await?);
                Self::AddToStoreNar(info)
            }
            Operation::AddMultipleToStore => {
                let ((), _skip_signatures) = (no_repair(reader).await?, reader.number().await?);
                Self::AddMultipleToStore
            }
            Operation::EnsurePath => Self::BuildPaths(vec![Wanted {
                path: reader.path().await?,
                outputs: Outputs::None,
            }]),
            Operation::BuildPaths | Operation::BuildPathsWithResults => {
                let wanted = wanted(reader).await?;
                normal_build(reader).await?;
                match operation {
                    Operation::BuildPaths => Self::BuildPaths(wanted),
                    _ => Self::BuildPathsWithResults(wanted),
                }
            }
            Operation::BuildDerivation => {
                let (path, derivation) = (reader.path().await?, resolved(reader).await?);
                normal_build(reader).await?;
                Self::BuildDerivation(path, derivation)
            }
            _ => return Err(unsupported(operation)),
        })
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

fn unsupported(what: impl std::fmt::Display) -> io::Error {
    io::Error::new(ErrorKind::Unsupported, format!("Tally does not support {what}"))
}

async fn wanted(reader: &mut Reader<impl AsyncRead + Unpin>) -> io::Result<Vec<Wanted>> {
    let mut wanted = Vec::new();
    for _ in 0..reader.length(MAX_TARGETS as u64).await? {
        wanted.push(Wanted::parse(&reader.name().await?)?);
    }
    Ok(wanted)
}

fn method(name: &str) -> io::Result<Method> {
    match name {
        "text:sha256" => Ok(Method::Text),
        "fixed:sha256" => Ok(Method::Flat),
        "fixed:r:sha256" => Ok(Method::Recursive),
        _ => Err(unsupported(format!(
            "adding content as {}; add it to your own store, and `nix copy` it",
            quoted(name)
        ))),
    }
}

async fn no_repair(reader: &mut Reader<impl AsyncRead + Unpin>) -> io::Result<()> {
    match reader.number().await? {
        0 => Ok(()),
        _ => Err(unsupported("--repair, since a path in its cache never changes")),
    }
}

async fn normal_build(reader: &mut Reader<impl AsyncRead + Unpin>) -> io::Result<()> {
    match reader.number().await? {
        NORMAL_BUILD => Ok(()),
        _ => Err(unsupported("--repair, --check or --rebuild, since it builds each path once")),
    }
}

async fn resolved(reader: &mut Reader<impl AsyncRead + Unpin>) -> io::Result<Derivation> {
    let mut fields = Budgeted { reader, left_bytes: MAX_DERIVATION_BYTES };
    let mut derivation = Derivation::default();
    for _ in 0..fields.count().await? {
        let (name, path) = (fields.text().await?, fields.text().await?);
        let path = (!path.is_empty()).then(|| path.parse()).transpose().map_err(invalid)?;
        let (hash_algorithm, hash) = (fields.text().await?, fields.text().await?);
        derivation.outputs.insert(name, Output { path, hash_algorithm, hash });
    }
    for _ in 0..fields.count().await? {
        derivation.sources.insert(fields.text().await?.parse().map_err(invalid)?);
    }
    (derivation.system, derivation.builder) = (fields.text().await?, fields.bytes().await?);
    for _ in 0..fields.count().await? {
        derivation.arguments.push(fields.bytes().await?);
    }
    for _ in 0..fields.count().await? {
        derivation.environment.insert(fields.bytes().await?, fields.bytes().await?);
    }
    Ok(derivation)
}

/// Reads strings that share one limit.
struct Budgeted<'a, R> {
    reader: &'a mut Reader<R>,
    left_bytes: u64,
}

impl<R: AsyncRead + Unpin> Budgeted<'_, R> {
    async fn count(&mut self) -> io::Result<u64> {
        self.reader.length(self.left_bytes / STRING_OVERHEAD_BYTES).await
    }

    async fn bytes(&mut self) -> io::Result<Vec<u8>> {
        let bytes = self.reader.string(self.left_bytes).await?;
        let cost = bytes.len() as u64 + STRING_OVERHEAD_BYTES;
        let too_long =
            || invalid(format!("a derivation may have {} MiB", MAX_DERIVATION_BYTES >> 20));
        self.left_bytes = self.left_bytes.checked_sub(cost).ok_or_else(too_long)?;
        Ok(bytes)
    }

    async fn text(&mut self) -> io::Result<String> {
        String::from_utf8(self.bytes().await?).map_err(|_| invalid("a name that is not UTF-8"))
    }
}
