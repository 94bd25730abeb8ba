use std::fs;
use std::path::Path;

use tempfile::TempDir;

use super::entries::upstream_keys;
use super::key::About;
use super::*;

/// Loads `source` as a config file, in a directory that also holds a file named `url`.
pub(super) fn load(
    source: impl AsRef<[u8]>,
    variables: &[(&str, &str)],
    overrides: Overrides,
) -> Result<Config, String> {
    let dir = TempDir::new().unwrap();
    let path = dir.path().join("tally.toml");
    fs::write(&path, source).unwrap();
    fs::write(dir.path().join("url"), "postgres://ann:hunter2@db:5432/from_file\n").unwrap();
    let variables = variables.iter().map(|(name, value)| (name.to_string(), value.to_string()));
    let environment = layers::environment().source(Some(variables.collect()));
    let loaded = Config::layered(Some(&path), environment, overrides, Secrets::Read);
    loaded.map_err(|error| error.to_string().replace(&format!("{}/", dir.path().display()), ""))
}

pub(super) fn mistake(source: &str) -> String {
    load(source, &[], Overrides::default()).err().unwrap()
}

#[test]
fn every_key_reaches_its_setting() {
    let source = r#"
        data_dir = "state"
        listen = "[::1]:80"
        database.url_file = "url"
        [scheduler]
        scoring_policy = "simple"
        round = 0.5
        lease = "2m"
        stall_timeout = 90
        max_attempts = 2
        grace = 7
        [nar]
        max_concurrent_downloads = 1_000
        [upload]
        concurrency = 4
        [cache]
        max_file_size = "2 GB"
        max_log_size = 512
        [board]
        session_lifetime = "1h"
        public = true
        [nix]
        signing_key_file = "key"
        public_cache = true
        trusted_public_keys = ["a:AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="]
        allowed_paths = "/srv/with space"
        timeout = 0
        max_silence = 3
        evaluation_timeout = 4
        max_deferrals = 6
        [notify]
        webhook = "https://ci.example.org/hook"
        program = ["bin/tell", "--loudly"]
        timeout = 8
        max_attempts = 9
    "#;
    let config = load(source, &[], Overrides::default()).unwrap();
    assert!(config.data_dir.is_absolute() && config.data_dir.ends_with("state"));
    assert_eq!(config.listen.to_string(), "[::1]:80");
    assert!(config.database_url.unwrap().to_string().contains("from_file"));
    assert_eq!(config.live.policy.as_deref(), Some("simple"));
    let Settings { round, max_attempts, .. } = config.live.scheduler;
    let SchedulerConfig { lease, stall_timeout, download_slots, upload_slots, .. } =
        config.scheduler;
    let spans = [round, lease, stall_timeout, config.session_lifetime];
    assert_eq!(spans.map(|span| span.as_secs_f64()), [0.5, 120.0, 90.0, 3600.0]);
    assert_eq!([max_attempts, download_slots, upload_slots], [2, 1000, 4]);
    assert_eq!([config.max_blob_bytes, config.max_log_bytes], [2_000_000_000, 512]);
    let nix = config.nix;
    assert!(config.live.public_board);
    assert!(config.live.public_cache && nix.signing_key_file.unwrap().ends_with("key"));
    assert_eq!((nix.trusted_public_keys[0].name(), nix.max_deferrals), ("a", 6));
    assert_eq!(nix.allowed_paths, ["/srv/with space"]);
    let limits = [nix.timeout, nix.max_silence, nix.evaluation_timeout];
    assert_eq!(limits.map(|limit| Some(limit?.0.as_secs())), [None, Some(3), Some(4)]);
    let [program, argument] = config.notify.program.try_into().unwrap();
    assert!(Path::new(&program).is_absolute() && Path::new(&program).ends_with("bin/tell"));
    assert!(argument == "--loudly" && config.notify.webhook.is_some());
    assert_eq!([config.scheduler.grace, config.notify_timeout].map(|it| it.as_secs()), [7, 8]);
    assert_eq!(config.notify_attempts, 9);
}

const TASK: &str = "[[tasks]]\nproject = 'p'\nname = 't'\nattributes = ['checks.*.*']\n";

#[test]
fn policies_upstreams_and_tasks_reach_their_settings() {
    let source = format!(
        "scheduler.scoring_policy = 'mine'
        [policies.mine]
        rules = {{ QosRule = 2, WaitTimeRule = 0.5, SoonerElsewhereRule = 0 }}
        backfill = true
        [[upstreams]]
        url = 'https://cache.example.org'
        public_keys = ['a:AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=']
        {TASK}flake = 'git+file:///srv/repo'
        interval = '1h'
        program = 'tell'"
    );
    let variables = [("TALLY_NIX_ALLOWED_PATHS", "/opt /srv")];
    let config = load(source, &variables, Overrides::default()).unwrap();
    let policy = config.live.chosen_policy().unwrap();
    let weights: Vec<_> = policy.enabled().map(|entry| (entry.name(), entry.weight)).collect();
    assert_eq!(weights[..2], [("WaitTimeRule", 0.5), ("QosRule", 2.0)]);
    assert!(policy.behaviour().backfill && policy.behaviour().rescale_times);
    let Upstream { url, public_keys, .. } = &config.upstreams[0];
    assert_eq!((url.as_str(), public_keys[0].name()), ("https://cache.example.org", "a"));
    let task = &config.live.tasks[0];
    assert!(
        task.is("p", "t") && task.patterns == ["checks.*.*"] && task.notify.program == ["tell"]
    );
    assert_eq!(task.interval.unwrap().0.as_secs(), 3600);
}

#[test]
fn a_mistake_in_a_list_gets_its_place_too() {
    let task = |rest: &str| format!("{TASK}flake = 'github:a/b'\n{rest}");
    for (source, expected) in [
        (TASK.into(), "line 1: `flake` is missing or empty"),
        (task(&task("")), "line 6: there are two tasks p/t"),
        (task("intervall = 5"), "line 6: unknown key `intervall`; did you mean `interval`?"),
        (task("interval = 0"), "line 6: `interval`: it must be at least 1 s"),
        (task("webhook = 'a'\nwebhook_file = 'b'"), "line 7: set `webhook` or `webhook_file`"),
        (task("").replace("'t'", "'a/b'"), "line 3: `name`: it must not contain a slash"),
        (task("").replace(".*.*", "..x"), "line 4: `attributes`: "),
        (task("").replace("'checks.*.*'", ""), "line 1: `attributes` is missing or empty"),
        (task("").replace("github:a/b", "path:/etc"), "the task p/t: "),
        (task("branches = ['a']"), "line 1: `branches` needs a `forge`"),
        (task("forge = 'f'"), "line 1: give `flake` or `forge`, not both"),
        (
            format!("{TASK}forge = 'f'\nrepository = 'a/b'"),
            "the task p/t: there is no `[forges.f]`",
        ),
        (
            format!("{TASK}forge = 'f'\nrepository = 'https://a/b'"),
            "line 6: `repository`: write it like",
        ),
        ("[forges.f]\nkind = 'gitea'".into(), "line 1: `url` is missing"),
        ("[forges.f]\nkind = 'github'\napp_id = 1".into(), "line 1: give either `token_file`"),
        (
            "[[groups]]\nname = 'a'\nrole = 'member'".into(),
            "line 1: a member needs at least one project",
        ),
        ("[tasks]".into(), "line 1: write this as `[[tasks]]`"),
        ("[[task]]".into(), "did you mean `[[tasks]]`?"),
        ("[[upstreams]]\nurl = 'https://a'".into(), "line 1: `public_keys` is missing or empty"),
        ("[[upstreams]]\nurl = 'ftp://a'".into(), "line 2: `url`: write it like https://"),
        ("nix.allowed_paths = ['srv']".into(), "\"srv\" must start with a slash"),
        ("nix.public_cache = 'yes'".into(), "neither true nor false"),
        ("[policies.a]\nrules = { Qos = 1 }".into(), "line 1: the policy `a`: there is no rule"),
        ("[policies.a]\nrules.QosRule = []".into(), "line 2: the policy `a`: `QosRule` takes a"),
        ("[policies.a]\nkeep_room_for = 'all'".into(), "line 2: the policy `a`: `keep_room_for`"),
        ("[policies.a]\nrule = 1".into(), "line 2: the policy `a`: unknown key `rule`"),
        ("[policies.simple]\nrules.QosRule = 1".into(), "is a built-in policy"),
    ] {
        let error = mistake(&source);
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn a_check_opens_no_secret_and_refuses_an_unknown_policy() {
    let dir = TempDir::new().unwrap();
    let path = dir.path().join("tally.toml");
    let check = |source: &str| {
        fs::write(&path, source).unwrap();
        Config::check(Some(&path)).map_err(|error| error.to_string())
    };
    let secrets = "database.url_file = 'a'\nnotify.webhook_file = 'b'\nnix.signing_key_file = 'c'";
    assert_eq!(
        check(&format!("{secrets}\n{TASK}flake = 'github:a/b'\nwebhook_file = 'd'")),
        Ok(())
    );
    let error = check("scheduler.scoring_policy = 'min'\npolicies.mine.rules.QosRule = 1");
    let error = error.unwrap_err();
    assert!(
        error.contains("\"min\" (choose from simple, ") && error.ends_with(", mine)"),
        "{error}"
    );
}

#[test]
fn flags_win_over_the_environment_and_that_over_the_file() {
    let source = "data_dir = '/file'\nlisten = '127.0.0.1:1'\nscheduler.scoring_policy = 'file'";
    let variables = [
        ("TALLY_DATA_DIR", ""),
        ("TALLY_LISTEN", "127.0.0.1:2"),
        ("TALLY_SCHEDULER_SCORING_POLICY", "variable"),
    ];
    let flags = Overrides { policy: Some("flag".into()), ..Overrides::default() };
    let config = load(source, &variables, flags).unwrap();
    assert_eq!(config.data_dir, Path::new("/file"));
    assert_eq!((config.listen.port(), config.live.policy.as_deref()), (2, Some("flag")));
}

#[test]
fn a_mistake_gets_its_line_and_a_way_out() {
    for (source, expected) in [
        (
            "[scheduler]\n\nscoring_polcy = 'simple'",
            "line 3: unknown key `scheduler.scoring_polcy`; did you mean `scoring_policy` under `[scheduler]`?",
        ),
        (
            "[upload]\nlisten = 'x'",
            "line 2: unknown key `upload.listen`; did you mean `listen`, above all sections?",
        ),
        (
            "database_url = 'x'",
            "line 1: unknown key `database_url`; did you mean `url` under `[database]`?",
        ),
        (
            "\n[Schedular]\nlease = 5",
            "line 2: unknown section `[Schedular]`; did you mean `[scheduler]`?",
        ),
        ("colour = 1", "line 1: unknown key `colour`"),
        ("scheduler.lease = '5ms'", "line 1: `scheduler.lease`: it must be at least 1 s"),
        (
            "upload.concurrency = -1",
            "line 1: `upload.concurrency`: \"-1\" is not a whole number from 0 to 4294967295",
        ),
        ("listen = []", "line 1: `listen` takes text or a number, not array"),
        ("listen = 80", "line 1: `listen`: \"80\" is not an address; write it like 127.0.0.1:7878"),
        ("[database]\nurl = 'a'\nurl_file = 'b'", "line 3: set `url` or `url_file`, not both"),
    ] {
        assert_eq!(mistake(source), format!("tally.toml, {expected}"));
    }
}

#[test]
fn a_bad_variable_or_missing_file_is_named() {
    let error = load("", &[("TALLY_CACHE_MAX_LOG_SIZE", "0")], Overrides::default()).err().unwrap();
    assert_eq!(error, "TALLY_CACHE_MAX_LOG_SIZE: it must be above zero");
    assert!(mistake("database.url_file = 'absent'").contains("absent: cannot read it"));
}

#[test]
fn no_mistake_shows_a_password() {
    let flag = Overrides { database_url: Some("mysql://a:hunter2@b".into()), ..Default::default() };
    for error in [
        mistake("\ndatabase.url = \"postgres://ann:hunter2@db/farm"),
        mistake("database.url = 'postgres://ann:hunter2/farm'"),
        mistake("database.url_file = 'postgres://ann:hunter2@db/farm'"),
        mistake("notify.webhook = 'ftp://ci/hunter2'"),
        mistake("notify.webhook_file = 'https://ci/hunter2'"),
        mistake("[[upstreams]]\nurl = 'https://ann:hunter2@cache'"),
        load("", &[], flag).err().unwrap(),
    ] {
        assert!(!error.contains("hunter2"), "{error}");
    }
}

#[test]
fn a_byte_order_mark_and_crlf_change_nothing() {
    let config = load(b"\xEF\xBB\xBF[upload]\r\nconcurrency = 3\r\n", &[], Overrides::default());
    assert_eq!(config.unwrap().scheduler.upload_slots, 3);
}

#[test]
fn the_manual_lists_the_keys_of_lists_and_its_examples_load() {
    let manual =
        Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/reference/configuration.md");
    let manual = fs::read_to_string(manual).unwrap();
    let of_tasks = TaskConfig::keys().into_iter().map(|key| key.name);
    let of_lists = of_tasks.chain(upstream_keys().into_iter().map(|key| key.name));
    let of_lists = of_lists.chain(super::ForgeConfig::keys().into_iter().map(|key| key.name));
    for name in of_lists.chain(ProjectConfig::keys().into_iter().map(|key| key.name)) {
        assert!(manual.contains(&format!("| `{name}` |")), "{name}");
    }
    for example in manual.split("```toml").skip(1).filter_map(|rest| rest.split("```").next()) {
        let example = example.replace("/run/secrets/tally-database-url", "url");
        assert_eq!(load(example, &[], Overrides::default()).err(), None);
    }
}

#[test]
fn the_manuals_tables_are_those_of_the_code() {
    for (name, is_live) in [("keys", false), ("live keys", true)] {
        let mut table = String::from("| Key | Default | Meaning |\n|---|---|---|\n");
        let section = |key: &Key<Config>| key.name.split('.').next();
        let mut keys = Vec::from_iter(KEYS.iter().filter(|key| key.show.is_some() == is_live));
        keys.sort_by_key(|key| KEYS.iter().position(|first| section(first) == section(key)));
        for key in keys {
            let About { default, otherwise, meaning, .. } = key.about;
            let default = default.map_or(otherwise.into(), |value| format!("`{value}`"));
            table += &format!("| `{}` | {default} | {meaning} |\n", key.name);
        }
        tally_store::testing::assert_generated("reference/configuration.md", name, &table);
    }
}

#[test]
fn each_default_that_the_manual_gives_as_a_value_is_the_real_one() {
    for key in KEYS.iter() {
        let described = key.about.otherwise.strip_prefix('`').and_then(|it| it.strip_suffix('`'));
        let value = key.about.default.or(described);
        let Some(value) = value.filter(|value| !value.contains('`')) else { continue };
        let mut config = Config::new("");
        let state = key.show.as_ref().unwrap_or(&key.state);
        let before = state(&config);
        key.set_text(&mut config, value).unwrap();
        assert_eq!(state(&config), before, "{}", key.name);
    }
}

#[test]
fn the_defaults_are_those_that_the_simulator_gets_from_the_pool() {
    let config = Config::new("");
    let pool = Settings {
        download_slots: 0,
        upload_slots: 0,
        build_limits: Limits::default(),
        ..config.pool_settings(&config.live)
    };
    assert_eq!(format!("{pool:?}"), format!("{:?}", Settings::default()));
}

#[test]
fn a_stronger_source_wins_even_by_another_key_but_hides_no_mistake() {
    let variables = [("TALLY_DATABASE_URL_FILE", "/dev/null"), ("TALLY_LISTEN", "127.0.0.1:2")];
    let error = load("database.url = 'postgres://db/a'", &variables, Overrides::default());
    assert!(error.err().unwrap().starts_with("TALLY_DATABASE_URL_FILE: "));
    let error = load("listen = 80", &variables[1..], Overrides::default());
    assert!(error.err().unwrap().starts_with("tally.toml, line 1: `listen`"));
    let variables = [("TALLY_DATABASE_URL", "postgres://db/from_variable")];
    let config = load("database.url_file = 'url'", &variables, Overrides::default()).unwrap();
    assert!(config.database_url.unwrap().to_string().contains("from_variable"));
}
