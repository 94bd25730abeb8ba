//! What the cache knew of the paths that have left it while others may still refer to them.

use tally_model::nix::{PathInfo, StorePath};

use crate::Store;
use crate::columns::Columns;
use crate::error::Result;
use crate::statement::{Statement, values};
use crate::transaction::{Template, Transaction};

const REMEMBER: Template = (
    "INSERT INTO lost_paths (hash, info) SELECT hash, info FROM paths WHERE hash IN (VALUES ",
    ") ON CONFLICT (hash) DO UPDATE SET info = excluded.info",
);
const FORGET_RETURNED: &str = "DELETE FROM lost_paths WHERE EXISTS (
    SELECT 1 FROM paths WHERE paths.hash = lost_paths.hash)";

impl Store {
    /// Remembers what is known of paths that are about to be deleted.
    pub async fn remember_paths(&self, paths: &[StorePath]) -> Result<()> {
        let mut transaction = Transaction::default();
        transaction.execute(Statement::new(FORGET_RETURNED));
        transaction.rows(REMEMBER, paths, |path| values![path.hash_part()]);
        self.write(transaction).await
    }

    /// What a new NAR under each of these hash parts would follow: an upstream's offer, or a path
    /// that is remembered and has not come back. They are in any order.
    pub async fn former_infos(&self, hashes: &[&str]) -> Result<Vec<PathInfo>> {
        let sql = "SELECT info FROM (
                SELECT hash, info FROM paths WHERE origin IS NOT NULL
                UNION ALL SELECT hash, info FROM lost_paths WHERE NOT EXISTS (
                    SELECT 1 FROM paths WHERE paths.hash = lost_paths.hash)
            ) AS former WHERE hash IN ";
        self.all_in(|| Statement::new(sql), hashes, |hash| hash, Columns::json).await
    }
}
