//! Getting a new password: from a file, standard input or a prompt, and never from an argument,
//! which other users and the shell's history would see.

use std::io::{self, IsTerminal};
use std::path::Path;

use tally_model::failure::{Failure, Result};
use tally_protocol::api::Password;

use crate::input::Input;

/// Reads the file, or else standard input, where it asks twice if that is a terminal.
pub(crate) fn read(file: Option<&Path>) -> Result<Password> {
    let file = file.unwrap_or(Path::new("-"));
    if file != Path::new("-") || !io::stdin().is_terminal() {
        let Input { name, text } = Input::read(file)?;
        return checked(&text).map_err(|failure| failure.at(name));
    }
    let password = checked(&ask("Password: ")?)?;
    if ask("Again: ")? != password.0 {
        return Err(Failure::bad_input("the two passwords differ"));
    }
    Ok(password)
}

fn checked(line: &str) -> Result<Password> {
    let password = Password(line.trim_end_matches(['\r', '\n']).into());
    password.check().map_err(Failure::bad_input)?;
    Ok(password)
}

fn ask(prompt: &str) -> Result<String> {
    rpassword::prompt_password(prompt).map_err(|error| {
        Failure::bad_input(format!("cannot read the password: {error}; use --password-file"))
    })
}
