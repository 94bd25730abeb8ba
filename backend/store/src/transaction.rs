//! A transaction as a list of statements. It borrows nothing, so the writer can finish it alone.

use crate::columns::Columns;
use crate::statement::{Statement, Value};

/// Each statement has a power of two of rows up to this. That keeps the shapes few enough for
/// those in frequent use to stay prepared in sqlx's cache of 100.
const MAX_ROWS: usize = 256;

/// The SQL before and after a list of rows.
pub(crate) type Template = (&'static str, &'static str);

#[derive(Default)]
#[must_use]
pub(crate) struct Transaction {
    pub(crate) steps: Vec<(Step, Statement)>,
}

#[derive(PartialEq, Eq)]
pub(crate) enum Step {
    Execute,
    /// The statement's row goes to the caller.
    Fetch,
    /// The later steps are skipped unless the statement changes a row.
    Guard,
}

#[derive(Default)]
pub(crate) struct Committed {
    pub(crate) changed_rows: u64,
    /// The row of the last [`Step::Fetch`].
    pub(crate) row: Option<Columns>,
}

impl Transaction {
    pub(crate) fn of(statements: impl IntoIterator<Item = Statement>) -> Self {
        Self { steps: statements.into_iter().map(|it| (Step::Execute, it)).collect() }
    }

    pub(crate) fn fetching(statement: Statement) -> Self {
        Self { steps: vec![(Step::Fetch, statement)] }
    }

    pub(crate) fn guarded_by(statement: Statement) -> Self {
        Self { steps: vec![(Step::Guard, statement)] }
    }

    pub(crate) fn execute(&mut self, statement: Statement) {
        self.steps.push((Step::Execute, statement));
    }

    /// Adds the statements that apply a template to a row for each item.
    pub(crate) fn rows<T, Row: IntoIterator<Item = Value>>(
        &mut self,
        (before, after): Template,
        mut items: &[T],
        row: fn(&T) -> Row,
    ) {
        while let Some(power) = items.len().min(MAX_ROWS).checked_ilog2() {
            let (chunk, rest) = items.split_at(1 << power);
            let mut statement = Statement::new(before);
            for (index, item) in chunk.iter().enumerate() {
                statement =
                    statement.and(if index == 0 { "" } else { ", " }, []).and_tuple(row(item));
            }
            self.execute(statement.and(after, []));
            items = rest;
        }
    }
}
