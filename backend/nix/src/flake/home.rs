//! The home directory in which a flake is fetched and evaluated. It has the credentials that the
//! service gave for this work, and none of the worker's own: a flake could name any source that those
//! reach, and so copy it into the cache.

use std::fs::{self, DirBuilder, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, symlink};
use std::path::{Path, PathBuf};

use tally_model::nix::SourceAccess;

use crate::tools::Tools;

/// SSH finds its keys and settings without looking at `HOME`. It keeps its known hosts.
const SSH: &str = "ssh -F none -o BatchMode=yes -o IdentityAgent=none -o IdentitiesOnly=yes";
/// The variables by which Git and Nix's S3 client would come to other credentials.
const SHUT: [(&str, &str); 13] = [
    ("GIT_CONFIG_NOSYSTEM", "1"),
    ("GIT_CONFIG_COUNT", "0"),
    // Without this, merely looking for changes would run a program that a repository names.
    ("GIT_CONFIG_PARAMETERS", "'core.fsmonitor=false'"),
    ("GIT_TERMINAL_PROMPT", "0"),
    ("GIT_ASKPASS", ""),
    ("SSH_ASKPASS", ""),
    ("AWS_ACCESS_KEY_ID", ""),
    ("AWS_SHARED_CREDENTIALS_FILE", "/dev/null"),
    ("AWS_CONFIG_FILE", "/dev/null"),
    ("AWS_WEB_IDENTITY_TOKEN_FILE", ""),
    ("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", ""),
    ("AWS_CONTAINER_CREDENTIALS_FULL_URI", ""),
    ("AWS_EC2_METADATA_DISABLED", "true"),
];

pub struct Home {
    directory: PathBuf,
    variables: Vec<(&'static str, String)>,
    /// The home in which only the task's own repository is fetched.
    pub(super) for_repository: Option<Box<Home>>,
}

impl Home {
    /// Fills an empty directory, which the caller removes. Nix's caches go below `caches`.
    pub fn new(
        directory: &Path,
        caches: &Path,
        tools: &Tools,
        access: &SourceAccess,
    ) -> io::Result<Self> {
        let make = |name, access: &_| Self::make(directory.join(name), caches, tools, access);
        let alone = access.repository_netrc.clone().map(|netrc| {
            let access =
                SourceAccess { cache: access.cache, netrc: Some(netrc), ..SourceAccess::default() };
            make("repository", &access).map(Box::new)
        });
        Ok(Self { for_repository: alone.transpose()?, ..make("project", access)? })
    }

    fn make(
        directory: PathBuf,
        caches: &Path,
        tools: &Tools,
        access: &SourceAccess,
    ) -> io::Result<Self> {
        DirBuilder::new().mode(0o700).create(&directory)?;
        fs::create_dir_all(directory.join(".config/git"))?;
        let put = |name, text: &str| {
            let path = directory.join(name);
            let mut file =
                OpenOptions::new().write(true).create_new(true).mode(0o600).open(&path)?;
            writeln!(file, "{}", text.trim_end().replace("\r\n", "\n")).map(|()| text_of(&path))
        };
        let netrc = put(".netrc", access.netrc.as_deref().unwrap_or_default())?;
        let ssh = match &access.ssh_key {
            Some(key) => put("key", key).map(|_| format!(r#"{SSH} -i "$HOME/key""#))?,
            None => format!("{SSH} -o PubkeyAuthentication=no"),
        };
        let mercurial = put(".hgrc", &format!("[ui]\nssh = {ssh}"))?;

        // Nix keeps its own settings, and where there is no /nix, its store.
        let usual_home = tools.path_in("HOME").unwrap_or_else(|| "/".into());
        let usual =
            |variable, below| tools.path_in(variable).unwrap_or_else(|| usual_home.join(below));
        symlink(usual("XDG_CONFIG_HOME", ".config").join("nix"), directory.join(".config/nix"))?;
        let settings = text_of(&tools.path_in("NIX_CONFIG").unwrap_or_default());
        let tokens = access.access_tokens.iter().flat_map(|tokens| tokens.split_whitespace());
        let tokens = Vec::from_iter(tokens).join(" ");
        // The worker's substituters may have private trees.
        let settings = if access.from_fork { settings + "\nsubstitute = false" } else { settings };
        let cache = access.cache.map_or("anonymous".into(), |name| name.to_string());
        let own = [
            ("HOME", text_of(&directory)),
            ("XDG_CONFIG_HOME", text_of(&directory.join(".config"))),
            ("XDG_DATA_HOME", text_of(&usual("XDG_DATA_HOME", ".local/share"))),
            ("XDG_CACHE_HOME", text_of(&caches.join(&cache))),
            ("NIX_CACHE_HOME", text_of(&caches.join(&cache).join("nix"))),
            ("NIX_CONFIG", format!("{settings}\nnetrc-file = {netrc}\naccess-tokens = {tokens}")),
            ("NETRC", netrc),
            ("GIT_CONFIG_GLOBAL", text_of(&directory.join(".config/git/config"))),
            ("GIT_SSH_COMMAND", ssh),
            ("HGRCPATH", mercurial),
        ];
        let variables =
            SHUT.into_iter().map(|(name, value)| (name, value.into())).chain(own).collect();
        Ok(Self { directory, variables, for_repository: None })
    }

    pub(super) fn variables(&self) -> impl Iterator<Item = (&str, &str)> {
        self.variables.iter().map(|(name, value)| (*name, value.as_str()))
    }

    /// The file of settings that both Git and libgit2 read.
    pub(super) fn git_config(&self) -> PathBuf {
        self.directory.join(".config/git/config")
    }
}

fn text_of(path: &Path) -> String {
    path.to_string_lossy().into()
}
