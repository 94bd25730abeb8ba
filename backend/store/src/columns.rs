//! Reads a row from left to right.

use std::fmt::Display;
use std::str::FromStr;

use serde::de::DeserializeOwned;
use sqlx::any::AnyRow;
use sqlx::{Any, Column, Decode, Row, Type};
use tally_model::Timestamp;

use crate::StoreError;
use crate::error::Result;

pub(crate) struct Columns {
    row: AnyRow,
    read: usize,
}

impl Columns {
    pub(crate) fn new(row: AnyRow) -> Self {
        Self { row, read: 0 }
    }

    pub(crate) fn next<T: for<'row> Decode<'row, Any> + Type<Any>>(&mut self) -> Result<T> {
        self.read += 1;
        self.row.try_get(self.read - 1).map_err(|error| self.damaged(error))
    }

    pub(crate) fn flag(&mut self) -> Result<bool> {
        Ok(self.next::<i64>()? != 0)
    }

    pub(crate) fn count(&mut self) -> Result<u32> {
        self.next::<i64>()?.try_into().map_err(|error| self.damaged(error))
    }

    pub(crate) fn sum(&mut self) -> Result<u64> {
        self.next::<i64>()?.try_into().map_err(|error| self.damaged(error))
    }

    pub(crate) fn time(&mut self) -> Result<Timestamp> {
        self.next().map(Timestamp::from_micros)
    }

    pub(crate) fn optional_time(&mut self) -> Result<Option<Timestamp>> {
        Ok(self.next::<Option<i64>>()?.map(Timestamp::from_micros))
    }

    pub(crate) fn word<T: FromStr<Err: Display>>(&mut self) -> Result<T> {
        self.next::<String>()?.parse().map_err(|error| self.damaged(error))
    }

    /// SQL's null is read as JSON's.
    pub(crate) fn json<T: DeserializeOwned>(&mut self) -> Result<T> {
        let text: Option<String> = self.next()?;
        serde_json::from_str(text.as_deref().unwrap_or("null")).map_err(|error| self.damaged(error))
    }

    fn damaged(&self, problem: impl Display) -> StoreError {
        let column = self.row.try_column(self.read - 1).map_or("?", Column::name);
        let id = self.row.try_get::<i64, _>(0).map(|id| format!(" of the row with id {id}"));
        StoreError::Damaged(format!("the column `{column}`{}: {problem}", id.unwrap_or_default()))
    }
}
