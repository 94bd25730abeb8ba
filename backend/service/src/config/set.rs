//! The settings that `tally config set` changes and `tally config show` lists, by their dotted keys.

use std::sync::LazyLock;

use tally_model::text::{check_name, closest};
use tally_protocol::api::{Setting, Source};

use super::KEYS;
use super::entries::ProjectConfig;
use super::key::{Key, closest_key};
use super::live::{LIVE_KEYS, LiveConfig};
use super::values::{Show, Value, count};

/// A key that names a file is left out, or a superuser could have any of the service's sent to a worker.
static PROJECT_KEYS: LazyLock<Vec<Key<ProjectConfig>>> =
    LazyLock::new(|| ProjectConfig::keys().into_iter().filter(|key| key.show.is_some()).collect());

/// What a live key stands for.
#[derive(Clone, Copy)]
pub(crate) enum LiveKey<'a> {
    Farm(&'static Key<LiveConfig>),
    Project(&'a str, &'static Key<ProjectConfig>),
    Resource(&'a str),
}

impl<'a> LiveKey<'a> {
    pub(crate) fn parse(name: &'a str) -> Result<Self, String> {
        if let Some(resource) = name.strip_prefix("resources.") {
            check_name(resource).map_err(|problem| format!("a resource's name {problem}"))?;
            return Ok(Self::Resource(resource));
        }
        if let Some((project, last)) =
            name.strip_prefix("projects.").and_then(|rest| rest.rsplit_once('.'))
            && let Some(key) = PROJECT_KEYS.iter().find(|key| key.name == last)
        {
            check_name(project).map_err(|problem| format!("a project's name {problem}"))?;
            return Ok(Self::Project(project, key));
        }
        match LIVE_KEYS.iter().find(|key| key.name == name && key.show.is_some()) {
            Some(key) => Ok(Self::Farm(key)),
            None if KEYS.iter().any(|key| key.name == name) => {
                Err(format!("`{name}` can only be changed in the config file"))
            }
            None => Err(unknown(name)),
        }
    }
}

fn unknown(name: &str) -> String {
    let hint = match (check_name(name), suggestion(name)) {
        (Err(problem), _) => return format!("a key {problem}"),
        (_, Some(near)) => format!("did you mean `{near}`?"),
        (_, None) => "`tally config show` lists those that can be set".into(),
    };
    format!("unknown key `{name}`; {hint}")
}

fn suggestion(name: &str) -> Option<String> {
    let (section, rest) = name.split_once('.').unwrap_or(("", name));
    match closest(section, ["projects", "resources"]) {
        Some("resources") => Some(format!("resources.{rest}")),
        Some(_) => {
            let (project, last) = rest.rsplit_once('.').unwrap_or(("NAME", rest));
            let near = closest(last, PROJECT_KEYS.iter().map(|key| key.name))?;
            Some(format!("projects.{project}.{near}"))
        }
        None => closest_key(&KEYS, name).map(Into::into),
    }
}

impl LiveConfig {
    /// Gives a live key a value, as a superuser does.
    pub(crate) fn set(&mut self, name: &str, text: &str) -> Result<(), String> {
        let key = LiveKey::parse(name)?;
        check_name(text).map_err(|problem| format!("the value of `{name}` {problem}"))?;
        let outcome = match key {
            LiveKey::Farm(key) => key.set_text(self, text),
            LiveKey::Project(project, key) => {
                key.set_text(self.projects.entry(project.into()).or_default(), text)
            }
            LiveKey::Resource(resource) => count(Value::plain(&[text.into()])).map(|count| {
                self.scheduler.resources.insert(resource.into(), count);
            }),
        };
        outcome.map_err(|problem| format!("`{name}`: {problem}"))?;
        self.sources.insert(name.into(), Source::Set);
        Ok(())
    }

    /// A live key's value, and where that comes from.
    pub(crate) fn setting(&self, name: &str) -> Result<Setting, String> {
        let value = match LiveKey::parse(name)? {
            LiveKey::Farm(key) => key.show.as_ref().map(|show| show(self)),
            LiveKey::Project(project, key) => {
                key.show.as_ref().map(|show| show(&self.project(project)))
            }
            LiveKey::Resource(resource) => self.scheduler.resources.get(resource).map(Show::show),
        };
        let source = self.sources.get(name).copied().unwrap_or(Source::Default);
        Ok(Setting { key: name.into(), value, source })
    }

    /// The live keys of the farm, of each project that has any, and of each resource.
    pub(crate) fn settings(&self) -> Vec<Setting> {
        let of_farm = LIVE_KEYS.iter().map(|key| key.name.into());
        let of_projects = self.projects.keys().flat_map(|project| {
            PROJECT_KEYS.iter().map(move |key| format!("projects.{project}.{}", key.name))
        });
        let of_resources = self.scheduler.resources.keys().map(|name| format!("resources.{name}"));
        let names = of_farm.chain(of_projects).chain(of_resources);
        names.filter_map(|name| self.setting(&name).ok()).collect()
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use tally_pool::{EffortLimits, ProjectSettings};

    use super::*;
    use crate::Overrides;
    use crate::config::tests::{load, mistake};

    const EVERY_KEY: &str = "
        scheduler = { max_running = 9, usage_half_life = '25h 1s', backfill = false }
        workers = { require_approval = true, abandon_after = '1h 30m', short_job = 0.0125 }
        resources.'a.b' = 3
        projects.'c.d' = { weight = 0.5, max_running = 0, max_priority = -2 }
        [effort]
        threshold = '5ms'
        budget = 1
        max_assignments = 4
        max_per_bucket = 3
        max_skipped_buckets = 2";

    #[test]
    fn every_live_key_reaches_its_setting() {
        let LiveConfig { scheduler: pool, projects, .. } =
            load(EVERY_KEY, &[], Overrides::default()).unwrap().live;
        assert_eq!((pool.max_running, pool.backfill), (Some(9), Some(false)));
        let spans = [pool.usage_half_life, pool.abandon_after.unwrap(), pool.short_job];
        assert_eq!(spans.map(|span| span.as_secs_f64()), [90_001.0, 5400.0, 0.0125]);
        assert!(pool.requires_approval && pool.resources["a.b"] == 3);
        let effort = EffortLimits {
            threshold: Duration::from_millis(5),
            budget: 1.0,
            max_assignments: 4,
            max_per_bucket: 3,
            max_skipped_buckets: 2,
        };
        assert_eq!(pool.effort, effort);
        let share = ProjectSettings { weight: 0.5, max_running: Some(0) };
        assert_eq!(
            projects["c.d"],
            ProjectConfig { share, max_priority: -2, ..ProjectConfig::default() }
        );
    }

    #[test]
    fn setting_what_is_shown_gives_the_same_config() {
        let [default, other] =
            ["", EVERY_KEY].map(|it| load(it, &[], Overrides::default()).unwrap().live);

        for (mut config, wanted) in [(default.clone(), &other), (other.clone(), &default)] {
            for Setting { key, value, .. } in wanted.settings() {
                config.set(&key, &value.unwrap()).unwrap();
            }
            config
                .scheduler
                .resources
                .retain(|name, _| wanted.scheduler.resources.contains_key(name));
            assert_eq!(format!("{:?}", config.scheduler), format!("{:?}", wanted.scheduler));
        }
    }

    #[test]
    fn each_value_knows_its_source() {
        let flags = Overrides { policy: Some("simple".into()), ..Overrides::default() };
        let mut config = load(EVERY_KEY, &[("TALLY_EFFORT_BUDGET", "0.5")], flags).unwrap().live;
        config.set("projects.c.d.weight", "2").unwrap();
        for (key, source) in [
            ("scheduler.round", Source::Default),
            ("projects.other.weight", Source::Default),
            ("projects.c.d.max_running", Source::File),
            ("resources.a.b", Source::File),
            ("effort.threshold", Source::File),
            ("effort.budget", Source::Environment),
            ("scheduler.scoring_policy", Source::Flag),
            ("projects.c.d.weight", Source::Set),
        ] {
            assert_eq!(config.setting(key).unwrap().source, source, "{key}");
        }
    }

    #[test]
    fn a_mistake_in_a_project_gets_its_line() {
        for (source, expected) in [
            ("[projects.a]\nwieght = 1", "line 2: unknown key `wieght`; did you mean `weight`?"),
            ("[projects.a]\nweight = inf", "line 2: `weight`: \"inf\" is not a number from"),
            ("[projects]\nweight = 1", "line 2: write this as `[projects.NAME]`"),
            ("[projects.'']", "line 1: a project's name must not be empty"),
            ("[project.a]", "did you mean `[projects.NAME]`?"),
        ] {
            let error = mistake(source);
            assert!(error.contains(expected), "{error}");
        }
    }
}
