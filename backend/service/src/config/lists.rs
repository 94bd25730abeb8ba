//! What only the file can hold: rules, policies, jobs, projects, resources, upstreams, tasks,
//! forges and groups.

use std::collections::BTreeMap;

use tally_model::spec::{Given, JobEntry};
use tally_model::text::check_name;
use tally_nix::upstream::Upstream;
use tally_protocol::api::Source;
use toml::Spanned;
use toml::de::{DeString, DeTable, DeValue};

use super::entries::{ProjectConfig, job_keys, upstream_keys};
use super::file::{ConfigError, File, Setting, text};
use super::values::{Value, word};
use super::{Config, ForgeConfig, GroupConfig, TaskConfig};
use crate::access::Grant;

pub(super) const NAMES: [&str; 9] = [
    "forges",
    "groups",
    "jobs",
    "policies",
    "projects",
    "resources",
    "rules",
    "tasks",
    "upstreams",
];

impl File<'_> {
    /// Reads one of [`NAMES`].
    pub(super) fn add(&self, setting: &Setting, config: &mut Config) -> Result<(), ConfigError> {
        match setting.name.as_str() {
            "rules" => {
                for (name, rule) in self.table(setting.offset, setting.value, "[rules.NAME]")? {
                    config.live.rules.push(self.rule(name.get_ref(), rule)?);
                }
            }
            "policies" => {
                let policies = self.table(setting.offset, setting.value, "[policies.NAME]")?;
                self.add_policies(policies, &mut config.live)?;
            }
            "jobs" => {
                for (offset, table) in self.entries(setting)? {
                    config.live.scheduler.jobs.push(self.job_entry(offset, table)?);
                }
            }
            "projects" => {
                for (name, keys) in self.table(setting.offset, setting.value, "[projects.NAME]")? {
                    self.add_project(name.get_ref(), name.span().start, keys.get_ref(), config)?;
                }
            }
            "resources" => {
                let resources =
                    self.resources(self.table(setting.offset, setting.value, "[resources]")?)?;
                let keys = resources.keys().map(|name| (format!("resources.{name}"), Source::File));
                config.live.sources.extend(keys);
                config.live.scheduler.resources = resources;
            }
            "tasks" => {
                for (offset, table) in self.entries(setting)? {
                    let mut task = TaskConfig::default();
                    self.for_live_secrets().set_entry(
                        &TaskConfig::keys(),
                        offset,
                        table,
                        &mut task,
                    )?;
                    TaskConfig::check_keys(|key| table.contains_key(key))
                        .map_err(self.at(offset))?;
                    if config.live.task(&task.project, &task.name).is_some() {
                        let problem = format!("there are two tasks {}/{}", task.project, task.name);
                        return Err(self.at(offset)(problem));
                    }
                    config.live.tasks.push(task);
                }
            }
            "forges" => {
                for (name, keys) in self.table(setting.offset, setting.value, "[forges.NAME]")? {
                    let (offset, mut forge) = (name.span().start, ForgeConfig::default());
                    let named = |problem| self.at(offset)(format!("a forge's name: {problem}"));
                    let name = word(Value::plain(&[name.get_ref().to_string()])).map_err(named)?;
                    let table = self.table(offset, keys.get_ref(), "[forges.NAME]")?;
                    let given = self.set_entry(&ForgeConfig::keys(), offset, table, &mut forge)?;
                    forge.check_keys(|key| table.contains_key(key)).map_err(self.at(offset))?;
                    config.fingerprints.entry(setting.name.clone()).or_default().extend(given);
                    config.forges.insert(name, forge);
                }
            }
            "groups" => {
                for (offset, table) in self.entries(setting)? {
                    let mut group = GroupConfig::default();
                    self.set_entry(&GroupConfig::keys(), offset, table, &mut group)?;
                    let grant = Grant::new(group.role, group.projects.clone());
                    grant.map_err(|error| self.at(offset)(error.message))?;
                    config.live.groups.push(group);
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

    fn resources(&self, table: &DeTable) -> Result<BTreeMap<String, u32>, ConfigError> {
        let resource = |(name, count): (&Spanned<DeString>, &Spanned<DeValue>)| {
            let wrong =
                |problem| self.at(name.span().start)(format!("the resource `{name}` {problem}"));
            check_name(name.get_ref()).map_err(wrong)?;
            let count = text(count.get_ref()).and_then(|text| text.parse().ok());
            Ok((
                name.get_ref().to_string(),
                count.ok_or_else(|| wrong("takes a whole number".into()))?,
            ))
        };
        table.iter().map(resource).collect()
    }

    fn job_entry(&self, offset: usize, table: &DeTable) -> Result<JobEntry, ConfigError> {
        let (mut entry, mut plain) = (JobEntry::default(), table.clone());
        if let Some(it) = plain.remove("resources") {
            let counts = self.table(it.span().start, it.get_ref(), "resources = { name = 1 }")?;
            entry.gives.resources = self.resources(counts)?;
        }
        if let Some(it) = plain.remove("labels") {
            for (name, value) in
                self.table(it.span().start, it.get_ref(), "labels = { name = 1 }")?
            {
                let wrong = || {
                    self.at(name.span().start)(format!("the label `{name}` takes text or a number"))
                };
                let value = text(value.get_ref()).ok_or_else(wrong)?;
                entry.gives.labels.0.insert(name.get_ref().to_string(), value.as_str().into());
            }
        }
        self.set_entry(&job_keys(), offset, &plain, &mut entry)?;
        entry.check().map_err(|(key, problem)| self.at(offset)(format!("`{key}`: {problem}")))?;
        if entry.gives == Given::default() {
            let keys = "`labels`, `resources`, `cores`, `memory`, `timeout` or `retries`";
            return Err(self.at(offset)(format!("this entry gives its jobs nothing; add {keys}")));
        }
        Ok(entry)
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

    pub(super) fn table<'a>(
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
