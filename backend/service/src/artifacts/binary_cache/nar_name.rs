//! The names of the files under `/cache/nar`.

use tally_model::Digest;
use tally_model::nix::PathInfo;
use tally_nix::hash::{from_base32, to_base32};

const ENDING: &str = ".nar.zst";

/// What a name stands for.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum NarName<'a> {
    /// `HASH-NARHASH.nar.zst`. A path that expires and is built again may hold other bytes, while
    /// clients keep its narinfo for 30 days and proxies its NAR for longer. Without the NAR's hash,
    /// the name stands for whatever the path holds now.
    OfPath { hash_part: &'a str, nar_hash: Option<Digest> },
    /// `FILEHASH.nar.xz` or the like, as `nix copy` names what it uploads.
    Uploaded(Digest),
}

impl<'a> NarName<'a> {
    /// The URL in a path's narinfo.
    pub(super) fn url_of(info: &PathInfo) -> String {
        format!("nar/{}-{}{ENDING}", info.path.hash_part(), to_base32(&info.nar_hash.0))
    }

    pub(super) fn parse(name: &'a str) -> Option<Self> {
        if let Some(file_hash) = digest(name.split_once(".nar")?.0) {
            return Some(Self::Uploaded(file_hash));
        }
        let stem = name.strip_suffix(ENDING)?;
        Some(match stem.split_once('-') {
            Some((hash_part, hash)) => Self::OfPath { hash_part, nar_hash: Some(digest(hash)?) },
            None => Self::OfPath { hash_part: stem, nar_hash: None },
        })
    }
}

fn digest(base32: &str) -> Option<Digest> {
    from_base32(base32)?.try_into().ok().map(Digest)
}
