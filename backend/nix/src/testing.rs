//! Real Nix for tests: each version to test with, and private stores that reach nothing outside.
//!
//! ```no_run
//! # async fn example() {
//! for nix in tally_nix::testing::each_nix() {
//!     let store = nix.fresh_store();
//!     let derivation = store.instantiate(r#"build "hello" "echo hello > $out" { }"#).await;
//!     let outputs = store.realise(&derivation).await;
//!     assert_eq!(std::fs::read(store.real_path(&outputs[0])).unwrap(), b"hello\n");
//! }
//! # }
//! ```

use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tally_model::nix::StorePath;
use tempfile::TempDir;

use crate::tools::Tools;

/// A Nix function `NAME: SCRIPT: ATTRIBUTES:` that makes a derivation, in pure evaluation too.
///
/// The script runs in the sandbox's `/bin/sh`, a busybox, and has its commands on the `PATH`.
/// The derivation has no inputs but those that the script or the attributes name.
pub fn build_function() -> String {
    let system = format!("{}-linux", std::env::consts::ARCH);
    format!(
        r#"(name: script: attributes: derivation ({{
          inherit name;
          system = "{system}";
          builder = "/bin/sh";
          args = [ "-ec" ''
            /bin/busybox mkdir .bin; /bin/busybox --install -s .bin; export PATH=$PWD/.bin
            ${{script}}
          '' ];
        }} // attributes))"#
    )
}

/// Every Nix to test with, as `TALLY_TEST_NIX` lists them. There is at least one.
pub fn each_nix() -> Vec<Nix> {
    std::env::split_paths(&required("TALLY_TEST_NIX"))
        .map(|bin_dir| Nix { bin_dir, syncs: false })
        .collect()
}

/// The last of [`each_nix`], for a test whose subject does not depend on the version.
pub fn newest_nix() -> Nix {
    each_nix().pop().expect("a list of paths is never empty")
}

/// A static busybox.
pub fn busybox() -> PathBuf {
    required("TALLY_TEST_BUSYBOX").into()
}

fn required(variable: &str) -> OsString {
    std::env::var_os(variable).filter(|value| !value.is_empty()).unwrap_or_else(|| {
        panic!("this test needs a real Nix, and {variable} is not set; run it through ./check")
    })
}

/// One installed version of Nix.
#[derive(Clone, Debug)]
pub struct Nix {
    /// The directory that holds this version's programs.
    pub bin_dir: PathBuf,
    /// Whether its stores sync their databases, as they do by default. Tests are quicker without.
    pub syncs: bool,
}

impl Nix {
    /// An empty store with a configuration, home and caches of its own.
    pub fn fresh_store(&self) -> Store {
        // Shown only if the test fails, and then it says with which version.
        eprintln!("using the Nix in {}", self.bin_dir.display());
        let dir = TempDir::with_prefix("tally-nix-").expect("a temporary directory");
        let store = Store { bin_dir: self.bin_dir.clone(), settings: String::new(), dir };
        for name in ["root", "home", "tmp"] {
            fs::create_dir(store.dir().join(name)).expect("a directory in the temporary one");
        }
        let registry = store.dir().join("registry.json");
        fs::write(&registry, r#"{"version":2,"flakes":[]}"#).expect("an empty flake registry");
        let (registry, busybox) = (registry.display(), busybox());
        let (busybox, syncs) = (busybox.display(), self.syncs);
        store.with_settings(&format!(
            "substituters =
             flake-registry = {registry}
             build-users-group =
             experimental-features = nix-command flakes
             sandbox-paths = /bin/sh={busybox} /bin/busybox={busybox}
             narinfo-cache-negative-ttl = 0
             fsync-metadata = {syncs}
             gc-reserved-space = 0"
        ))
    }
}

/// A private store, which is removed when this is dropped.
#[derive(Debug)]
pub struct Store {
    bin_dir: PathBuf,
    settings: String,
    dir: TempDir,
}

impl Store {
    /// Adds lines of `nix.conf`, which win over earlier ones.
    pub fn with_settings(mut self, lines: &str) -> Self {
        self.settings.extend(lines.lines().flat_map(|line| [line.trim(), "\n"]));
        self
    }

    /// A directory that goes with the store, where a test may keep files of its own.
    pub fn dir(&self) -> &Path {
        self.dir.path()
    }

    /// What to give as `--store`.
    pub fn uri(&self) -> String {
        self.dir().join("root").display().to_string()
    }

    /// Where a path of this store is on disk.
    pub fn real_path(&self, path: &StorePath) -> PathBuf {
        format!("{}{path}", self.uri()).into()
    }

    /// The variables under which any process finds this Nix first, isolated, with this store as
    /// its default.
    pub fn environment(&self) -> Vec<(OsString, OsString)> {
        let inherited = std::env::var_os("PATH").unwrap_or_default();
        let path = [self.bin_dir.clone()].into_iter().chain(std::env::split_paths(&inherited));
        let within = |name| self.dir().join(name).into_os_string();
        let variables = [
            ("PATH", std::env::join_paths(path).expect("directories that came from a PATH")),
            ("NIX_REMOTE", self.uri().into()),
            ("NIX_CONFIG", self.settings.clone().into()),
            ("NIX_PATH", OsString::new()),
            ("NIX_CONF_DIR", within("etc")),
            ("NIX_USER_CONF_FILES", within("etc/user.conf")),
            ("NIX_STATE_DIR", within("state")),
            ("NIX_LOG_DIR", within("log")),
            ("HOME", within("home")),
            ("XDG_CACHE_HOME", within("home/.cache")),
            ("TMPDIR", within("tmp")),
        ];
        variables.into_iter().map(|(name, value)| (name.into(), value)).collect()
    }

    /// This Nix, isolated, on this store.
    pub fn tools(&self) -> Tools {
        let tools = Tools::default().with_bin_dir(&self.bin_dir).with_store(self.uri());
        let variables = self.environment().into_iter();
        variables.fold(tools, |tools, (name, value)| tools.with_variable(name, value))
    }

    /// The output of one of Nix's programs, which must succeed.
    pub async fn run(&self, program: &str, arguments: &[&str]) -> String {
        let output = self.tools().output(program, arguments).await;
        output.unwrap_or_else(|error| panic!("with the arguments {arguments:?}, {error}"))
    }

    /// The `.drv` file of an expression, in which `build` is the [`build_function`].
    pub async fn instantiate(&self, expression: &str) -> StorePath {
        let [derivation] = self.instantiate_all(expression).await.try_into().expect("just one");
        derivation
    }

    /// The `.drv` files of an expression for a list of derivations.
    pub async fn instantiate_all(&self, expression: &str) -> Vec<StorePath> {
        let expression = format!("let build = {}; in {expression}", build_function());
        store_paths(&self.run("nix-instantiate", &["--expr", &expression]).await)
    }

    /// Has Nix itself build a derivation, and gives its outputs.
    pub async fn realise(&self, derivation: &StorePath) -> Vec<StorePath> {
        store_paths(&self.run("nix-store", &["--realise", derivation.as_str()]).await)
    }

    /// Whether Nix itself says that the store has this path.
    pub async fn has(&self, path: &StorePath) -> bool {
        let arguments = ["--check-validity", "--print-invalid", path.as_str()];
        self.run("nix-store", &arguments).await.is_empty()
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        make_removable(self.dir());
    }
}

/// Nix's directories are read-only, which stops everyone but root from emptying them.
fn make_removable(dir: &Path) {
    let _ = fs::set_permissions(dir, fs::Permissions::from_mode(0o700));
    for entry in fs::read_dir(dir).into_iter().flatten().flatten() {
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            make_removable(&entry.path());
        }
    }
}

fn store_paths(lines: &str) -> Vec<StorePath> {
    let without_output = lines.lines().filter_map(|line| line.split('!').next());
    without_output.map(|path| path.parse().expect("Nix prints store paths")).collect()
}
