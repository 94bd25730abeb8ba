//! Ed25519 keys and signatures in Nix's format, `name:base64`.

use std::sync::Arc;
use std::{fmt, str::FromStr};

use base64::prelude::{BASE64_STANDARD, Engine as _};
use ring::rand::{SystemRandom, generate};
use ring::signature::{ED25519, Ed25519KeyPair, KeyPair, UnparsedPublicKey};
use serde::{Deserialize, Serialize};
use tally_model::nix::{PathInfo, StorePath};

use crate::hash::format_sha256;

const MAX_NAME_BYTES: usize = 128;

/// What a signature covers: the path, its NAR's hash and size, and its references.
fn fingerprint(info: &PathInfo) -> String {
    let mut references: Vec<_> = info.references.iter().map(StorePath::as_str).collect();
    references.sort_unstable();
    references.dedup();
    let hash = format_sha256(&info.nar_hash);
    format!("1;{};{hash};{};{}", info.path, info.nar_bytes, references.join(","))
}

/// Whether one of these keys signed the path.
pub fn is_signed(info: &PathInfo, keys: &[PublicKey]) -> bool {
    keys.iter().any(|key| key.has_signed(info))
}

/// A key that checks signatures, written as `trusted-public-keys` takes it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct PublicKey {
    name: String,
    bytes: [u8; 32],
}

impl PublicKey {
    /// The key's name, such as `cache.example.org-1`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether one of the path's signatures is a good one by this key.
    pub fn has_signed(&self, info: &PathInfo) -> bool {
        let key = UnparsedPublicKey::new(&ED25519, self.bytes);
        let signatures = info.signatures.iter().filter_map(|text| decode::<64>(text));
        signatures
            .filter(|(name, _)| *name == self.name)
            .any(|(_, signature)| key.verify(fingerprint(info).as_bytes(), &signature).is_ok())
    }
}

impl FromStr for PublicKey {
    type Err = String;

    /// The error leaves the text out, since that may be a secret key given by mistake.
    fn from_str(text: &str) -> Result<Self, String> {
        match decode(text) {
            Some((name, bytes)) => Ok(Self { name: name.into(), bytes }),
            None if decode::<64>(text).is_some() => {
                Err("this is a secret key; give the public key that belongs to it".into())
            }
            None => Err("a public key is a name, a colon and 44 characters of base 64".into()),
        }
    }
}

impl TryFrom<String> for PublicKey {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl fmt::Display for PublicKey {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&encode(&self.name, &self.bytes))
    }
}

impl From<PublicKey> for String {
    fn from(key: PublicKey) -> Self {
        key.to_string()
    }
}

/// A key that signs, read as `nix-store --generate-binary-cache-key` writes it.
#[derive(Clone)]
pub struct SecretKey {
    public: PublicKey,
    seed: [u8; 32],
    pair: Arc<Ed25519KeyPair>,
}

impl SecretKey {
    /// A new random key.
    pub fn generate(name: &str) -> Result<Self, String> {
        if !is_name(name) {
            return Err(format!(
                "a key's name has 1 to {MAX_NAME_BYTES} bytes, and no colon or white space"
            ));
        }
        let seed = generate(&SystemRandom::new()).map_err(|_| "there are no random numbers")?;
        Ok(Self::from_seed(name, seed.expose()))
    }

    pub fn public_key(&self) -> &PublicKey {
        &self.public
    }

    /// The content of the key's file.
    pub fn reveal(&self) -> String {
        encode(&self.public.name, &[self.seed, self.public.bytes].concat())
    }

    /// Signs a path.
    pub fn sign(&self, info: &PathInfo) -> String {
        encode(&self.public.name, self.pair.sign(fingerprint(info).as_bytes()).as_ref())
    }

    fn from_seed(name: &str, seed: [u8; 32]) -> Self {
        let pair = Ed25519KeyPair::from_seed_unchecked(&seed).expect("any 32 bytes are a seed");
        let bytes = pair.public_key().as_ref().try_into().expect("a public key has 32 bytes");
        Self { public: PublicKey { name: name.into(), bytes }, seed, pair: Arc::new(pair) }
    }
}

impl FromStr for SecretKey {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let key = decode::<64>(text).and_then(|(name, bytes)| {
            let key = Self::from_seed(name, *bytes.first_chunk()?);
            bytes.ends_with(&key.public.bytes).then_some(key)
        });
        key.ok_or_else(|| {
            "this is not a secret key; make one with `nix-store --generate-binary-cache-key`".into()
        })
    }
}

impl fmt::Debug for SecretKey {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("SecretKey").field("name", &self.public.name).finish_non_exhaustive()
    }
}

fn is_name(name: &str) -> bool {
    let is_odd = |letter: char| letter == ':' || letter.is_whitespace() || letter.is_control();
    (1..=MAX_NAME_BYTES).contains(&name.len()) && !name.contains(is_odd)
}

fn encode(name: &str, bytes: &[u8]) -> String {
    format!("{name}:{}", BASE64_STANDARD.encode(bytes))
}

fn decode<const BYTES: usize>(text: &str) -> Option<(&str, [u8; BYTES])> {
    let (name, digits) = text.trim().split_once(':').filter(|(name, _)| is_name(name))?;
    Some((name, BASE64_STANDARD.decode(digits).ok()?.try_into().ok()?))
}
