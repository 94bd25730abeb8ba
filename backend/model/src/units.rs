//! Sizes and durations as people write and read them.

use std::{fmt, str::FromStr, time::Duration};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use utoipa::ToSchema;

/// A number of bytes, read from a number or from text such as `2GiB`, `2 GB` or `2G`.
///
/// `GB` is 10^9; `GiB` and a bare `G` are 2^30. It is shown rounded, and serialised exactly.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, ToSchema)]
#[schema(value_type = Value, examples("2GiB", 2147483648_u64))]
pub struct Size(pub u64);

impl FromStr for Size {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let invalid = || format!("{text:?} is not a size; write it like 512MiB or 2GB");
        let trimmed = text.trim();
        let (number, unit) =
            trimmed.split_at(trimmed.find(char::is_alphabetic).unwrap_or(trimmed.len()));
        let number: f64 = number.trim().parse().map_err(|_| invalid())?;
        let unit = unit.to_ascii_lowercase();
        let factor = match unit.as_bytes() {
            [] | [b'b'] => 1.0,
            [prefix, rest @ ..] => {
                let power =
                    b"kmgtp".iter().position(|known| known == prefix).ok_or_else(invalid)?;
                let base: f64 = match rest {
                    b"b" => 1000.0,
                    b"" | b"i" | b"ib" => 1024.0,
                    _ => return Err(invalid()),
                };
                base.powi(power as i32 + 1)
            }
        };
        let bytes = (number * factor).round();
        if (0.0..i64::MAX as f64).contains(&bytes) {
            Ok(Self(bytes as u64))
        } else {
            Err(invalid())
        }
    }
}

impl fmt::Display for Size {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut value = self.0 as f64;
        let mut unit = "B";
        for larger in ["KiB", "MiB", "GiB", "TiB", "PiB"] {
            if value >= 1024.0 {
                (value, unit) = (value / 1024.0, larger);
            }
        }
        let rounded = if value < 100.0 { (value * 10.0).round() / 10.0 } else { value.round() };
        formatter.pad(&format!("{rounded} {unit}"))
    }
}

impl<'de> Deserialize<'de> for Size {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        number_or_text(deserializer, "a size, such as \"2GiB\" or a number of bytes")
    }
}

/// A duration, read from a number of seconds or from text such as `90s`, `10m` or `1h 30m`.
///
/// It is shown rounded, and serialised as seconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, ToSchema)]
#[schema(value_type = Value, examples("10m", 600))]
pub struct Span(pub Duration);

impl Span {
    /// This many seconds; zero for a negative number or one that is not a number.
    pub fn from_secs(secs: f64) -> Self {
        Self(Duration::try_from_secs_f64(secs.max(0.0)).unwrap_or(Duration::MAX))
    }
}

impl FromStr for Span {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        const LONGEST: Duration = Duration::from_secs(100 * 365 * 86_400);
        let parsed = match text.trim().parse::<f64>() {
            Ok(secs) => Duration::try_from_secs_f64(secs).ok(),
            // Case stays as written: `10M` would be months, and must not pass for minutes.
            Err(_) if text.contains('M') => None,
            Err(_) => humantime::parse_duration(text.trim()).ok(),
        };
        let invalid = || format!("{text:?} is not a duration; write it like 90s, 10m or 2h");
        parsed.filter(|span| *span <= LONGEST).map(Self).ok_or_else(invalid)
    }
}

impl fmt::Display for Span {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let exact = self.0.as_secs_f64();
        let secs = exact.round() as u64;
        let two_units = |large, large_unit, small, small_unit| match small {
            0 => format!("{large} {large_unit}"),
            _ => format!("{large} {large_unit} {small} {small_unit}"),
        };
        formatter.pad(&match secs {
            _ if exact < 0.9995 => format!("{:.0} ms", exact * 1000.0),
            0..10 => format!("{} s", (exact * 10.0).round() / 10.0),
            10..60 => format!("{secs} s"),
            60..3600 => two_units(secs / 60, "min", secs % 60, "s"),
            3600..86_400 => two_units(secs / 3600, "h", secs % 3600 / 60, "min"),
            _ => two_units(secs / 86_400, "d", secs % 86_400 / 3600, "h"),
        })
    }
}

impl Serialize for Span {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_f64(self.0.as_secs_f64())
    }
}

impl<'de> Deserialize<'de> for Span {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        number_or_text(deserializer, "a duration, such as \"10m\" or a number of seconds")
    }
}

fn number_or_text<'de, D, T>(deserializer: D, expected: &str) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: FromStr<Err = String>,
{
    match serde_json::Value::deserialize(deserializer)? {
        serde_json::Value::String(text) => text.parse(),
        serde_json::Value::Number(number) => {
            number.as_f64().unwrap_or(f64::NAN).to_string().parse()
        }
        _ => Err(format!("expected {expected}")),
    }
    .map_err(de::Error::custom)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_parse() {
        let cases = [
            ("2GiB", 2 << 30),
            ("2 gib", 2 << 30),
            ("2G", 2 << 30),
            ("2 GB", 2_000_000_000),
            ("1.5KiB", 1536),
            ("17", 17),
            ("17 B", 17),
        ];
        for (text, bytes) in cases {
            assert_eq!(text.parse(), Ok(Size(bytes)), "{text}");
        }
        for text in ["", "GiB", "-1", "2 GiBs", "1,5G", "2X", "99999999P", "nan", "2é"] {
            assert!(text.parse::<Size>().is_err(), "{text}");
        }
    }

    #[test]
    fn spans_parse() {
        for (text, secs) in [("10m", 600.0), ("1h 30m", 5400.0), ("0.5", 0.5), ("250ms", 0.25)] {
            assert_eq!(text.parse(), Ok(Span::from_secs(secs)), "{text}");
        }
        for text in ["", "-1", "soon", "10M", "inf", "1e18"] {
            assert!(text.parse::<Span>().is_err(), "{text}");
        }
    }

    #[test]
    fn both_are_shown_rounded() {
        let sizes = [0, 1536, 40 << 30, 333_333_333].map(|bytes| Size(bytes).to_string());
        assert_eq!(sizes, ["0 B", "1.5 KiB", "40 GiB", "318 MiB"]);
        let spans =
            [0.012, 1.26, 59.7, 300.0, 3725.0].map(|secs| Span::from_secs(secs).to_string());
        assert_eq!(spans, ["12 ms", "1.3 s", "1 min", "5 min", "1 h 2 min"]);
    }
}
