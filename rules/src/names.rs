//! What a job or a worker is called, and its labels.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use serde::de::value::{MapAccessDeserializer, StringDeserializer};
use serde::de::{DeserializeSeed, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use tally_model::Labels;

/// The names of a job. A worker has only `name` and `labels`.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Names {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub package: Option<String>,
    /// The project that owns it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project: Option<String>,
    /// The task of that project's run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task: Option<String>,
    /// The system that it asks for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub system: Option<String>,
    #[serde(skip_serializing_if = "Labels::is_empty")]
    pub labels: Labels,
}

/// A view with the names that it would borrow. In a snapshot, the fields of both stand side by side.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Named<View> {
    #[serde(flatten)]
    pub view: View,
    #[serde(flatten)]
    pub names: Names,
}

impl<View> Deref for Named<View> {
    type Target = View;

    fn deref(&self) -> &View {
        &self.view
    }
}

impl<View> DerefMut for Named<View> {
    fn deref_mut(&mut self) -> &mut View {
        &mut self.view
    }
}

/// Serde's own `flatten` would let a misspelt field pass, and lose the place of an error.
impl<'de, View: Deserialize<'de>> Deserialize<'de> for Named<View> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Fields<View>(PhantomData<View>);

        impl<'de, View: Deserialize<'de>> Visitor<'de> for Fields<View> {
            type Value = Named<View>;

            fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Named<View>, A::Error> {
                let mut names = Names::default();
                let others = MapAccessDeserializer::new(WithoutNames(map, &mut names));
                Ok(Named { view: View::deserialize(others)?, names })
            }
        }
        deserializer.deserialize_map(Fields(PhantomData))
    }
}

/// Puts the names in a map aside, and passes the other fields on.
struct WithoutNames<'a, A>(A, &'a mut Names);

impl<'de, A: MapAccess<'de>> MapAccess<'de> for WithoutNames<'_, A> {
    type Error = A::Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, A::Error> {
        let Self(map, names) = self;
        while let Some(key) = map.next_key::<String>()? {
            match &*key {
                "name" => names.name = map.next_value()?,
                "package" => names.package = map.next_value()?,
                "project" => names.project = map.next_value()?,
                "task" => names.task = map.next_value()?,
                "system" => names.system = map.next_value()?,
                "labels" => names.labels = map.next_value()?,
                _ => return seed.deserialize(StringDeserializer::new(key)).map(Some),
            }
        }
        Ok(None)
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, A::Error> {
        self.0.next_value_seed(seed)
    }
}
