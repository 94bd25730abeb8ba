//! `tally ssh-keys`: from a list of users to their tokens, and to the `authorized_keys` under which
//! each of their keys can run `tally nix-stdio` with that token, and nothing else.

mod users;

use std::env;
use std::fs::{self, DirBuilder};
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{self, Path, PathBuf};

use tally_client::{Client, ClientError};
use tally_model::failure::{Failure, Result};
use tally_protocol::api::{ErrorCode, IssuedToken, NewToken, Role, Token};
use tempfile::NamedTempFile;

use self::users::{User, Users, is_written_here};
use crate::connection::Connection;
use crate::input::Input;
use crate::output;

const KEYS_FILE: &str = "authorized_keys";
const TOKEN_ENDING: &str = ".token";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The users with their keys and projects, in TOML or JSON
    file: PathBuf,
    /// Keep the tokens and authorized_keys here; tokens of users who are not listed are revoked
    #[arg(long)]
    dir: PathBuf,
    #[command(flatten)]
    connection: Connection,
}

pub(crate) async fn run(args: Args) -> Result {
    let users = Users::parse(&Input::read(&args.file)?, &args.file)?;
    let (client, dir) =
        (args.connection.client()?, path::absolute(&args.dir).map_err(at(&args.dir))?);
    let program = env::current_exe().map_err(Failure::failed)?;
    let mut lines = String::new();
    for (name, user) in &users.users {
        let token_file = dir.join(format!("{name}{TOKEN_ENDING}"));
        lines.extend(user.authorized_keys(&program, &client.urls().join(","), &token_file)?);
    }

    let keys = output::count(lines.lines().count() as u64, "key");
    let keys_file = dir.join(KEYS_FILE);
    let before = match fs::read_to_string(&keys_file) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
        before => before.map_err(at(&keys_file))?,
    };
    // Ours come first, as sshd goes by the first line that has a key.
    lines
        .extend(before.lines().filter(|line| !is_written_here(line)).flat_map(|line| [line, "\n"]));

    // With any other token, this fails before anything has changed.
    client.list_tokens().first(1).await?;
    DirBuilder::new().recursive(true).mode(0o700).create(&dir).map_err(at(&dir))?;
    for (name, user) in &users.users {
        ensure_token(&client, &dir.join(format!("{name}{TOKEN_ENDING}")), name, user).await?;
    }
    replace(&keys_file, &lines)?;
    for entry in fs::read_dir(&dir).map_err(at(&dir))? {
        let file = entry.map_err(at(&dir))?.path();
        let name = file.file_name().and_then(|name| name.to_str()?.strip_suffix(TOKEN_ENDING));
        if let Some(name) = name.filter(|name| !users.users.contains_key(*name)) {
            retire_token(&client, &file, name).await?;
        }
    }
    output::line(format!("Wrote {keys} to {}.", keys_file.display()))
}

async fn ensure_token(client: &Client, file: &Path, name: &str, user: &User) -> Result {
    let (projects, trusted) = (vec![user.project.clone()], user.trusted);
    match token_in(client, file).await? {
        Some(old) if !is_ours(&old, name) => return Err(foreign(file)),
        Some(old) if (&old.projects, old.trusted) == (&projects, trusted) => return Ok(()),
        // First, so that a failure in between leaves no valid token that no file names.
        Some(old) => revoke(client, &old).await?,
        None => {}
    }
    let new = NewToken {
        name: Some(name.into()),
        role: Role::Member,
        projects,
        trusted,
        expires_in: None,
    };
    let IssuedToken { token, secret } = client.create_token(&new).await?;
    replace(file, &format!("{secret}\n"))?;
    output::line(format!("Created token {} for {name}.", token.id))
}

/// The directory may hold other tokens, which stay.
async fn retire_token(client: &Client, file: &Path, name: &str) -> Result {
    match token_in(client, file).await?.filter(|token| is_ours(token, name)) {
        Some(token) => revoke(client, &token).await?,
        None => return Ok(()),
    }
    fs::remove_file(file).map_err(at(file))
}

fn is_ours(token: &Token, name: &str) -> bool {
    token.role == Role::Member && token.name == name
}

/// The token that a file holds, if there is such a file and the service knows it.
async fn token_in(client: &Client, file: &Path) -> Result<Option<Token>> {
    let secret = match fs::read_to_string(file) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        secret => secret.map_err(at(file))?,
    };
    match client.with_token(&secret)?.get_own_token().await {
        Err(ClientError::Refused { code: ErrorCode::Unauthenticated, .. }) => Ok(None),
        token => Ok(Some(token?)),
    }
}

async fn revoke(client: &Client, Token { id, name, .. }: &Token) -> Result {
    client.revoke_token(*id).await?;
    output::line(format!("Revoked token {id} of {name}."))
}

/// Only its owner can read the file, and whoever does finds the old content or the new.
fn replace(file: &Path, content: &str) -> Result {
    let mut draft = NamedTempFile::new_in(file.parent().unwrap_or(file)).map_err(at(file))?;
    draft
        .write_all(content.as_bytes())
        .and_then(|()| draft.as_file().sync_all())
        .map_err(at(file))?;
    draft.persist(file).map(drop).map_err(|failed| at(file)(failed.error))
}

fn foreign(file: &Path) -> Failure {
    Failure::bad_input("it holds some other token; choose another --dir").at(file.display())
}

fn at(file: &Path) -> impl Fn(io::Error) -> Failure {
    move |error| Failure::failed(error).at(file.display())
}
