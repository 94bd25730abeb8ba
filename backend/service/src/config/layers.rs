//! Merging the sources of settings: the file, then `TALLY_*` variables, then flags.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use ::config::{Environment, Map, Source as _, ValueKind};
use tally_protocol::api::Source;
use tally_rules::Policy;

use super::file::{self, ConfigError, Written};
use super::live::POLICY_KEY;
use super::values::{Secrets, Value};
use super::{Config, KEYS, tasks};

/// The flags of `tally serve`, which win over the file and the environment.
#[derive(Clone, Default)]
pub struct Overrides {
    pub data_dir: Option<PathBuf>,
    pub listen: Option<SocketAddr>,
    pub database_url: Option<String>,
    pub policy: Option<String>,
}

impl Overrides {
    fn written(&self) -> Result<Vec<Written>, ConfigError> {
        let data_dir = self.data_dir.clone().map(|path| path.into_os_string().into_string());
        let data_dir = data_dir
            .transpose()
            .map_err(|_| ConfigError::at("--data-dir")("it is not UTF-8".into()))?;
        let flags = [
            ("--data-dir", "data_dir", data_dir),
            ("--listen", "listen", self.listen.map(|address| address.to_string())),
            ("--database-url", "database.url", self.database_url.clone()),
            ("--policy", POLICY_KEY, self.policy.clone()),
        ];
        let given = flags.into_iter().filter_map(|(flag, key, text)| {
            Some(Written { key, place: flag.into(), items: vec![text?] })
        });
        Ok(given.collect())
    }
}

/// The values of the file or the flags, each with its place as its origin. The `config` crate can
/// read TOML itself, but would forget the lines.
#[derive(Clone, Debug)]
struct Layer(Map<String, ::config::Value>);

impl Layer {
    fn new(values: Vec<Written>) -> Self {
        let entry = |Written { key, place, items }| {
            (flat_name(key), ::config::Value::new(Some(&place), items))
        };
        Self(values.into_iter().map(entry).collect())
    }

    fn gave(&self, name: &str, value: &::config::Value) -> bool {
        self.0.get(name).is_some_and(|own| own.origin() == value.origin())
    }
}

impl ::config::Source for Layer {
    fn clone_into_box(&self) -> Box<dyn ::config::Source + Send + Sync> {
        Box::new(self.clone())
    }

    fn collect(&self) -> Result<Map<String, ::config::Value>, ::config::ConfigError> {
        Ok(self.0.clone())
    }
}

/// A key as its variable names it, which cannot tell a dot from an underscore.
fn flat_name(key: &str) -> String {
    key.replace('.', "_")
}

pub(super) fn environment() -> Environment {
    Environment::with_prefix("TALLY").ignore_empty(true)
}

/// Merging fails only for a variable that is not UTF-8. The rest of that message quotes its value.
fn bad_variable(error: ::config::ConfigError) -> ConfigError {
    let problem = error.to_string().split(':').next().unwrap_or_default().into();
    ConfigError::at("the TALLY_* variables")(problem)
}

impl Config {
    /// The defaults, overridden by the file, then by `TALLY_*` variables, then by the flags.
    pub fn load(file: Option<&Path>, overrides: Overrides) -> Result<Self, ConfigError> {
        Self::layered(file, environment(), overrides, Secrets::Read)
    }

    /// Whether [`Config::load`] would succeed, and with a policy that exists. It opens no file
    /// that holds a secret, so it can run where those are not.
    pub fn check(file: Option<&Path>) -> Result<(), ConfigError> {
        let config = Self::without_secrets(file, Overrides::default(), Secrets::Skip)?;
        config.check_together().map_err(ConfigError::at("the config"))
    }

    /// What the same file, environment and flags say now, but for the secrets.
    pub(crate) fn reread(&self) -> Result<Self, ConfigError> {
        Self::without_secrets(self.origin.0.as_deref(), self.origin.1.clone(), Secrets::Fingerprint)
    }

    fn without_secrets(
        file: Option<&Path>,
        overrides: Overrides,
        secrets: Secrets,
    ) -> Result<Self, ConfigError> {
        let config = Self::layered(file, environment(), overrides, secrets)?;
        config.live.chosen_policy().map_err(ConfigError::at("`scheduler.scoring_policy`"))?;
        Ok(config)
    }

    /// The policies that a file defines. Like [`Config::check`], it opens no file with a secret.
    pub fn defined_policies(file: &Path) -> Result<Vec<Policy>, ConfigError> {
        let no_variables = environment().source(Some(Map::new()));
        Ok(Self::layered(Some(file), no_variables, Overrides::default(), Secrets::Skip)?
            .live
            .policies)
    }

    pub(super) fn layered(
        file: Option<&Path>,
        environment: Environment,
        overrides: Overrides,
        secrets: Secrets,
    ) -> Result<Self, ConfigError> {
        let named = environment.collect().map_err(bad_variable)?.remove("config");
        let file = file.map(PathBuf::from).or(named.map(|path| path.to_string().into()));
        let from_flags = Layer::new(overrides.written()?);
        let mut config = Self { origin: (file.clone(), overrides), ..Self::default() };
        let from_file = file.as_ref().map(|path| file::read(path, secrets, &mut config));
        let from_file = Layer::new(from_file.transpose()?.unwrap_or_default());

        let layers = ::config::Config::builder()
            .add_source(from_file.clone())
            .add_source(environment)
            .add_source(from_flags.clone());
        let merged = layers.build().and_then(|merged| merged.collect()).map_err(bad_variable)?;

        // Two keys may set one field, as `url` and `url_file` do, so the stronger source goes last.
        for source in [Source::File, Source::Environment, Source::Flag] {
            for key in KEYS.iter() {
                let name = flat_name(key.name);
                let Some(value) = merged.get(&name) else { continue };
                let origin = value.origin().unwrap_or_default();
                let (given_by, place, directory) = if from_flags.gave(&name, value) {
                    (Source::Flag, origin.into(), None)
                } else if from_file.gave(&name, value) {
                    let directory = file.as_deref().and_then(Path::parent);
                    (Source::File, format!("{origin}: `{}`", key.name), directory)
                } else {
                    (Source::Environment, format!("TALLY_{}", name.to_uppercase()), None)
                };
                if given_by != source {
                    continue;
                } else if key.about.is_file_only && source != Source::File {
                    return Err(ConfigError::at(place)(
                        "only the config file can name this program".into(),
                    ));
                }
                let items = items(value, key.about.is_list);
                let value = Value::new(&items, directory.unwrap_or(Path::new("")), secrets);
                (key.set)(&mut config, value).map_err(ConfigError::at(place))?;
                config.fingerprints.insert(key.name.into(), vec![value.fingerprint(key.name)]);
                config.live.sources.insert(key.name.into(), source);
            }
        }
        tasks::complete(&mut config)?;
        Ok(config)
    }
}

/// In a variable, spaces separate the items of a list.
fn items(value: &::config::Value, is_list: bool) -> Vec<String> {
    match &value.kind {
        ValueKind::Array(items) => items.iter().map(ToString::to_string).collect(),
        _ if is_list => value.to_string().split_whitespace().map(String::from).collect(),
        _ => vec![value.to_string()],
    }
}
