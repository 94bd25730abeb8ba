//! Git submodules, which Nix gets from wherever `.gitmodules` says and lists in no lock file.

use serde::Deserialize;
use serde_json::json;

use super::confinement::STORED;
use super::lock::Locked;
use super::reference::{Location, lies_within, refusal};
use super::session::{Error, Runner, Session};

const MAX_SUBMODULES: usize = 10_000;
const READ: &str = r#"{ tree, directories }: {
  files = map (directory:
    let file = "${builtins.fetchTarball tree}${directory}/.gitmodules";
    in if builtins.pathExists file then builtins.readFile file else "") directories;
}"#;

#[derive(Deserialize)]
struct Read {
    files: Vec<String>,
}

/// A repository within a tree.
struct Repository {
    directory: String,
    /// Where it was got from, if that is on the worker.
    local_path: Option<String>,
}

impl<R: Runner> Session<'_, R> {
    /// Refuses a tree in the store that has a submodule, at any depth, which is not allowed.
    pub(super) async fn check_submodules(
        &self,
        tree: &Locked,
        allowed_paths: &[String],
    ) -> Result<(), Error<R::Stop>> {
        let local_path = origin(tree.address(), None)?;
        let (mut level, mut count) = (vec![Repository { directory: String::new(), local_path }], 0);
        while !level.is_empty() {
            let directories: Vec<_> = level.iter().map(|parent| &parent.directory).collect();
            let stored = json!({"url": STORED, "sha256": tree.text("narHash")});
            let argument = json!({"tree": stored, "directories": directories});
            let read = self.apply::<Read>(READ, &argument).await?;
            let read = read.map_err(|error_text| super::command::without_hashes(&error_text))?;
            for (parent, file) in std::mem::take(&mut level).iter().zip(read.files) {
                for (path, url) in declared(&file)? {
                    let local_path = origin(url, parent.local_path.as_deref())?;
                    if local_path.as_ref().is_some_and(|path| !lies_within(path, allowed_paths)) {
                        return Err(refusal("the submodule", url).into());
                    }
                    let directory = format!("{}/{path}", parent.directory);
                    level.push(Repository { directory, local_path });
                }
            }
            count += level.len();
            if count > MAX_SUBMODULES {
                return Err(format!("a tree may have at most {MAX_SUBMODULES} submodules").into());
            }
        }
        Ok(())
    }
}

/// The path that a Git URL leads to, if it is local.
fn origin(url: &str, parent: Option<&str>) -> Result<Option<String>, String> {
    let scp_like = url.split_once(':').is_some_and(|(host, path)| {
        !host.contains('/') && !path.starts_with(':') && host.contains(['@', '.'])
    });
    match Location::of(url) {
        _ if url.starts_with("./") || url.starts_with("../") => {
            Ok(parent.map(|parent| format!("{parent}/{url}")))
        }
        Location::Local(path) => Ok(Some(path.into())),
        Location::Remote => Ok(None),
        _ if scp_like => Ok(None),
        _ => Err(refusal("the submodule", url)),
    }
}

/// Each submodule's path and URL. Git's syntax has many ways to hide one, so any line that Git
/// itself would not have written is refused.
fn declared(file: &str) -> Result<Vec<(&str, &str)>, String> {
    let mut sections: Vec<(&str, [Option<&str>; 2])> = Vec::new();
    for line in file.lines().map(str::trim) {
        if line.is_empty() || line.starts_with(['#', ';']) {
            continue;
        }
        let unclear =
            || format!("cannot tell where a submodule is from; simplify {line:?} in .gitmodules");
        let plain = |text: &&str| !text.contains(['"', '\\', '#', ';', '[', '\r']);
        let name = line.strip_prefix("[submodule \"").and_then(|rest| rest.strip_suffix("\"]"));
        if let Some(name) = name.filter(plain) {
            if sections.iter().any(|(other, _)| *other == name) || sections.len() > MAX_SUBMODULES {
                return Err(unclear());
            }
            sections.push((name, [None; 2]));
            continue;
        }
        let setting = Some(line).filter(plain).and_then(|line| line.split_once('='));
        let ((key, value), (_, values)) = setting.zip(sections.last_mut()).ok_or_else(unclear)?;
        let index = ["path", "url"].iter().position(|known| key.trim().eq_ignore_ascii_case(known));
        if index.is_some_and(|index| values[index].replace(value.trim()).is_some()) {
            return Err(unclear());
        }
    }
    let complete =
        sections.into_iter().filter_map(|(name, [path, url])| Some((path.unwrap_or(name), url?)));
    let is_below = |path: &str| {
        path.split('/').all(|name| name != "." && name != "..")
            && !path.trim_matches('/').is_empty()
    };
    complete
        .map(|(path, url)| match is_below(path) {
            true => Ok((path, url)),
            false => Err(format!("the submodule {path:?} is not below its repository")),
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_git_writes_is_read() {
        let file = "# ours\n[submodule \"a\"]\n\tpath = lib/a\n\tURL = git@example.org:a\n\tbranch = main\n";
        assert_eq!(declared(file).unwrap(), [("lib/a", "git@example.org:a")]);
        assert_eq!(origin("git@example.org:a", Some("/srv/top")), Ok(None));
        assert_eq!(origin("../a", None), Ok(None));
        assert_eq!(origin("../a", Some("/srv/top")), Ok(Some("/srv/top/../a".into())));
    }

    #[test]
    fn a_url_that_could_be_misread_is_refused() {
        for file in [
            "[submodule \"a\"] url = /x",
            "[submodule \"a\"]\nurl = \"/x\"",
            "[submodule \"a\"]\nurl = https://example.org\nurl = /x",
            "[submodule \"a\"]\npath = .\nurl = https://example.org",
            "[include]\npath = other",
        ] {
            assert!(declared(file).is_err(), "{file}");
        }
        assert!(origin("ext::sh", None).is_err());
    }
}
