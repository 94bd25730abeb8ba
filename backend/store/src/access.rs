//! Projects, tokens, and the passes that stand in for tokens. Only hashes of secrets get here.

use std::collections::HashMap;

use tally_protocol::api::{Role, Token};
use tally_protocol::{Digest, ProjectId, Timestamp, TokenId};

use crate::Store;
use crate::columns::Columns;
use crate::error::Result;
use crate::statement::{Statement, json, values};

/// A secret that stands in for a token for a while.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pass {
    /// The hash of the secret.
    pub hash: Digest,
    /// What it is good for.
    pub kind: PassKind,
    /// The token that it stands in for, and ends with.
    pub token: TokenId,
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
        self.insert(Statement::with(sql, values![name])).await.map(ProjectId)
    }

    /// Every token with the hash of its secret, by id.
    pub async fn tokens(&self) -> Result<Vec<(Digest, Token)>> {
        let sql = "SELECT id, name, role, projects, created_at, hash FROM tokens ORDER BY id";
        self.all(Statement::new(sql), token).await
    }

    /// Stores a token under an id that has never been used.
    pub async fn add_token(
        &self,
        hash: Digest,
        name: &str,
        role: Role,
        projects: &[String],
        created_at: Timestamp,
    ) -> Result<Token> {
        let sql = "INSERT INTO tokens (hash, name, role, projects, created_at)
            VALUES (?, ?, ?, ?, ?) RETURNING id";
        let row = values![hash.to_string(), name, role.as_str(), json(&projects), created_at];
        let id = TokenId(self.insert(Statement::with(sql, row)).await?);
        Ok(Token { id, name: name.into(), role, projects: projects.into(), created_at })
    }

    /// Deletes a token with its passes.
    pub async fn remove_token(&self, id: TokenId) -> Result<()> {
        let statements = ["DELETE FROM passes WHERE token = ?", "DELETE FROM tokens WHERE id = ?"];
        self.write(statements.map(|sql| Statement::with(sql, values![id.0]))).await.map(drop)
    }

    /// Stores a pass, and deletes those that have expired.
    pub async fn add_pass(&self, pass: Pass, now: Timestamp) -> Result<()> {
        let Pass { hash, kind, token, expires_at } = pass;
        let sweep = Statement::with("DELETE FROM passes WHERE expires_at <= ?", values![now]);
        let insert = Statement::with(
            "INSERT INTO passes (hash, kind, token, expires_at) VALUES (?, ?, ?, ?)",
            values![hash.to_string(), kind.as_str(), token.0, expires_at],
        );
        self.write([sweep, insert]).await.map(drop)
    }

    /// The pass of this kind with this hash, unless it has expired.
    pub async fn pass(&self, kind: PassKind, hash: Digest, now: Timestamp) -> Result<Option<Pass>> {
        let statement = Statement::with(
            "SELECT token, expires_at FROM passes WHERE hash = ? AND kind = ? AND expires_at > ?",
            values![hash.to_string(), kind.as_str(), now],
        );
        self.one(statement, |row| {
            Ok(Pass { hash, kind, token: TokenId(row.next()?), expires_at: row.time()? })
        })
        .await
    }

    /// Deletes a pass. Of several that try at once, one gets `true`.
    pub async fn remove_pass(&self, hash: Digest) -> Result<bool> {
        let delete =
            Statement::with("DELETE FROM passes WHERE hash = ?", values![hash.to_string()]);
        Ok(self.write([delete]).await? > 0)
    }

    /// Commits a statement that returns an id.
    async fn insert(&self, statement: Statement) -> Result<i64> {
        let mut transaction = self.writer.begin().await?;
        let id = transaction.fetch(statement).await?.next()?;
        transaction.commit().await?;
        Ok(id)
    }

    /// Commits some statements together, and counts the rows that they changed.
    async fn write<const N: usize>(&self, statements: [Statement; N]) -> Result<u64> {
        let mut transaction = self.writer.begin().await?;
        let mut changed = 0;
        for statement in statements {
            changed += transaction.execute(statement).await?;
        }
        transaction.commit().await?;
        Ok(changed)
    }
}

fn token(row: &mut Columns) -> Result<(Digest, Token)> {
    let token = Token {
        id: TokenId(row.next()?),
        name: row.next()?,
        role: row.word()?,
        projects: row.json()?,
        created_at: row.time()?,
    };
    Ok((row.word()?, token))
}
