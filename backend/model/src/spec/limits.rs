//! How large a run may be. Each limit applies before the memory that it guards is taken.

use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;

use serde::{Deserialize, Deserializer, de};

use crate::units::Size;

/// The most jobs in a run.
pub const MAX_JOBS: usize = 1_000_000;
pub(super) const MAX_EDGES: usize = 10_000_000;
/// A directory counts as its files, once for each job that names it.
pub(super) const MAX_INPUTS: usize = 10_000_000;
/// A value of a few bytes takes some tens of them once it is read.
const MAX_VALUES: usize = 20_000_000;

// The most in each list of one job.
pub(super) const MAX_ARGUMENTS: usize = 100_000;
pub(super) const MAX_JOB_INPUTS: usize = 100_000;
pub(super) const MAX_VARIABLES: usize = 4096;
pub(super) const MAX_WORKERS: usize = 1024;
pub(super) const MAX_FEATURES: usize = 256;
pub(super) const MAX_RESOURCES: usize = 256;
pub(super) const MAX_PROGRAMS: usize = 32;

/// What a string in a job's list takes however short it is: once as read, and once as planned.
const ITEM_BYTES: usize = 112;
/// A name in `needs` is planned as a number.
const NEED_BYTES: usize = 64;
/// All lists together may take this many times the size of their run's JSON.
const MAX_GROWTH: usize = 12;
/// The lists of any run may take this much, however small its JSON is.
const FREE_BYTES: usize = 32 << 20;

/// Refuses JSON with too many values, or too many for its size. It counts commas, those in text too.
pub(super) fn check_values(json: &[u8]) -> Result<(), String> {
    if json.len() > MAX_VALUES && json.iter().filter(|byte| **byte == b',').count() > MAX_VALUES {
        return Err(format!("it may hold at most {MAX_VALUES} values; split it up"));
    }
    let (bytes, most) = (list_bytes(json), FREE_BYTES.max(MAX_GROWTH * json.len()));
    if bytes > most {
        let (size, most) = (Size(bytes as u64), Size(most as u64));
        return Err(format!(
            "its jobs' lists hold so many short items that they would take {size} of memory, and a run of this size may take {most}; split it up"
        ));
    }
    Ok(())
}

/// The memory for the strings in all jobs' lists, found without taking any.
fn list_bytes(json: &[u8]) -> usize {
    /// Within the run, its list of jobs and one job.
    const JOB_DEPTH: usize = 3;
    let (mut bytes, mut depth, mut item_bytes, mut at) = (0, 0_usize, ITEM_BYTES, 0);
    while let Some(byte) = json.get(at) {
        match byte {
            b'[' | b'{' => depth += 1,
            b']' | b'}' => (depth, item_bytes) = (depth.saturating_sub(1), ITEM_BYTES),
            b'"' => {
                if depth > JOB_DEPTH {
                    bytes += item_bytes;
                } else {
                    let is_needs = json[at..].starts_with(b"\"needs\"");
                    item_bytes = if is_needs { NEED_BYTES } else { ITEM_BYTES };
                }
                at += 1;
                while let Some(byte) = json.get(at).filter(|byte| **byte != b'"') {
                    at += if *byte == b'\\' { 2 } else { 1 };
                }
            }
            _ => {}
        }
        at += 1;
    }
    bytes
}

pub(super) fn too_long(most: usize) -> String {
    format!("may list at most {most}")
}

/// Reads a list, and stops at the first item beyond `MOST`.
pub(super) fn list<'de, const MOST: usize, T: Deserialize<'de>, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Vec<T>, D::Error> {
    let mut items = deserializer.deserialize_seq(List(MOST, too_long, PhantomData))?;
    items.shrink_to_fit();
    Ok(items)
}

/// Reads a map, and stops at the first entry beyond `MOST`.
pub(super) fn map<'de, const MOST: usize, T: Deserialize<'de>, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<BTreeMap<String, T>, D::Error> {
    deserializer.deserialize_map(Map(MOST, PhantomData))
}

/// A list of at most `MOST` names.
#[derive(Deserialize)]
#[serde(transparent)]
pub(super) struct ShortList<const MOST: usize>(
    #[serde(deserialize_with = "list::<MOST, _, _>")] pub(super) Vec<String>,
);

/// A value for each of at most `MOST` names.
#[derive(Deserialize)]
#[serde(transparent, bound = "T: Deserialize<'de>")]
pub(super) struct ShortMap<const MOST: usize, T>(
    #[serde(deserialize_with = "map::<MOST, _, _>")] pub(super) BTreeMap<String, T>,
);

pub(super) fn too_many(most: usize, things: &str) -> String {
    format!("a run may have at most {most} {things}; split it up")
}

pub(super) fn jobs<'de, T: Deserialize<'de>, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Vec<T>, D::Error> {
    deserializer.deserialize_seq(List(MAX_JOBS, |most| too_many(most, "jobs"), PhantomData))
}

/// The most items, and how to word that.
struct List<T>(usize, fn(usize) -> String, PhantomData<T>);

impl<'de, T: Deserialize<'de>> de::Visitor<'de> for List<T> {
    type Value = Vec<T>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a sequence")
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
        let (Self(most, refusal, _), mut items) = (self, Vec::new());
        while let Some(item) = list.next_element()? {
            if items.len() == most {
                return Err(de::Error::custom(refusal(most)));
            }
            items.push(item);
        }
        Ok(items)
    }
}

struct Map<T>(usize, PhantomData<T>);

impl<'de, T: Deserialize<'de>> de::Visitor<'de> for Map<T> {
    type Value = BTreeMap<String, T>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a map")
    }

    fn visit_map<A: de::MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let (Self(most, _), mut entries) = (self, BTreeMap::new());
        while let Some((key, value)) = map.next_entry()? {
            entries.insert(key, value);
            if entries.len() > most {
                return Err(de::Error::custom(too_long(most)));
            }
        }
        Ok(entries)
    }
}
