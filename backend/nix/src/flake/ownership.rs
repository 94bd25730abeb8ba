//! Repositories within `allowed_paths` that another user owns.
//!
//! Git and libgit2 refuse those, unless the user's own configuration lists them. The one file that
//! both read and that a variable can move is `git/config` in `XDG_CONFIG_HOME`. So the session gets
//! a copy of that directory, made of links, with a file of its own.

use std::fs;
use std::io;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};

use rustix::process::geteuid;

use super::reference::{Location, decoded};
use super::session::Session;

const CONFIG_HOME: &str = "config";
const GIT_CONFIG: &str = "git/config";

/// The directories of other users that a message quotes. Not every Nix passes on why Git refused.
pub(super) fn others_directories(message: &str) -> impl Iterator<Item = String> {
    message.split('\'').filter_map(|quoted| {
        let Location::Local(path) = Location::of(quoted) else { return None };
        let path = fs::canonicalize(decoded(path)).ok()?;
        let is_others =
            |path: &Path| path.metadata().is_ok_and(|it| it.uid() != geteuid().as_raw());
        (is_others(&path) || is_others(&path.join(".git"))).then(|| path.to_string_lossy().into())
    })
}

impl<R> Session<'_, R> {
    /// Lets later fetches read a repository. Returns whether they could not before.
    pub(super) fn trust_repository(&self, path: &str) -> io::Result<bool> {
        let home = self.scratch.join(CONFIG_HOME);
        let config = match fs::read_to_string(home.join(GIT_CONFIG)) {
            Ok(config) => config,
            Err(_) => {
                let usual = self.usual_config_home();
                link_entries(&usual, &home, "git")?;
                link_entries(&usual.join("git"), &home.join("git"), "config")?;
                setting("include", "path", &usual.join(GIT_CONFIG).to_string_lossy())
            }
        };
        let trust =
            [path, &format!("{path}/.git")].map(|path| setting("safe", "directory", path)).concat();
        let is_new = !config.contains(&trust);
        fs::write(home.join(GIT_CONFIG), config + &trust)?;
        Ok(is_new)
    }

    /// The variables that make Git read the trusted repositories.
    pub(super) fn trust_variables(&self) -> Vec<(&'static str, String)> {
        let home = self.scratch.join(CONFIG_HOME);
        let variables = [
            ("XDG_CONFIG_HOME", home.to_string_lossy().into()),
            // Without this, merely looking for changes would run a program that the repository
            // names.
            ("GIT_CONFIG_PARAMETERS", "'core.fsmonitor=false'".into()),
        ];
        if home.exists() { variables.into() } else { Vec::new() }
    }

    fn usual_config_home(&self) -> PathBuf {
        let home = self.tools.path_in("HOME").unwrap_or_else(|| "/".into());
        self.tools.path_in("XDG_CONFIG_HOME").unwrap_or_else(|| home.join(".config"))
    }
}

fn setting(section: &str, key: &str, value: &str) -> String {
    format!("[{section}]\n{key} = \"{}\"\n", value.replace('\\', r"\\").replace('"', r#"\""#))
}

fn link_entries(from: &Path, to: &Path, except: &str) -> io::Result<()> {
    fs::create_dir_all(to)?;
    let entries = fs::read_dir(from).into_iter().flatten().flatten();
    entries
        .filter(|entry| entry.file_name() != except)
        .try_for_each(|entry| symlink(entry.path(), to.join(entry.file_name())))
}
