//! Getting a new password: from a file, standard input or a prompt, and never from an argument,
//! which other users and the shell's history would see.

use std::io::{self, IsTerminal};
use std::path::Path;
use std::process::{Command, Stdio};

use tally_protocol::api::Password;
use tokio::sync::oneshot;

use crate::failure::{Failure, Result};
use crate::input::Input;

/// Reads the file, or else standard input, where it asks twice if that is a terminal.
pub(crate) async fn read(file: Option<&Path>) -> Result<Password> {
    let file = file.unwrap_or(Path::new("-"));
    if file != Path::new("-") || !io::stdin().is_terminal() {
        let Input { name, text } = Input::read(file)?;
        return checked(&text).map_err(|failure| failure.at(name));
    }
    let _hidden = Hidden::new()?;
    let password = checked(&ask("Password").await?)?;
    if ask("\nAgain").await?.trim_end_matches(['\r', '\n']) != password.0 {
        return Err(Failure::bad_input("the two passwords differ"));
    }
    Ok(password)
}

fn checked(line: &str) -> Result<Password> {
    let password = Password(line.trim_end_matches(['\r', '\n']).into());
    password.check().map_err(Failure::bad_input)?;
    Ok(password)
}

async fn ask(prompt: &str) -> Result<String> {
    eprint!("{prompt}: ");
    let (sender, answer) = oneshot::channel();
    // The runtime would wait for a blocking task of its own, and so for the line, even after Ctrl-C.
    std::thread::spawn(|| sender.send(io::stdin().lines().next().transpose()));
    let line = answer.await.map_err(Failure::failed)?;
    let line =
        line.map_err(|error| Failure::bad_input(format!("cannot read the password: {error}")))?;
    line.ok_or_else(|| Failure::bad_input("no password was given"))
}

/// Keeps the terminal from showing what is typed, until it is dropped.
struct Hidden;

impl Hidden {
    fn new() -> Result<Self> {
        let problem = "cannot hide what is typed, as `stty -echo` failed; use --password-file";
        if stty("-echo") { Ok(Self) } else { Err(Failure::failed(problem)) }
    }
}

impl Drop for Hidden {
    fn drop(&mut self) {
        stty("echo");
        // The key that ended the line was not shown either.
        eprintln!();
    }
}

fn stty(setting: &str) -> bool {
    let status = Command::new("stty").arg(setting).stdin(Stdio::inherit()).status();
    status.is_ok_and(|status| status.success())
}
