//! Hashes as Nix writes them, and the store paths that it makes of them.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use ring::digest::{Context, SHA256};
use tally_model::Digest;
use tally_model::nix::{STORE_DIR, StorePath};

const BASE32_DIGITS: &[u8; 32] = b"0123456789abcdfghijklmnpqrsvwxyz";

/// Nix's own base 32, which starts from the last byte.
pub fn to_base32(bytes: &[u8]) -> String {
    let byte = |index: usize| u16::from(bytes.get(index).copied().unwrap_or(0));
    let digit = |position: usize| {
        let (index, shift) = (position * 5 / 8, position * 5 % 8);
        let value = ((byte(index) | (byte(index + 1) << 8)) >> shift) & 31;
        char::from(BASE32_DIGITS[usize::from(value)])
    };
    (0..base32_chars(bytes.len())).rev().map(digit).collect()
}

/// The reverse of [`to_base32`].
pub fn from_base32(text: &str) -> Option<Vec<u8>> {
    let mut bytes = Vec::with_capacity(text.len() * 5 / 8);
    let (mut pending, mut pending_bits) = (0, 0);
    for digit in text.bytes().rev() {
        pending |= BASE32_DIGITS.iter().position(|known| *known == digit)? << pending_bits;
        pending_bits += 5;
        if pending_bits >= 8 {
            bytes.push(pending as u8);
            (pending, pending_bits) = (pending >> 8, pending_bits - 8);
        }
    }
    (pending == 0 && base32_chars(bytes.len()) == text.len()).then_some(bytes)
}

fn base32_chars(bytes: usize) -> usize {
    (bytes * 8).div_ceil(5)
}

/// The SHA-256 of these bytes.
pub fn sha256(bytes: &[u8]) -> Digest {
    let mut hasher = Sha256::default();
    hasher.update(bytes);
    hasher.finish()
}

/// `sha256:` and base 32, as in a narinfo.
pub fn format_sha256(digest: &Digest) -> String {
    format!("sha256:{}", to_base32(&digest.0))
}

/// Reads a SHA-256 in base 16, 32 or 64, after `sha256:`, `sha256-` or nothing.
pub fn parse_sha256(text: &str) -> Result<Digest, String> {
    let digits = text.strip_prefix("sha256:").or(text.strip_prefix("sha256-")).unwrap_or(text);
    let bytes = decode(digits, 32).and_then(|bytes| bytes.try_into().ok());
    bytes
        .map(Digest)
        .ok_or_else(|| format!("{} is not a SHA-256 hash", crate::message::quoted(text)))
}

/// A hash of this many bytes, whose base shows in its length.
pub(crate) fn decode(digits: &str, bytes: usize) -> Option<Vec<u8>> {
    let decoded = match digits.len() {
        chars if chars == bytes * 2 => hex::decode(digits).ok(),
        chars if chars == base32_chars(bytes) => from_base32(digits),
        _ => BASE64_STANDARD.decode(digits).ok(),
    };
    decoded.filter(|decoded| decoded.len() == bytes)
}

/// The path of something of this kind, such as `source` or `output:dev`, hash and name.
pub(crate) fn store_path(kind: &str, hash: &[u8], name: &str) -> Result<StorePath, String> {
    let fingerprint = format!("{kind}:sha256:{}:{STORE_DIR}:{name}", hex::encode(hash));
    let mut folded = [0; 20];
    for (index, byte) in sha256(fingerprint.as_bytes()).0.into_iter().enumerate() {
        folded[index % 20] ^= byte;
    }
    StorePath::from_base_name(&format!("{}-{name}", to_base32(&folded)))
}

/// An incremental SHA-256 hasher.
#[derive(Clone)]
pub(crate) struct Sha256(Context);

impl Default for Sha256 {
    fn default() -> Self {
        Self(Context::new(&SHA256))
    }
}

impl Sha256 {
    pub(crate) fn update(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    pub(crate) fn finish(self) -> Digest {
        Digest(self.0.finish().as_ref().try_into().expect("a SHA-256 has 32 bytes"))
    }
}
