use tempfile::TempDir;

use super::*;

/// Loads `source` as a config file, in a directory that also holds a file named `url`.
fn load(
    source: impl AsRef<[u8]>,
    variables: &[(&str, &str)],
    overrides: Overrides,
) -> Result<Config, String> {
    let dir = TempDir::new().unwrap();
    let path = dir.path().join("tally.toml");
    fs::write(&path, source).unwrap();
    fs::write(dir.path().join("url"), "postgres://ann:hunter2@db:5432/from_file\n").unwrap();
    let variable = |name: &str| Some(variables.iter().find(|(known, _)| *known == name)?.1.into());
    let loaded = Config::layered(Some(&path), variable, overrides, Secrets::Read);
    loaded.map_err(|error| error.to_string().replace(&format!("{}/", dir.path().display()), ""))
}

fn mistake(source: &str) -> String {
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
        [nar]
        max_concurrent_downloads = 1_000
        [upload]
        concurrency = 4
        [cache]
        max_file_size = "2 GB"
        max_log_size = 512
        [board]
        session_lifetime = "1h"
    "#;
    let config = load(source, &[], Overrides::default()).unwrap();
    assert!(config.data_dir.is_absolute() && config.data_dir.ends_with("state"));
    assert_eq!(config.listen.to_string(), "[::1]:80");
    assert!(config.database_url.unwrap().to_string().contains("from_file"));
    assert_eq!(config.policy.as_deref(), Some("simple"));
    let Settings { round, lease, stall_timeout, .. } = config.scheduler;
    let spans = [round, lease, stall_timeout, config.session_lifetime];
    assert_eq!(spans.map(|span| span.as_secs_f64()), [0.5, 120.0, 90.0, 3600.0]);
    let Settings { max_attempts, download_slots, upload_slots, .. } = config.scheduler;
    assert_eq!([max_attempts, download_slots, upload_slots], [2, 1000, 4]);
    assert_eq!([config.max_blob_bytes, config.max_log_bytes], [2_000_000_000, 512]);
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
    assert_eq!((config.listen.port(), config.policy.as_deref()), (2, Some("flag")));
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
fn the_manual_lists_every_key() {
    let manual = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/configuration.md");
    let manual = fs::read_to_string(manual).unwrap();
    for key in KEYS {
        assert!(manual.contains(&format!("| `{}` |", key.name)), "{}", key.name);
    }
    let example = manual.split("```toml").nth(1).unwrap().split("```").next().unwrap();
    let example = example.replace("/run/secrets/tally-database-url", "url");
    assert_eq!(load(example, &[], Overrides::default()).err(), None);
}
