//! The logs whose ends the service holds in memory, so that the next one knows what was lost.

use tally_model::AttemptId;

use crate::Store;
use crate::error::Result;
use crate::statement::{Statement, values};
use crate::transaction::Transaction;

impl Store {
    /// Notes that a log's end is held back.
    pub async fn note_truncated_log(&self, attempt: AttemptId) -> Result<()> {
        let sql = "INSERT INTO cut_logs (attempt) VALUES (?) ON CONFLICT DO NOTHING";
        self.write(Transaction::of([Statement::with(sql, values![attempt.0])])).await
    }

    /// Notes that a log is closed.
    pub async fn forget_truncated_log(&self, attempt: AttemptId) -> Result<()> {
        let sql = "DELETE FROM cut_logs WHERE attempt = ?";
        self.write(Transaction::of([Statement::with(sql, values![attempt.0])])).await
    }

    /// The logs that were noted and not closed.
    pub async fn truncated_logs(&self) -> Result<Vec<AttemptId>> {
        let sql = "SELECT attempt FROM cut_logs";
        self.all(Statement::new(sql), |row| row.next().map(AttemptId)).await
    }
}
