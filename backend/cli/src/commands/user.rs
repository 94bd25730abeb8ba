//! `tally user`.

use std::path::PathBuf;

use tally_client::Client;
use tally_model::UserId;
use tally_model::failure::{Failure, Result};
use tally_model::text::closest;
use tally_protocol::api::{NewUser, Role, User, UserChange};

use crate::commands::name;
use crate::commands::token::Common;
use crate::table::Table;
use crate::{output, password};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Add a user; the password comes from a prompt, standard input or a file
    Create(Create),
    /// List the users
    List(Common),
    /// Change a user's role, projects or password
    Set(Set),
    /// Remove a user, and end their sessions
    Remove {
        /// The user's name
        name: String,
        #[command(flatten)]
        common: Common,
    },
}

#[derive(clap::Args)]
pub(crate) struct Create {
    /// The name with which the user logs in
    #[arg(value_parser = name)]
    name: String,
    /// What they may do: viewer, member or superuser
    #[arg(long)]
    role: Role,
    /// A project that a member or viewer may use; may be repeated [default: `default` for a
    /// member, all for a viewer]
    #[arg(long = "project", value_name = "NAME", value_parser = name)]
    projects: Vec<String>,
    /// Read the password from this file
    #[arg(long, value_name = "FILE")]
    password_file: Option<PathBuf>,
    #[command(flatten)]
    common: Common,
}

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("change").required(true).multiple(true))]
pub(crate) struct Set {
    /// The user's name
    name: String,
    /// Their new role: viewer, member or superuser
    #[arg(long, group = "change")]
    role: Option<Role>,
    /// A project that they may use, in place of those so far; may be repeated
    #[arg(long = "project", value_name = "NAME", value_parser = name, group = "change")]
    projects: Option<Vec<String>>,
    /// Let a viewer see all projects
    #[arg(long, group = "change", conflicts_with = "projects")]
    all_projects: bool,
    /// Set a new password, from a prompt or standard input; this ends their sessions
    #[arg(long, group = "change")]
    new_password: bool,
    /// Set a new password from this file
    #[arg(long, value_name = "FILE", group = "change")]
    password_file: Option<PathBuf>,
    #[command(flatten)]
    common: Common,
}

pub(crate) async fn run(command: Command) -> Result {
    match command {
        Command::Create(args) => create(args).await,
        Command::Set(args) => set(args).await,
        Command::List(common) => {
            let users = common.connection.client()?.list_users().all().await?;
            common.format.print(&users, |users| describe(users))
        }
        Command::Remove { name, common } => {
            let client = common.connection.client()?;
            let user = client.remove_user(id_of(&client, &name).await?).await?;
            common.format.print(&user, |user| vec![format!("Removed {}.", user.name)])
        }
    }
}

async fn create(Create { name, role, mut projects, password_file, common }: Create) -> Result {
    if role == Role::Member && projects.is_empty() {
        projects.push("default".into());
    }
    let client = common.connection.client()?;
    let password = password::read(password_file.as_deref())?;
    let user = client.create_user(&NewUser { name, role, projects, password }).await?;
    common.format.print(&user, |user| vec![format!("Added {}, {}.", user.name, access(user))])
}

async fn set(args: Set) -> Result {
    let client = args.common.connection.client()?;
    let id = id_of(&client, &args.name).await?;
    let password = match args.new_password || args.password_file.is_some() {
        true => Some(password::read(args.password_file.as_deref())?),
        false => None,
    };
    let ended = if password.is_some() { ", with a new password" } else { "" };
    let projects = args.projects.or(args.all_projects.then(Vec::new));
    let change = UserChange { role: args.role, projects, password };
    let user = client.change_user(id, &change).await?;
    args.common
        .format
        .print(&user, |user| vec![format!("{} is {}{ended}.", user.name, access(user))])
}

async fn id_of(client: &Client, name: &str) -> Result<UserId> {
    let users = client.list_users().all().await?;
    let found = users.iter().find(|user| user.name.to_lowercase() == name.trim().to_lowercase());
    found.map(|user| user.id).ok_or_else(|| {
        let hint = match closest(name, users.iter().map(|user| &*user.name)) {
            Some(near) => format!("did you mean {near:?}?"),
            None => "`tally user list` shows them all".into(),
        };
        Failure::failed(format!("there is no user {name:?}; {hint}"))
    })
}

fn access(user: &User) -> String {
    match (user.role, user.projects.as_slice()) {
        (Role::Viewer, []) => "a viewer of all projects".into(),
        (role, []) => format!("a {role}"),
        (role, projects) => format!("a {role} of {}", projects.join(", ")),
    }
}

fn describe(users: &[User]) -> Vec<String> {
    let mut table = Table::new(&["NAME", "ROLE", "PROJECTS", "ADDED"]);
    for user in users {
        let projects = if user.projects.is_empty() { "all" } else { &user.projects.join(", ") };
        table.row([&user.name, user.role.as_str(), projects, &output::ago(user.created_at)]);
    }
    table.lines_or("There are no users. `tally user create` adds one.")
}
