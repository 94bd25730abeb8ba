//! Projects, tokens, and the passes of browsers. Only hashes of secrets get here.

use std::collections::HashMap;

use tally_model::{Digest, Identity, ProjectId, Timestamp, TokenId};
use tally_protocol::api::{AuditEvent, Token};

use crate::Store;
use crate::columns::Columns;
use crate::error::Result;
use crate::statement::{Statement, json, values};

/// A secret that stands in for a password or token for a while.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pass {
    /// The hash of the secret.
    pub hash: Digest,
    /// What it is good for.
    pub kind: PassKind,
    /// Whom it stands for, and ends with.
    pub holder: Identity,
    /// When it ends at the latest.
    pub expires_at: Timestamp,
}

/// What a pass is good for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PassKind {
    /// Using the board.
    Session,
    /// Opening a session, once.
    LoginCode,
}

impl PassKind {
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
    pub async fn ensure_project(&self, name: &str) -> Result<ProjectId> {
        let sql = "INSERT INTO projects (name) VALUES (?)
            ON CONFLICT (name) DO UPDATE SET name = excluded.name RETURNING id";
        let mut transaction = self.writer.begin().await?;
        let id = transaction.fetch(Statement::with(sql, values![name])).await?.next()?;
        transaction.commit().await?;
        Ok(ProjectId(id))
    }

    /// Every token with the hash of its secret, by id.
    pub async fn tokens(&self) -> Result<Vec<(Digest, Token)>> {
        let sql = "SELECT id, name, role, projects, trusted, created_at, expires_at, hash FROM tokens ORDER BY id";
        self.all(Statement::new(sql), token).await
    }

    /// Stores a token under an id that has never been used, in place of the one that it has.
    pub async fn add_token(
        &self,
        hash: Digest,
        mut token: Token,
        event: impl FnOnce(&Token) -> AuditEvent,
    ) -> Result<Token> {
        let sql = "INSERT INTO tokens (hash, name, role, projects, trusted, created_at, expires_at)
            VALUES (?, ?, ?, ?, ?, ?, ?) RETURNING id";
        let Token { name, role, projects, trusted, created_at, expires_at, .. } = token.clone();
        let (hash, role, projects) = (hash.to_string(), role.as_str(), json(&projects));
        let row = values![hash, name, role, projects, trusted, created_at, expires_at];
        let mut transaction = self.writer.begin().await?;
        token.id = TokenId(transaction.fetch(Statement::with(sql, row)).await?.next()?);
        transaction.commit_as(event(&token)).await?;
        Ok(token)
    }

    /// Deletes a token with its passes.
    pub async fn remove_token(&self, id: TokenId, event: AuditEvent) -> Result<()> {
        let delete = Statement::with("DELETE FROM tokens WHERE id = ?", values![id.0]);
        self.write_as(event, [remove_passes(Identity::Token(id)), delete]).await
    }

    /// Stores a pass, and deletes those that had expired by the time of the deed.
    pub async fn add_pass(&self, pass: Pass, event: AuditEvent) -> Result<()> {
        let Pass { hash, kind, holder, expires_at } = pass;
        let sweep = Statement::with("DELETE FROM passes WHERE expires_at <= ?", values![event.at]);
        let insert = Statement::with(
            "INSERT INTO passes (hash, kind, holder, expires_at) VALUES (?, ?, ?, ?)",
            values![hash.to_string(), kind.as_str(), holder.to_string(), expires_at],
        );
        self.write_as(event, [sweep, insert]).await
    }

    /// The pass of this kind with this hash, unless it has expired.
    pub async fn pass(&self, kind: PassKind, hash: Digest, now: Timestamp) -> Result<Option<Pass>> {
        let statement = Statement::with(
            "SELECT holder, expires_at FROM passes WHERE hash = ? AND kind = ? AND expires_at > ?",
            values![hash.to_string(), kind.as_str(), now],
        );
        self.one(statement, |row| {
            Ok(Pass { hash, kind, holder: row.word()?, expires_at: row.time()? })
        })
        .await
    }

    /// Deletes a pass. Of several that try at once, one gets `true`.
    pub async fn remove_pass(&self, hash: Digest) -> Result<bool> {
        let delete =
            Statement::with("DELETE FROM passes WHERE hash = ?", values![hash.to_string()]);
        Ok(self.write([delete]).await? > 0)
    }
}

pub(crate) fn remove_passes(holder: Identity) -> Statement {
    Statement::with("DELETE FROM passes WHERE holder = ?", values![holder.to_string()])
}

fn token(row: &mut Columns) -> Result<(Digest, Token)> {
    let token = Token {
        id: TokenId(row.next()?),
        name: row.next()?,
        role: row.word()?,
        projects: row.json()?,
        trusted: row.flag()?,
        created_at: row.time()?,
        expires_at: row.optional_time()?,
    };
    Ok((row.word()?, token))
}
