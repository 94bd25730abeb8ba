//! Flake references: which ones a task may name, and how a revision goes into one.
//!
//! They are split here and not by `url`, which normalises hosts, `..` and escapes. The checks must
//! see the very text that Nix and Git will get.

use std::path::{Component, Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use tally_model::nix::GitRef;

/// The services whose references hold a branch or revision as their third part.
pub(super) const FORGES: [&str; 3] = ["github", "gitlab", "sourcehut"];
/// The transports that lead off the worker. Any other is refused, known or not.
pub(super) const REMOTE_TRANSPORTS: [&str; 6] = ["https", "http", "ssh", "git", "ftp", "s3"];
const MAX_REFERENCE_BYTES: usize = 4096;
const REVISION_DIGITS: usize = 40;

/// Where a reference or URL leads.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Location<'a> {
    Remote,
    /// An absolute path on the worker, perhaps with percent escapes.
    Local(&'a str),
    /// A path within the tree of the flake that names it.
    Relative(&'a str),
    Unknown,
}

impl<'a> Location<'a> {
    pub(super) fn of(reference: &'a str) -> Self {
        let address = reference.split(['?', '#']).next().unwrap_or_default();
        if address.starts_with('/') {
            return Self::Local(address);
        }
        let Some((scheme, rest)) = address.split_once(':') else { return Self::Unknown };
        let transport = match scheme.split_once('+') {
            Some(("git" | "hg" | "tarball" | "file", transport)) => transport,
            _ => scheme,
        };
        // After two slashes comes a host, which must be empty.
        let path = rest.strip_prefix("//").unwrap_or(rest);
        match transport {
            "file" | "path" if path.starts_with('/') => Self::Local(path),
            "path" if path == rest => Self::Relative(path),
            _ if FORGES.contains(&scheme) => Self::Remote,
            _ if REMOTE_TRANSPORTS.contains(&transport) && path != rest => Self::Remote,
            _ => Self::Unknown,
        }
    }
}

/// Accepts a reference that a task may name, or says what is wrong with it.
///
/// This reads no file, so it takes `..` at its word and knows nothing of symbolic links. The
/// worker checks again with those resolved, and checks the flake's inputs too.
pub fn check_reference(reference: &str, allowed_paths: &[String]) -> Result<(), String> {
    if reference.len() > MAX_REFERENCE_BYTES {
        return Err(format!("a flake reference may have at most {MAX_REFERENCE_BYTES} bytes"));
    }
    if reference.contains(|character: char| character.is_control() || character == ' ') {
        return Err(format!("the flake reference {reference:?} has a space or control character"));
    }
    if reference.contains('#') {
        return Err(format!(
            "the flake reference {reference:?} has a #; name attributes in the task's `attributes`"
        ));
    }
    if parameters(reference).any(|parameter| decoded(parameter).starts_with("ref=-")) {
        return Err(format!("the `ref` of the flake reference {reference:?} begins with a dash"));
    }
    match Location::of(reference) {
        Location::Remote => Ok(()),
        Location::Local(path) => {
            let path = without_dots(Path::new(&decoded(path)));
            let within = |allowed| path.starts_with(without_dots(Path::new(allowed)));
            let mut allowed = allowed_paths.iter().filter(|allowed| allowed.starts_with('/'));
            if allowed.any(within) { Ok(()) } else { Err(refusal("the flake", reference)) }
        }
        Location::Relative(_) | Location::Unknown => Err(format!(
            "{reference:?} is not a flake reference that means the same on every worker; write one \
             such as git+https://example.org/repo?ref=main, github:owner/repo or git+file:///srv/repo"
        )),
    }
}

/// Whether a reference says exactly which tree it means.
pub(super) fn is_locked(reference: &str) -> bool {
    let (scheme, rest) = reference.split_once(':').unwrap_or_default();
    let third_part = rest.split(['/', '?']).nth(2).filter(|_| FORGES.contains(&scheme));
    third_part.is_some_and(|part| check_revision(part).is_ok())
        || parameters(reference).any(|it| it.starts_with("rev=") || it.starts_with("narHash="))
}

/// Accepts the whole hash of a commit.
fn check_revision(revision: &str) -> Result<(), String> {
    if revision.len() == REVISION_DIGITS && revision.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return Ok(());
    }
    let shown: String = revision.chars().take(2 * REVISION_DIGITS).collect();
    Err(format!(
        "{shown:?} is not a revision; give all {REVISION_DIGITS} hexadecimal digits of a commit"
    ))
}

/// The reference that leads to this revision in place of its own, if its kind has revisions.
pub fn at_revision(reference: &str, revision: &str) -> Result<String, String> {
    check_revision(revision)?;
    let revision = revision.to_ascii_lowercase();
    let address = reference.split('?').next().unwrap_or_default();
    let scheme = address.split(':').next().unwrap_or_default();
    let on_forge = FORGES.contains(&scheme);
    // These describe the commit that the reference led to before.
    let outdated = |parameter: &&str| match parameter.split('=').next().unwrap_or_default() {
        "rev" | "revCount" | "narHash" | "lastModified" => true,
        name => on_forge && name == "ref",
    };
    let mut kept: Vec<_> = parameters(reference).filter(|parameter| !outdated(parameter)).collect();
    let pin = format!("rev={revision}");
    let address = if on_forge {
        let repository: Vec<_> = address.split('/').take(2).collect();
        format!("{}/{revision}", repository.join("/"))
    } else if address.starts_with('/') {
        kept.push(&pin);
        format!("git+file://{address}")
    } else if matches!(scheme.split('+').next(), Some("git" | "hg")) {
        kept.push(&pin);
        address.into()
    } else {
        return Err(format!("the flake {reference} is not a repository, so it has no revisions"));
    };
    Ok(if kept.is_empty() { address } else { format!("{address}?{}", kept.join("&")) })
}

/// The reference that leads to the same commit, and to no other repository.
pub(super) fn without_submodules(reference: &str) -> String {
    let address = reference.split('?').next().unwrap_or_default();
    let kept = parameters(reference).filter(|it| !it.starts_with("submodules="));
    format!("{address}?{}", Vec::from_iter(kept).join("&"))
}

/// The branch or tag that a reference names.
pub fn ref_of(reference: &str) -> Option<GitRef> {
    let address = reference.split('?').next().unwrap_or_default();
    let on_forge = address.split_once(':').filter(|(scheme, _)| FORGES.contains(scheme));
    let in_path = on_forge.and_then(|(_, path)| path.splitn(3, '/').nth(2));
    let name = in_path.or_else(|| parameters(reference).find_map(|it| it.strip_prefix("ref=")));
    decoded(name.filter(|name| check_revision(name).is_err())?).parse().ok()
}

/// The reference that leads to a ref, by its full name in Git, in place of its own.
pub fn on_ref(reference: &str, full_name: &str) -> Result<String, String> {
    const ESCAPED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_');
    let any_revision = "0".repeat(REVISION_DIGITS);
    let pinned = at_revision(reference, &any_revision)?;
    let address = pinned.split('?').next().unwrap_or_default();
    let (address, name) = match address.strip_suffix(&format!("/{any_revision}")) {
        // Those services' APIs take the short name.
        Some(repository) => (
            repository,
            full_name.trim_start_matches("refs/heads/").trim_start_matches("refs/tags/"),
        ),
        None => (address, full_name),
    };
    let name = format!("ref={}", utf8_percent_encode(name, ESCAPED));
    let kept = parameters(&pinned).filter(|it| !it.starts_with("ref=") && !it.starts_with("rev="));
    Ok(format!("{address}?{}", Vec::from_iter(kept.chain([&*name])).join("&")))
}

/// Whether a path is within one of the allowed ones on this machine's disk, however it is read.
///
/// Nix drops `..` before it follows links, and Git after. Only some of them decode escapes.
pub(super) fn lies_within(path: &str, allowed_paths: &[String]) -> bool {
    let allowed = allowed_paths.iter().filter(|allowed| allowed.starts_with('/'));
    let allowed: Vec<_> = allowed.map(|allowed| resolved(Path::new(allowed))).collect();
    let spellings = [PathBuf::from(path), decoded(path).into()];
    let mut readings = spellings.iter().flat_map(|path| [path.clone(), without_dots(path)]);
    readings.all(|path| {
        let path = resolved(&path);
        allowed.iter().any(|allowed| path.starts_with(allowed))
    })
}

pub(super) fn refusal(what: &str, source: &str) -> String {
    let source = source.split('?').next().unwrap_or_default();
    format!(
        "{what} {source:?} is a local source outside `allowed_paths`; fetch it over the network, or \
         add its directory to `allowed_paths` under [nix] in the service's configuration"
    )
}

pub(super) fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into()
}

fn parameters(reference: &str) -> impl Iterator<Item = &str> {
    reference.split_once('?').into_iter().flat_map(|(_, query)| query.split_terminator('&'))
}

/// The path with links followed as far as it exists, so that Nix may report one that does not.
fn resolved(path: &Path) -> PathBuf {
    let existing = path.ancestors().find_map(|ancestor| {
        Some(ancestor.canonicalize().ok()?.join(path.strip_prefix(ancestor).ok()?))
    });
    without_dots(existing.as_deref().unwrap_or(path))
}

fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => drop(plain.pop()),
            other => plain.push(other),
        }
    }
    plain
}
