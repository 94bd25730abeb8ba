//! Content addresses: is this path what it says that it is?

use std::collections::BTreeSet;
use std::{fmt, str::FromStr};

use ring::digest::{self, Context};
use tally_model::Digest;
use tally_model::nix::{PathInfo, StorePath};

use crate::hash;
use crate::message::quoted;

/// What the hash of a content address covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// A plain file that may refer to other paths, such as a `.drv`.
    Text,
    /// A plain file.
    Flat,
    /// The NAR of any file tree.
    Recursive,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Algorithm {
    Md5,
    Sha1,
    Sha256,
    Sha512,
}

impl Algorithm {
    const ALL: [Self; 4] = [Self::Md5, Self::Sha1, Self::Sha256, Self::Sha512];

    fn name_and_bytes(self) -> (&'static str, usize) {
        match self {
            Self::Md5 => ("md5", 16),
            Self::Sha1 => ("sha1", 20),
            Self::Sha256 => ("sha256", 32),
            Self::Sha512 => ("sha512", 64),
        }
    }
}

/// The hash from which a path is made, written like `fixed:r:sha256:…` or `text:sha256:…`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ContentAddress {
    method: Method,
    algorithm: Algorithm,
    hash: Vec<u8>,
}

impl ContentAddress {
    /// The address of content with this SHA-256.
    pub fn sha256(method: Method, digest: Digest) -> Self {
        Self { method, algorithm: Algorithm::Sha256, hash: digest.0.into() }
    }

    /// The path of this content under this name, given the other paths that it refers to.
    pub fn path<'a>(
        &self,
        name: &str,
        references: impl IntoIterator<Item = &'a StorePath>,
    ) -> Result<StorePath, String> {
        let references = BTreeSet::from_iter(references);
        let listed: String = references.iter().flat_map(|path| [":", path.as_str()]).collect();
        match (self.method, self.algorithm) {
            (Method::Text, _) => hash::store_path(&format!("text{listed}"), &self.hash, name),
            (Method::Recursive, Algorithm::Sha256) => {
                hash::store_path(&format!("source{listed}"), &self.hash, name)
            }
            _ if references.is_empty() => {
                hash::store_path("output:out", &hash::sha256(self.fixed().as_bytes()).0, name)
            }
            _ => Err(format!("a path with the content address {self} cannot have references")),
        }
    }

    /// How Nix describes a fixed output with this address, in order to hash that.
    pub(crate) fn fixed(&self) -> String {
        let recursive = if self.method == Method::Recursive { "r:" } else { "" };
        let (algorithm, _) = self.algorithm.name_and_bytes();
        format!("fixed:out:{recursive}{algorithm}:{}:", hex::encode(&self.hash))
    }
}

impl FromStr for ContentAddress {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parse = || {
            let (rest, digits) = text.rsplit_once(':')?;
            let (method, name) = rest.rsplit_once(':')?;
            let algorithm =
                Algorithm::ALL.into_iter().find(|known| known.name_and_bytes().0 == name)?;
            let method = match method {
                "text" if algorithm == Algorithm::Sha256 => Method::Text,
                "fixed" => Method::Flat,
                "fixed:r" => Method::Recursive,
                _ => return None,
            };
            let hash = hash::decode(digits, algorithm.name_and_bytes().1)?;
            Some(Self { method, algorithm, hash })
        };
        parse().ok_or_else(|| format!("{} is no content address that Tally knows", quoted(text)))
    }
}

impl fmt::Display for ContentAddress {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let method = match self.method {
            Method::Text => "text",
            Method::Flat => "fixed",
            Method::Recursive => "fixed:r",
        };
        let (algorithm, _) = self.algorithm.name_and_bytes();
        write!(formatter, "{method}:{algorithm}:{}", hash::to_base32(&self.hash))
    }
}

/// Whether a path's content address proves it, so that it needs no signature.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Proof {
    /// Its content, name and references lead to this very path.
    ContentAddressed,
    /// The path needs a trusted signature or uploader, for a reason such as "it is not
    /// content-addressed".
    Lacking(String),
}

/// Whether a path needs a trusted signature or uploader, whatever its NAR holds.
pub fn needs_signature(info: &PathInfo) -> bool {
    matches!(Check::new(info), Ok(Check::Settled(Proof::Lacking(_))))
}

/// Checks a path against its content address while its NAR goes by.
pub(crate) enum Check {
    Settled(Proof),
    Hashing(ContentAddress, Box<Context>),
}

impl Check {
    /// Fails if the address belongs to another path. The caller checks the NAR's own hash.
    pub(crate) fn new(info: &PathInfo) -> Result<Self, String> {
        let lacking = |why: &str| Ok(Self::Settled(Proof::Lacking(why.into())));
        let address = match info.ca.as_deref().map(ContentAddress::from_str) {
            None => return lacking("it is not content-addressed"),
            Some(Err(why)) => return lacking(&why),
            Some(Ok(address)) => address,
        };
        if info.references.contains(&info.path) {
            return lacking("its content address cannot be checked, as it refers to itself");
        }
        let expected = address.path(info.path.name(), &info.references)?;
        if expected != info.path {
            return Err(format!("its content address and references are those of {expected}"));
        }
        if address == ContentAddress::sha256(Method::Recursive, info.nar_hash) {
            return Ok(Self::Settled(Proof::ContentAddressed));
        }
        let algorithm = match address.algorithm {
            Algorithm::Md5 => return lacking("its content address uses MD5, which is too weak"),
            Algorithm::Sha1 => &digest::SHA1_FOR_LEGACY_USE_ONLY,
            Algorithm::Sha256 => &digest::SHA256,
            Algorithm::Sha512 => &digest::SHA512,
        };
        Ok(Self::Hashing(address, Box::new(Context::new(algorithm))))
    }

    /// Takes the next piece of the NAR, and the part of it that is a plain file's content.
    pub(crate) fn update(&mut self, nar: &[u8], file: &[u8]) {
        if let Self::Hashing(address, context) = self {
            context.update(if address.method == Method::Recursive { nar } else { file });
        }
    }

    pub(crate) fn finish(self, is_plain_file: bool) -> Result<Proof, String> {
        match self {
            Self::Settled(proof) => Ok(proof),
            Self::Hashing(address, _) if address.method != Method::Recursive && !is_plain_file => {
                Err(format!("its content address {address} is for a plain file, which it is not"))
            }
            Self::Hashing(address, context) => match context.finish().as_ref() == address.hash {
                true => Ok(Proof::ContentAddressed),
                false => Err(format!("its content does not match its content address {address}")),
            },
        }
    }
}
