//! Users. Only hashes of their passwords get here.

use tally_model::{Identity, Timestamp, UserId};

use crate::access::remove_tickets;
use crate::columns::Columns;
use crate::error::Result;
use crate::statement::{Statement, json, values};
use crate::transaction::Transaction;
use crate::{AuditRow, Store};

/// The store gives a user's role no meaning.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UserRow {
    pub id: UserId,
    pub name: String,
    pub role: String,
    pub projects: Vec<String>,
    pub created_at: Timestamp,
    pub changed_at: Timestamp,
}

impl Store {
    /// Every user with the hash of their password, by id.
    pub async fn users(&self) -> Result<Vec<(UserRow, String)>> {
        let sql = "SELECT id, name, role, projects, created_at, changed_at, password
            FROM users ORDER BY id";
        self.all(Statement::new(sql), user).await
    }

    /// The user who was added for this subject of single sign-on.
    pub async fn user_of_subject(&self, subject: &str) -> Result<Option<UserId>> {
        let statement = Statement::with("SELECT id FROM users WHERE subject = ?", values![subject]);
        self.one(statement, |row| row.next().map(UserId)).await
    }

    /// Stores a user under an id that has never been used. The name must be free.
    pub async fn add_user(
        &self,
        name: &str,
        role: &str,
        projects: &[String],
        password_hash: &str,
        subject: Option<&str>,
        event: AuditRow,
    ) -> Result<UserRow> {
        let sql =
            "INSERT INTO users (name, role, projects, created_at, changed_at, password, subject)
            VALUES (?, ?, ?, ?, ?, ?, ?) RETURNING id";
        let at = event.at;
        let row = values![name, role, json(&projects), at, at, password_hash, subject];
        let transaction = Transaction::fetching(Statement::with(sql, row)).audited(event);
        let id = UserId(self.write_returning(transaction).await?.next()?);
        let (name, role, projects) = (name.into(), role.into(), projects.into());
        Ok(UserRow { id, name, role, projects, created_at: at, changed_at: at })
    }

    /// Stores a user's role and projects. With a new password, their tickets are deleted.
    pub async fn change_user(
        &self,
        user: &UserRow,
        password_hash: Option<&str>,
        event: AuditRow,
    ) -> Result<()> {
        let update = Statement::with(
            "UPDATE users SET role = ?, projects = ?, changed_at = ?",
            values![user.role.as_str(), json(&user.projects), user.changed_at],
        );
        let update =
            update.and_if(", password = ?", password_hash).and(" WHERE id = ?", values![user.id.0]);
        let log_out = password_hash.map(|_| remove_tickets(Identity::User(user.id)));
        self.write(Transaction::of(log_out.into_iter().chain([update])).audited(event)).await
    }

    /// Deletes a user with their tickets.
    pub async fn remove_user(&self, id: UserId, event: AuditRow) -> Result<()> {
        let delete = Statement::with("DELETE FROM users WHERE id = ?", values![id.0]);
        self.write(Transaction::of([remove_tickets(Identity::User(id)), delete]).audited(event))
            .await
    }
}

fn user(row: &mut Columns) -> Result<(UserRow, String)> {
    let user = UserRow {
        id: UserId(row.next()?),
        name: row.next()?,
        role: row.next()?,
        projects: row.json()?,
        created_at: row.time()?,
        changed_at: row.time()?,
    };
    Ok((user, row.next()?))
}
