//! Which changes of the config a reload cannot apply.

use super::Config;
use super::keys::{KEYS, Key};

impl Config {
    /// The keys and lists that `reread` has changed, and that are read only at a start.
    pub(crate) fn awaiting_restart(&self, reread: &Self) -> Vec<String> {
        let is_rewritten =
            |name: &str| self.fingerprints.get(name) != reread.fingerprints.get(name);
        // To spell a value another way, or to write one that a flag overrides, changes nothing.
        let differs = |key: &Key<Self>| key.is_secret() || (key.state)(self) != (key.state)(reread);
        let keys = KEYS.iter().filter(|key| !key.is_reloaded() && differs(key));
        let names = keys.map(|key| key.name).chain(["tasks", "upstreams"]);
        names.filter(|name| is_rewritten(name)).map(String::from).collect()
    }
}

impl Key<Config> {
    fn is_reloaded(&self) -> bool {
        self.show.is_some()
            || matches!(self.name, "board.public" | "nix.public_cache")
            || matches!(self.name.split_once('.'), Some(("filters" | "provider", _)))
    }

    /// Whether it may change in a way that its state does not show.
    fn is_secret(&self) -> bool {
        self.name.ends_with("_file") || matches!(self.name, "database.url" | "notify.webhook")
    }
}
