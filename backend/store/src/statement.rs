//! SQL with its values. Only `&'static str` becomes SQL, so users' text can only ever be a value.

use std::fmt::Write;

use serde::Serialize;
use sqlx::any::AnyArguments;
use sqlx::query::Query;
use sqlx::{Any, AssertSqlSafe};
use tally_model::Timestamp;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dialect {
    Sqlite,
    Postgres,
}

/// SQL with a `?` for each value.
pub(crate) struct Statement {
    sql: String,
    values: Vec<Value>,
}

/// A null has a type too, which PostgreSQL goes by when it prepares a statement.
pub(crate) enum Value {
    Integer(Option<i64>),
    Real(Option<f64>),
    Text(Option<String>),
    Bytes(Option<Vec<u8>>),
}

/// A list of values of mixed types.
macro_rules! values {
    ($($value:expr),* $(,)?) => { [$($crate::statement::Value::from($value)),*] };
}
pub(crate) use values;

impl Statement {
    pub(crate) fn new(sql: &'static str) -> Self {
        Self { sql: sql.into(), values: Vec::new() }
    }

    pub(crate) fn with(sql: &'static str, values: impl IntoIterator<Item = Value>) -> Self {
        Self::new(sql).and("", values)
    }

    /// Appends SQL, and the values for its `?`s.
    pub(crate) fn and(
        mut self,
        sql: &'static str,
        values: impl IntoIterator<Item = Value>,
    ) -> Self {
        self.sql.push_str(sql);
        self.values.extend(values);
        self
    }

    /// Appends another statement.
    pub(crate) fn and_all(mut self, other: Self) -> Self {
        self.sql.push_str(&other.sql);
        self.and("", other.values)
    }

    /// Appends a condition with one `?`, if there is a value for it.
    pub(crate) fn and_if(self, sql: &'static str, value: Option<impl Into<Value>>) -> Self {
        match value {
            Some(value) => self.and(sql, [value.into()]),
            None => self,
        }
    }

    /// Appends `(?, ?, …)` for one or more values.
    pub(crate) fn and_tuple(mut self, values: impl IntoIterator<Item = Value>) -> Self {
        for (index, value) in values.into_iter().enumerate() {
            self = self.and(if index == 0 { "(?" } else { ", ?" }, [value]);
        }
        self.and(")", [])
    }

    /// Appends a list for `IN`. It starts with 0, which no row has, since it may not be empty.
    pub(crate) fn and_ids(self, ids: impl IntoIterator<Item = i64>) -> Self {
        self.and_tuple([0].into_iter().chain(ids).map(Value::from))
    }

    pub(crate) fn query(self, dialect: Dialect) -> Query<'static, Any, AnyArguments> {
        // SQLite takes `$1` too, but looks each one up by a linear search.
        let sql = if dialect == Dialect::Postgres { numbered(&self.sql) } else { self.sql };
        self.values.into_iter().fold(sqlx::query(AssertSqlSafe(sql)), |query, value| match value {
            Value::Integer(integer) => query.bind(integer),
            Value::Real(real) => query.bind(real),
            Value::Text(text) => query.bind(text),
            Value::Bytes(bytes) => query.bind(bytes),
        })
    }
}

fn numbered(sql: &str) -> String {
    let mut numbered = String::with_capacity(2 * sql.len());
    for (number, part) in sql.split('?').enumerate() {
        if number > 0 {
            write!(numbered, "${number}").expect("a string takes any text");
        }
        numbered.push_str(part);
    }
    numbered
}

pub(crate) fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("records have only strings for keys")
}

macro_rules! conversions {
    ($($type:ty => $variant:ident($convert:expr),)*) => {$(
        impl From<$type> for Value {
            fn from(value: $type) -> Self {
                Some(value).into()
            }
        }

        impl From<Option<$type>> for Value {
            fn from(value: Option<$type>) -> Self {
                Self::$variant(value.map($convert))
            }
        }
    )*};
}

conversions! {
    i64 => Integer(i64::from),
    u32 => Integer(i64::from),
    bool => Integer(i64::from),
    u64 => Integer(u64::cast_signed),
    Timestamp => Integer(Timestamp::micros),
    f64 => Real(f64::from),
    String => Text(String::from),
    &str => Text(String::from),
    &[u8] => Bytes(Vec::from),
}
