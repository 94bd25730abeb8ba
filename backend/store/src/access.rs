//! Projects, tokens, and the tickets of browsers. Only hashes of secrets get here.

use std::collections::HashMap;

use tally_model::{Digest, Identity, ProjectId, Timestamp, TokenId};

use crate::columns::Columns;
use crate::error::Result;
use crate::statement::{Statement, json, values};
use crate::transaction::Transaction;
use crate::{AuditRow, Store};

/// A secret that stands in for a password or token for a while.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ticket {
    /// The hash of the secret.
    pub hash: Digest,

    pub kind: TicketKind,
    /// The user or token that it logs in as. It ends when they are removed.
    pub holder: Identity,

    pub expires_at: Timestamp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TicketKind {
    /// The cookie of a browser that is logged in.
    Session,
    /// The code of a login link, which opens one session.
    LoginCode,
}

/// A bearer token, without its secret. The store gives its role no meaning.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TokenRow {
    pub id: TokenId,
    pub name: String,
    pub role: String,
    pub projects: Vec<String>,
    pub trusted: bool,
    pub created_at: Timestamp,
    pub expires_at: Option<Timestamp>,
}

impl TicketKind {
    fn as_str(self) -> &'static str {
        match self {
            Self::Session => "session",
            Self::LoginCode => "login_code",
        }
    }
}

impl Store {
    /// Every project, by name.
    pub async fn projects(&self) -> Result<HashMap<String, ProjectId>> {
        let statement = Statement::new("SELECT name, id FROM projects");
        let projects = self.all(statement, |row| Ok((row.next()?, ProjectId(row.next()?)))).await?;
        Ok(projects.into_iter().collect())
    }

    /// The project of this name, which is created if there is none.
    pub async fn add_project(&self, name: &str, event: Option<AuditRow>) -> Result<ProjectId> {
        let sql = "INSERT INTO projects (name) VALUES (?)
            ON CONFLICT (name) DO UPDATE SET name = excluded.name RETURNING id";
        let mut transaction = Transaction::fetching(Statement::with(sql, values![name]));
        transaction.audit(event.as_slice());
        self.write_returning(transaction).await?.next().map(ProjectId)
    }

    /// Whether a project has runs, or usage that has outlived them.
    pub async fn has_history(&self, project: ProjectId) -> Result<bool> {
        let sql = "SELECT 1 WHERE EXISTS (SELECT 1 FROM runs WHERE project = ?
                AND state IN ('running', 'succeeded', 'failed', 'cancelled'))
            OR EXISTS (SELECT 1 FROM rollups WHERE per = 'project' AND project = ?)";
        Ok(self
            .one(Statement::with(sql, values![project.0, project.0]), |_| Ok(()))
            .await?
            .is_some())
    }

    /// Its id is never used again.
    pub async fn delete_project(&self, name: &str, event: AuditRow) -> Result<()> {
        let delete = Statement::with("DELETE FROM projects WHERE name = ?", values![name]);
        self.write(Transaction::of([delete]).audited(event)).await
    }

    /// Every token with the hash of its secret, by id.
    pub async fn tokens(&self) -> Result<Vec<(Digest, TokenRow)>> {
        let sql = "SELECT id, name, role, projects, trusted, created_at, expires_at, hash FROM tokens ORDER BY id";
        self.all(Statement::new(sql), token).await
    }

    /// Stores a token under an id that has never been used, in place of the one that it has. The
    /// new token becomes the subject of the event.
    pub async fn add_token(
        &self,
        hash: Digest,
        token: TokenRow,
        event: AuditRow,
    ) -> Result<TokenRow> {
        let sql = "INSERT INTO tokens (hash, name, role, projects, trusted, created_at, expires_at)
            VALUES (?, ?, ?, ?, ?, ?, ?) RETURNING id";
        let name_subject = "UPDATE audit SET subject = 'token ' || (SELECT MAX(id) FROM tokens)
            WHERE id = (SELECT MAX(id) FROM audit)";
        let TokenRow { name, role, projects, trusted, created_at, expires_at, .. } = token.clone();
        let (hash, projects) = (hash.to_string(), json(&projects));
        let row = values![hash, name, role, projects, trusted, created_at, expires_at];
        let mut transaction = Transaction::fetching(Statement::with(sql, row)).audited(event);
        transaction.execute(Statement::new(name_subject));
        Ok(TokenRow { id: TokenId(self.write_returning(transaction).await?.next()?), ..token })
    }

    /// Deletes a token with its tickets.
    pub async fn remove_token(&self, id: TokenId, event: AuditRow) -> Result<()> {
        let delete = Statement::with("DELETE FROM tokens WHERE id = ?", values![id.0]);
        self.write(Transaction::of([remove_tickets(Identity::Token(id)), delete]).audited(event))
            .await
    }

    /// Stores a ticket, and deletes those that had expired by the time of the event.
    pub async fn add_ticket(&self, ticket: Ticket, event: AuditRow) -> Result<()> {
        let Ticket { hash, kind, holder, expires_at } = ticket;
        let sweep = Statement::with("DELETE FROM passes WHERE expires_at <= ?", values![event.at]);
        let insert = Statement::with(
            "INSERT INTO passes (hash, kind, holder, expires_at) VALUES (?, ?, ?, ?)",
            values![hash.to_string(), kind.as_str(), holder.to_string(), expires_at],
        );
        self.write(Transaction::of([sweep, insert]).audited(event)).await
    }

    /// The ticket of this kind with this hash, unless it has expired.
    pub async fn ticket(
        &self,
        kind: TicketKind,
        hash: Digest,
        now: Timestamp,
    ) -> Result<Option<Ticket>> {
        let statement = Statement::with(
            "SELECT holder, expires_at FROM passes WHERE hash = ? AND kind = ? AND expires_at > ?",
            values![hash.to_string(), kind.as_str(), now],
        );
        self.one(statement, |row| {
            Ok(Ticket { hash, kind, holder: row.word()?, expires_at: row.time()? })
        })
        .await
    }

    /// Deletes a ticket. Of several that try at once, one gets `true`.
    pub async fn remove_ticket(&self, hash: Digest) -> Result<bool> {
        let delete =
            Statement::with("DELETE FROM passes WHERE hash = ?", values![hash.to_string()]);
        Ok(self.writer.commit(Transaction::of([delete])).await?.changed_rows > 0)
    }
}

pub(crate) fn remove_tickets(holder: Identity) -> Statement {
    Statement::with("DELETE FROM passes WHERE holder = ?", values![holder.to_string()])
}

fn token(row: &mut Columns) -> Result<(Digest, TokenRow)> {
    let token = TokenRow {
        id: TokenId(row.next()?),
        name: row.next()?,
        role: row.next()?,
        projects: row.json()?,
        trusted: row.flag()?,
        created_at: row.time()?,
        expires_at: row.optional_time()?,
    };
    Ok((row.word()?, token))
}
