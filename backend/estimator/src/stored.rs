//! How the parts of an estimator that come from other crates are serialised.

/// The capacity, and the entries from the least recently used on.
pub(crate) mod lru {
    use std::hash::Hash;

    use hashlink::LruCache;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub(crate) fn serialize<K: Serialize, V: Serialize, S: Serializer>(
        cache: &LruCache<K, V>,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        (cache.capacity(), Vec::from_iter(cache.iter())).serialize(serializer)
    }

    pub(crate) fn deserialize<'de, K, V, D>(deserializer: D) -> Result<LruCache<K, V>, D::Error>
    where
        K: Deserialize<'de> + Eq + Hash,
        V: Deserialize<'de>,
        D: Deserializer<'de>,
    {
        let (capacity, entries) = <(usize, Vec<(K, V)>)>::deserialize(deserializer)?;
        let mut cache = LruCache::new(capacity);
        cache.extend(entries);
        Ok(cache)
    }
}

/// The numbers, column by column.
pub(crate) mod matrix {
    use nalgebra::SMatrix;
    use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

    pub(crate) fn serialize<const ROWS: usize, const COLUMNS: usize, S: Serializer>(
        matrix: &SMatrix<f64, ROWS, COLUMNS>,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        matrix.as_slice().serialize(serializer)
    }

    pub(crate) fn deserialize<
        'de,
        const ROWS: usize,
        const COLUMNS: usize,
        D: Deserializer<'de>,
    >(
        deserializer: D,
    ) -> Result<SMatrix<f64, ROWS, COLUMNS>, D::Error> {
        match Vec::<f64>::deserialize(deserializer)? {
            numbers if numbers.len() == ROWS * COLUMNS => Ok(SMatrix::from_column_slice(&numbers)),
            numbers => Err(de::Error::invalid_length(numbers.len(), &"a whole matrix")),
        }
    }
}
