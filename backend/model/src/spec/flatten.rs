//! Reads a job's demands from among the fields of the struct that holds them.
//!
//! Serde's own `flatten` would first copy the fields, before any limit on their size applies, and
//! would lose the place of an error and the names to suggest for a misspelt field.

use std::fmt;

use serde::de::value::StrDeserializer;
use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, Visitor};

use super::demands::{DemandField, Demands};

/// Gives a derived `Deserialize` its own fields, and puts the demands aside.
pub(super) struct WithDemands<'a, D>(pub(super) D, pub(super) &'a mut Demands);

impl<'de, D: Deserializer<'de>> Deserializer<'de> for WithDemands<'_, D> {
    type Error = D::Error;

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        own: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, D::Error> {
        self.0.deserialize_map(Fields { inner: visitor, own, demands: self.1, seen: 0 })
    }

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        self.0.deserialize_any(visitor)
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit
        unit_struct newtype_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}

/// Wraps first the struct's visitor, and then the map that it is given.
struct Fields<'a, T> {
    inner: T,
    own: &'static [&'static str],
    demands: &'a mut Demands,
    /// A bit for each demand that has been read.
    seen: u32,
}

impl<'de, V: Visitor<'de>> Visitor<'de> for Fields<'_, V> {
    type Value = V::Value;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.inner.expecting(formatter)
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<V::Value, A::Error> {
        let Self { inner, own, demands, seen } = self;
        inner.visit_map(Fields { inner: map, own, demands, seen })
    }
}

impl<'de, A: MapAccess<'de>> MapAccess<'de> for Fields<'_, A> {
    type Error = A::Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, A::Error> {
        loop {
            match self.inner.next_key_seed(KeyAmong(self.own))? {
                None => return Ok(None),
                Some(Key::Own(name)) => {
                    return seed.deserialize(StrDeserializer::new(name)).map(Some);
                }
                Some(Key::Demand(field)) if self.seen & 1 << field as u32 != 0 => {
                    return Err(Error::duplicate_field(field.as_str()));
                }
                Some(Key::Demand(field)) => {
                    self.seen |= 1 << field as u32;
                    self.demands.read(field, &mut self.inner)?;
                }
            }
        }
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, A::Error> {
        self.inner.next_value_seed(seed)
    }
}

enum Key {
    Own(&'static str),
    Demand(DemandField),
}

/// Reads the name of a demand, or of one of these fields.
struct KeyAmong(&'static [&'static str]);

impl<'de> DeserializeSeed<'de> for KeyAmong {
    type Value = Key;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Key, D::Error> {
        deserializer.deserialize_identifier(self)
    }
}

impl Visitor<'_> for KeyAmong {
    type Value = Key;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("the name of a field")
    }

    fn visit_str<E: Error>(self, name: &str) -> Result<Key, E> {
        let (own, demands) = (self.0.iter().copied(), DemandField::ALL.iter().copied());
        let found = own.clone().find(|field| *field == name).map(Key::Own);
        let found =
            found.or_else(|| demands.clone().find(|it| it.as_str() == name).map(Key::Demand));
        found.ok_or_else(|| {
            let known = Vec::from_iter(own.chain(demands.map(DemandField::as_str))).join("`, `");
            E::custom(format!("unknown field `{name}`, expected one of `{known}`"))
        })
    }
}

/// Implements `Serialize` and `Deserialize` for a struct with a field `demands`, from what serde
/// derives for it under `remote = "Self"`.
macro_rules! with_demands {
    ($name:ty) => {
        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                Self::serialize(self, serializer)
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let mut demands = Default::default();
                let own = Self::deserialize($crate::spec::flatten::WithDemands(
                    deserializer,
                    &mut demands,
                ))?;
                Ok(Self { demands, ..own })
            }
        }
    };
}
pub(super) use with_demands;
