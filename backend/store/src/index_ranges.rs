//! Lists runs or jobs of some states and projects without passing over any others.
//!
//! Each table has one index for this, by state, project and id. A range is the part of it for one
//! state and project, and a list is a merge of ranges.

use std::ops::RangeInclusive;

use crate::error::Result;
use crate::statement::{Dialect, Statement, values};
use crate::{Scope, Store};

/// SQLite allows 500 terms in a compound query.
const MOST_MERGED: usize = 256;

#[derive(Clone, Copy)]
pub(crate) enum Listed {
    Runs,
    /// All of them, or those that one run submitted.
    Jobs(Option<i64>),
}

#[derive(Clone, Copy)]
pub(crate) enum Order {
    OldestFirst,
    NewestFirst,
}

pub(crate) struct IndexRanges {
    dialect: Dialect,
    listed: Listed,
    ranges: Vec<(&'static str, i64)>,
}

impl Store {
    pub(crate) async fn ranges(
        &self,
        listed: Listed,
        scope: &Scope,
        states: impl IntoIterator<Item = &'static str>,
    ) -> Result<IndexRanges> {
        let run = if let Listed::Jobs(run) = listed { run } else { None };
        let projects = scope
            .limit(Statement::new(
                "SELECT project FROM (SELECT id AS project FROM projects) AS p WHERE 1 = 1",
            ))
            .and_if(" AND project = (SELECT project FROM runs WHERE id = ?)", run);
        let projects: Vec<i64> = self.all(projects, |row| row.next()).await?;
        let of_state = |state| projects.iter().map(move |project| (state, *project));
        let ranges = states.into_iter().flat_map(of_state).collect();
        Ok(IndexRanges { dialect: self.dialect, listed, ranges })
    }
}

impl IndexRanges {
    /// A query for the first ids in a range, as the column `found`.
    pub(crate) fn first(&self, ids: RangeInclusive<i64>, order: Order, limit: u32) -> Statement {
        let order = match order {
            Order::OldestFirst => " ORDER BY found LIMIT ?",
            Order::NewestFirst => " ORDER BY found DESC LIMIT ?",
        };
        let cut = |list: Statement| list.and(order, values![limit]);
        let enclose =
            |list| Statement::new("SELECT found FROM (").and_all(list).and(") AS part", []);
        let merge = |lists: &mut dyn Iterator<Item = Statement>| {
            let all = lists.reduce(|all, list| all.and(" UNION ALL ", []).and_all(list));
            cut(all.unwrap_or_else(|| Statement::new("SELECT id AS found FROM runs WHERE 1 = 0")))
        };
        // SQLite merges lazily only ranges without an order of their own, PostgreSQL only those with.
        let range = |range| match self.dialect {
            Dialect::Sqlite => self.range(range, &ids),
            Dialect::Postgres => enclose(cut(self.range(range, &ids))),
        };
        let group = |ranges| enclose(merge(&mut <[_]>::iter(ranges).map(range)));
        merge(&mut self.ranges.chunks(MOST_MERGED).map(group))
    }

    fn range(&self, &(state, project): &(&str, i64), ids: &RangeInclusive<i64>) -> Statement {
        let (id, in_range) = match self.dialect {
            Dialect::Sqlite => ("SELECT id AS found", " AND id BETWEEN ? AND ?"),
            Dialect::Postgres => ("SELECT id + 0 AS found", " AND id + 0 BETWEEN ? AND ?"),
        };
        let visible = match self.listed {
            Listed::Runs => Statement::new(id).and(" FROM runs WHERE hidden = 0", []),
            // The sum keeps the planner from the index by run, which knows nothing of states.
            Listed::Jobs(run) => Statement::new(id)
                .and(" FROM jobs WHERE run NOT IN (SELECT id FROM runs WHERE hidden = 1)", [])
                .and_if(" AND run + 0 = ?", run),
        };
        visible
            .and(" AND state = ? AND project = ?", values![state, project])
            .and(in_range, values![*ids.start(), *ids.end()])
    }
}

/// The ids that follow a page of a list that is newest first.
pub(crate) fn before(after: Option<i64>) -> RangeInclusive<i64> {
    1..=after.map_or(i64::MAX, |after| after.saturating_sub(1))
}
