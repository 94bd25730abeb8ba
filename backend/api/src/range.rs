//! Which part of a file a request asks for, by its `Range` and conditional headers.

use std::ops::Range;

use axum::http::HeaderMap;
use axum::http::header::RANGE;
use headers::{ETag, HeaderMapExt, IfNoneMatch, IfRange};
use http_range::{HttpRange, HttpRangeParseError};

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Asked {
    Whole,
    Part(Range<u64>),
    /// The caller has this very file.
    Nothing,
    BeyondTheEnd,
}

impl Asked {
    /// HTTP lets a server answer with the whole file, as this does for several ranges or a
    /// malformed one.
    pub(crate) fn of(headers: &HeaderMap, etag: &str, file_bytes: u64) -> Self {
        let Ok(etag) = etag.parse::<ETag>() else { return Self::Whole };
        if headers.typed_get().is_some_and(|tags: IfNoneMatch| !tags.precondition_passes(&etag)) {
            return Self::Nothing;
        }
        let is_same_file = headers.typed_try_get::<IfRange>().is_ok_and(|condition| {
            condition.is_none_or(|condition| !condition.is_modified(Some(&etag), None))
        });
        let ranges = headers.get(RANGE).and_then(|it| it.to_str().ok()).filter(|_| is_same_file);
        match ranges.map(|ranges| HttpRange::parse(ranges, file_bytes)) {
            Some(Ok(ranges)) => match ranges[..] {
                [HttpRange { start, length: length @ 1.. }] => Self::Part(start..start + length),
                _ => Self::Whole,
            },
            Some(Err(HttpRangeParseError::NoOverlap)) => Self::BeyondTheEnd,
            Some(Err(HttpRangeParseError::InvalidRange)) | None => Self::Whole,
        }
    }
}

#[cfg(test)]
mod tests {
    use axum::http::header::{IF_NONE_MATCH, IF_RANGE};

    use super::*;

    #[test]
    fn the_headers_choose_a_part_of_ten_bytes() {
        for (headers, asked) in [
            (vec![], Asked::Whole),
            (vec![(RANGE, "bytes=3-")], Asked::Part(3..10)),
            (vec![(RANGE, "bytes=3-3")], Asked::Part(3..4)),
            (vec![(RANGE, "bytes=3-99")], Asked::Part(3..10)),
            (vec![(RANGE, "bytes=-2")], Asked::Part(8..10)),
            (vec![(RANGE, "bytes=-99")], Asked::Part(0..10)),
            (vec![(RANGE, "bytes=10-")], Asked::BeyondTheEnd),
            (vec![(RANGE, "bytes=0-18446744073709551615")], Asked::Part(0..10)),
            (vec![(RANGE, "bytes=5-2")], Asked::Whole),
            (vec![(RANGE, "bytes=0-1,4-5")], Asked::Whole),
            (vec![(RANGE, "lines=1-2")], Asked::Whole),
            (vec![(RANGE, "bytes=3-"), (IF_RANGE, "\"this\"")], Asked::Part(3..10)),
            (vec![(RANGE, "bytes=3-"), (IF_RANGE, "\"other\"")], Asked::Whole),
            (vec![(IF_NONE_MATCH, "\"other\", W/\"this\"")], Asked::Nothing),
            (vec![(IF_NONE_MATCH, "\"other\"")], Asked::Whole),
        ] {
            let map = headers.iter().map(|(name, value)| (name.clone(), value.parse().unwrap()));
            assert_eq!(Asked::of(&map.collect(), "\"this\"", 10), asked, "{headers:?}");
        }
    }
}
