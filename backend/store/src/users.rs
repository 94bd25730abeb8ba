//! Users. Only hashes of their passwords get here.

use tally_model::{Identity, UserId};
use tally_protocol::api::{AuditEvent, Role, User};

use crate::Store;
use crate::access::remove_passes;
use crate::columns::Columns;
use crate::error::Result;
use crate::statement::{Statement, json, values};

impl Store {
    /// Every user with the hash of their password, by id.
    pub async fn users(&self) -> Result<Vec<(User, String)>> {
        let sql = "SELECT id, name, role, projects, created_at, changed_at, password
            FROM users ORDER BY id";
        self.all(Statement::new(sql), user).await
    }

    /// Stores a user under an id that has never been used. The name must be free.
    pub async fn add_user(
        &self,
        name: &str,
        role: Role,
        projects: &[String],
        password_hash: &str,
        event: AuditEvent,
    ) -> Result<User> {
        let sql = "INSERT INTO users (name, role, projects, created_at, changed_at, password)
            VALUES (?, ?, ?, ?, ?, ?) RETURNING id";
        let at = event.at;
        let row = values![name, role.as_str(), json(&projects), at, at, password_hash];
        let mut transaction = self.writer.begin().await?;
        let id = UserId(transaction.fetch(Statement::with(sql, row)).await?.next()?);
        transaction.commit_as(event).await?;
        let (name, projects) = (name.into(), projects.into());
        Ok(User { id, name, role, projects, created_at: at, changed_at: at })
    }

    /// Stores a user's role and projects. With a new password, their passes are deleted.
    pub async fn change_user(
        &self,
        user: &User,
        password_hash: Option<&str>,
        event: AuditEvent,
    ) -> Result<()> {
        let update = Statement::with(
            "UPDATE users SET role = ?, projects = ?, changed_at = ?",
            values![user.role.as_str(), json(&user.projects), user.changed_at],
        );
        let update =
            update.and_if(", password = ?", password_hash).and(" WHERE id = ?", values![user.id.0]);
        let log_out = password_hash.map(|_| remove_passes(Identity::User(user.id)));
        self.write_as(event, log_out.into_iter().chain([update])).await
    }

    /// Deletes a user with their passes.
    pub async fn remove_user(&self, id: UserId, event: AuditEvent) -> Result<()> {
        let delete = Statement::with("DELETE FROM users WHERE id = ?", values![id.0]);
        self.write_as(event, [remove_passes(Identity::User(id)), delete]).await
    }
}

fn user(row: &mut Columns) -> Result<(User, String)> {
    let user = User {
        id: UserId(row.next()?),
        name: row.next()?,
        role: row.word()?,
        projects: row.json()?,
        created_at: row.time()?,
        changed_at: row.time()?,
    };
    Ok((user, row.next()?))
}
