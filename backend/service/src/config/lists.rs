//! What only the file can hold: policies, projects, resources, upstreams and tasks.

use tally_model::text::check_name;
use tally_nix::flake::check_reference;
use tally_nix::upstream::Upstream;
use tally_protocol::api::Source;
use tally_rules::Policy;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::Config;
use super::entries::{ProjectConfig, TaskConfig, upstream_keys};
use super::file::{ConfigError, File, Setting};

pub(super) const NAMES: [&str; 5] = ["policies", "projects", "resources", "tasks", "upstreams"];

impl File<'_> {
    /// Reads one of [`NAMES`].
    pub(super) fn add(&self, setting: &Setting, config: &mut Config) -> Result<(), ConfigError> {
        match setting.name.as_str() {
            "policies" => {
                for (name, policy) in
                    self.table(setting.offset, setting.value, "[policies.NAME]")?
                {
                    config.live.policies.push(self.policy(name.get_ref(), policy)?);
                }
            }
            "projects" => {
                for (name, keys) in self.table(setting.offset, setting.value, "[projects.NAME]")? {
                    self.add_project(name.get_ref(), name.span().start, keys.get_ref(), config)?;
                }
            }
            "resources" => {
                for (name, count) in self.table(setting.offset, setting.value, "[resources]")? {
                    let wrong = |problem| {
                        self.at(name.span().start)(format!("the resource `{name}` {problem}"))
                    };
                    check_name(name.get_ref()).map_err(wrong)?;
                    let count =
                        super::file::text(count.get_ref()).and_then(|text| text.parse().ok());
                    let count = count.ok_or_else(|| wrong("takes a whole number".into()))?;
                    config.live.scheduler.resources.insert(name.get_ref().to_string(), count);
                    config
                        .live
                        .sources
                        .insert(format!("resources.{}", name.get_ref()), Source::File);
                }
            }
            "tasks" => {
                for (offset, table) in self.entries(setting)? {
                    let mut task = TaskConfig::default();
                    let given = self.set_entry(&TaskConfig::keys(), offset, table, &mut task)?;
                    config.fingerprints.entry(setting.name.clone()).or_default().extend(given);
                    if config.tasks.iter().any(|other| other.is(&task.project, &task.name)) {
                        let problem = format!("there are two tasks {}/{}", task.project, task.name);
                        return Err(self.at(offset)(problem));
                    }
                    config.tasks.push(task);
                }
            }
            _ => {
                for (offset, table) in self.entries(setting)? {
                    let mut upstream = Upstream::default();
                    let given = self.set_entry(&upstream_keys(), offset, table, &mut upstream)?;
                    config.fingerprints.entry(setting.name.clone()).or_default().extend(given);
                    config.upstreams.push(upstream);
                }
            }
        }
        Ok(())
    }

    fn add_project(
        &self,
        name: &str,
        offset: usize,
        keys: &DeValue,
        config: &mut Config,
    ) -> Result<(), ConfigError> {
        check_name(name)
            .map_err(|problem| self.at(offset)(format!("a project's name {problem}")))?;
        let keys = self.table(offset, keys, "[projects.NAME]")?;
        let project = config.live.projects.entry(name.into()).or_default();
        self.set_entry(&ProjectConfig::keys(), offset, keys, project)?;
        let given = keys.iter().map(|(key, _)| format!("projects.{name}.{}", key.get_ref()));
        config.live.sources.extend(given.map(|key| (key, Source::File)));
        Ok(())
    }

    fn policy(&self, name: &str, policy: &Spanned<DeValue>) -> Result<Policy, ConfigError> {
        const SHAPE: &str = "rules = { RuleName = weight }";
        let offset = policy.span().start;
        let wrong = |offset, problem| self.at(offset)(format!("the policy `{name}`: {problem}"));
        check_name(name).map_err(|problem| wrong(offset, format!("its name {problem}")))?;
        let (mut weights, mut choices) = (Vec::new(), Vec::new());
        for (key, rules) in self.table(offset, policy.get_ref(), "[policies.NAME]")? {
            let offset = key.span().start;
            if key.get_ref() != "rules" {
                let value = super::file::text(rules.get_ref()).unwrap_or_default();
                choices.push((offset, key.get_ref(), value));
                continue;
            }
            for (rule, weight) in self.table(offset, rules.get_ref(), SHAPE)? {
                let weight = super::file::text(weight.get_ref()).and_then(|text| text.parse().ok());
                let no_number = || wrong(rule.span().start, format!("`{rule}` takes a number"));
                weights.push((rule.get_ref().as_ref(), weight.ok_or_else(no_number)?));
            }
        }
        // A misspelt `rules` is the better error, so the other keys are checked first.
        let policy = Policy::define(name, weights);
        let mut behaviour = policy.as_ref().map(Policy::behaviour).unwrap_or_default();
        for (offset, key, value) in choices {
            behaviour.set(key, &value).map_err(|problem| wrong(offset, problem))?;
        }
        Ok(policy.map_err(|problem| wrong(offset, problem))?.with_behaviour(behaviour))
    }

    /// The tables of an array, each with its offset.
    fn entries<'a>(
        &self,
        Setting { name, offset, value }: &Setting<'a>,
    ) -> Result<Vec<(usize, &'a DeTable<'a>)>, ConfigError> {
        let shape = format!("[[{name}]]");
        let entry = |entry: &'a Spanned<DeValue<'a>>| {
            let offset = entry.span().start;
            Ok((offset, self.table(offset, entry.get_ref(), &shape)?))
        };
        let array = value.as_array().ok_or_else(|| self.misshapen(*offset, &shape))?;
        array.iter().map(entry).collect()
    }

    fn table<'a>(
        &self,
        offset: usize,
        value: &'a DeValue<'a>,
        shape: &str,
    ) -> Result<&'a DeTable<'a>, ConfigError> {
        value.as_table().ok_or_else(|| self.misshapen(offset, shape))
    }

    fn misshapen(&self, offset: usize, shape: &str) -> ConfigError {
        self.at(offset)(format!("write this as `{shape}`"))
    }
}

/// Comes last, since a variable may set the allowed paths.
pub(super) fn check_flakes(config: &Config) -> Result<(), ConfigError> {
    config.tasks.iter().try_for_each(|TaskConfig { project, name, flake, .. }| {
        check_reference(flake, &config.nix.allowed_paths)
            .map_err(ConfigError::at(format!("the task {project}/{name}")))
    })
}
