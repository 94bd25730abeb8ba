//! The NixOS modules: real Nix evaluates them, and the real binary gets what they generate.

mod systemd;

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use tally_nix::testing::{Nix, each_nix, newest_nix};
use tempfile::tempdir;

use crate::farm::Farm;
use crate::process::{Ended, assert_has, tally};

const REPOSITORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
const ONE_HOST: &str = "{ scheduler.enable = true; worker.enable = true; }";
const EVERYTHING: &str = "import ./nix/tests/everything.nix";

fn run_nix(nix: &Nix, arguments: &[&str]) -> Ended {
    let store = nix.fresh_store();
    let mut command = store.tools().command("nix-instantiate").into_std();
    Ended::of(command.args(arguments).current_dir(REPOSITORY))
}

/// Evaluates the modules with this as `services.tally`.
fn evaluate(nix: &Nix, options: &str) -> Ended {
    let file = "nix/tests/evaluate.nix";
    run_nix(nix, &["--eval", "--strict", "--json", file, "--arg", "tally", options])
}

fn config_of(nix: &Nix, options: &str) -> Value {
    evaluate(nix, options).json()["config"].take()
}

fn settings(config: &Value) -> &Value {
    &config["services"]["tally"]["scheduler"]["settings"]
}

fn unit<'a>(config: &'a Value, name: &str) -> &'a Value {
    &config["systemd"]["services"][name]
}

fn strings(list: &Value) -> Vec<&str> {
    list.as_array().unwrap().iter().map(|item| item.as_str().unwrap()).collect()
}

fn arguments<'a>(config: &'a Value, name: &str) -> Vec<&'a str> {
    strings(&unit(config, name)["serviceConfig"]["ExecStart"]).split_off(1)
}

/// Runs a unit's command line, with the files that it names moved to where there are none.
fn start_without_files(config: &Value, name: &str, home: &Path) -> Ended {
    let inside = format!("={}/", home.display());
    let arguments = arguments(config, name).into_iter().map(|word| word.replace("=/", &inside));
    Ended::of(tally(home, &[]).args(arguments))
}

#[test]
fn the_policies_on_offer_are_the_binarys_and_the_operators() {
    let home = tempdir().unwrap();
    let listed = Ended::of(&mut tally(home.path(), &["rules", "--list-policies"])).ok();
    let mut policies: Vec<_> = listed.lines().collect();
    assert_eq!(strings(&evaluate(&newest_nix(), ONE_HOST).json()["policies"]), policies);
    policies.push("shortest-first");
    assert_eq!(strings(&evaluate(&newest_nix(), EVERYTHING).json()["policies"]), policies);
}

#[test]
fn the_binary_accepts_the_generated_config_and_command_lines() {
    let home = tempdir().unwrap();
    for nix in each_nix() {
        for options in [ONE_HOST, EVERYTHING] {
            let config = config_of(&nix, options);
            let text = toml::to_string(settings(&config)).unwrap();
            fs::write(home.path().join("generated.toml"), text).unwrap();
            let check = ["config", "check", "--config", "generated.toml"];
            Ended::of(&mut tally(home.path(), &check)).ok();

            // Each opens its first file only once it has accepted all its arguments.
            start_without_files(&config, "tally-scheduler", home.path())
                .refuses(2, &["/tally.toml", "No such file"]);
            start_without_files(&config, "tally-worker", home.path())
                .refuses(2, &["tally-worker.service/token", "No such file"]);
        }
    }
}

#[test]
fn forges_and_single_sign_on_reach_the_config_with_their_secrets_as_credentials() {
    let options = r#"{ scheduler = {
      enable = true;
      boardUrl = "https://ci.example.org";
      forges.hub = { kind = "github"; appId = "7"; appKeyFile = "/s/key"; hookSecretFile = "/s/hook"; poll = "5m"; };
      projects.web = { netrcFile = "/s/netrc"; sshKeyFile = "/s/ssh"; accessTokensFile = "/s/tokens"; };
      tasks.web.ci = {
        forge = "hub"; repository = "team/site"; directory = "nix"; branches = [ "*" ]; tags = [ "v*" ];
        submodules = true; pullRequests = false; longLived = [ ]; webhookSecretFile = "/s/signing";
      };
      sso = {
        issuer = "https://id.example.org"; clientId = "tally"; clientSecretFile = "/s/sso"; scopes = [ "profile" ];
        groups."team:web" = { role = "member"; projects = [ "web" ]; };
      };
    }; }"#;
    let (config, home) = (config_of(&newest_nix(), options), tempdir().unwrap());
    let text = toml::to_string(settings(&config)).unwrap();
    assert_has(
        &text,
        &["pull_requests = false", "name = \"team:web\"", "url = \"https://ci.example.org\""],
    );
    let loaded = strings(&unit(&config, "tally-scheduler")["serviceConfig"]["LoadCredential"]);
    assert_eq!(loaded.len(), 7);
    for (name, _) in loaded.iter().filter_map(|it| it.split_once(':')) {
        assert_has(&text, &[&format!("/run/credentials/tally-scheduler.service/{name}\"")]);
    }
    fs::write(home.path().join("generated.toml"), text).unwrap();
    Ended::of(&mut tally(home.path(), &["config", "check", "--config", "generated.toml"])).ok();
}

#[test]
fn a_bad_expression_fails_the_check_that_the_system_is_built_with() {
    let options = r#"{ scheduler = { enable = true; rules.A.points = "job.wated_secs"; }; }"#;
    let (config, home) = (config_of(&newest_nix(), options), tempdir().unwrap());
    assert_has(&config["system"]["checks"].to_string(), &["config check --config"]);
    fs::write(home.path().join("generated.toml"), toml::to_string(settings(&config)).unwrap())
        .unwrap();
    Ended::of(&mut tally(home.path(), &["config", "check", "--config", "generated.toml"]))
        .refuses(2, &["the rule `A`", "did you mean `job.waited_secs`?"]);
}

#[test]
fn a_change_that_a_reload_applies_needs_no_restart_and_any_other_does() {
    let unit_with = |option: &str| {
        let config =
            config_of(&newest_nix(), &format!("{{ scheduler = {{ enable = true; {option} }}; }}"));
        let unit = unit(&config, "tally-scheduler");
        (unit["restartTriggers"].clone(), unit["serviceConfig"].clone())
    };
    assert_eq!(
        unit_with(""),
        unit_with(r#"scoringPolicy = "mine"; policies.mine.rules.QosRule = 2.0;"#)
    );
    let live = r#"maxRunning = 1; backfill = true; usageHalfLife = "1h"; projects.a.weight = 2;
        resources.a = 1; workers.requireApproval = true; effort.budget = 0.5;
        filters.submission = [ "a" ]; provider.program = [ "b" ];
        publicBoard = true; publicCache = true;
        rules.A.points = "1"; jobs = [ { cores = 2; } ]; tasks.a.b.flake = "github:a/b";"#;
    assert_eq!(unit_with(""), unit_with(live));
    assert_ne!(unit_with(""), unit_with("upload.concurrency = 3;"));
}

#[test]
fn one_host_needs_no_settings_and_runs_no_commands() {
    let config = config_of(&newest_nix(), ONE_HOST);
    assert_eq!(config["services"]["postgresql"]["ensureDatabases"], json!(["tally"]));
    assert_has(settings(&config)["database"]["url"].as_str().unwrap(), &["/run/postgresql"]);
    assert_eq!(config["networking"]["firewall"]["allowedTCPPorts"], json!([]));

    let worker = unit(&config, "tally-worker");
    let service = &worker["serviceConfig"];
    assert_eq!(service["LoadCredential"], json!(["token:/var/lib/tally/worker.token"]));
    assert!(strings(&worker["after"]).contains(&"tally-scheduler.service"));
    assert_eq!(config["nix"]["settings"], json!({ "trusted-users": [service["User"]] }));
    // Neither a drained worker nor a removed one is started again.
    assert_eq!(
        (&service["Restart"], &service["RestartPreventExitStatus"]),
        (&json!("on-failure"), &json!(3))
    );
    let arguments = arguments(&config, "tally-worker").join(" ");
    assert_has(&arguments, &["--no-commands", "--url=http://127.0.0.1:7878"]);
}

#[test]
fn options_reach_the_config_the_worker_and_nix() {
    let config = config_of(&newest_nix(), EVERYTHING);
    let settings = settings(&config);
    assert_eq!(settings["listen"], "[::]:8080");
    let sections = json!({
        "scheduler": {
            "lease": "2m", "scoring_policy": "shortest-first", "max_running": 500,
            "usage_half_life": "7d", "backfill": false,
        },
        "policies": { "shortest-first": {
            "rules": { "CostRule": 1, "EstimatedTimeRule": 2, "TransferLimitRule": 0.5 },
            "extends": "simple", "backfill": true,
            "keep_room_for": "best-job", "reserve_likely_peak": true, "rescale_times": false,
            "bill_least_served": true,
        } },
        "projects": { "website": { "weight": 2.5, "max_running": 40, "max_priority": -10 } },
        "resources": { "simulator": 2 },
        "workers": { "require_approval": true, "abandon_after": "1h", "short_job": "2m" },
        "effort": {
            "threshold": "50ms", "budget": 0.1, "max_assignments": 256, "max_per_bucket": 64,
            "max_skipped_buckets": 16,
        },
        "filters": {
            "submission": ["/bin/check-run"], "submission_timeout": "3s",
            "activation": ["/bin/may-start"], "activation_timeout": "4s",
            "activation_interval": "1m",
        },
        "provider": { "program": ["/bin/tally", "provider", "rotate"], "timeout": "2s" },
    });
    for (name, expected) in sections.as_object().unwrap() {
        assert_eq!(settings[name], *expected, "{name}");
    }
    assert_eq!(settings["nar"]["max_concurrent_downloads"], 16);
    assert_eq!(settings["upload"]["concurrency"], 4);
    assert_eq!(settings["board"]["public"], true);
    assert_eq!(config["services"]["postgresql"]["enable"], false);
    assert_eq!(config["networking"]["firewall"]["allowedTCPPorts"], json!([8080]));
    assert_eq!(settings["failover"], json!({ "enabled": true, "address": "tally-1:8080" }));
    assert_eq!(settings["storage"]["virtual_host"], true);
    assert_eq!(config["nix"]["settings"]["use-cgroups"], true);
    assert_eq!(config["nix"]["settings"]["extra-system-features"][0], "gpu");
    let arguments = arguments(&config, "tally-worker").join(" ");
    assert_has(&arguments, &["--system=i686-linux", "--no-fetch", "--job-uid-base=3000000"]);
    assert_has(&arguments, &["--trust-submitters", "--own-store", "--cores=4"]);
    assert_has(&arguments, &["--label=dongle=true --label=price=0.5 --label=zone=eu"]);
    assert_eq!(settings["jobs"][0]["labels"], json!({"rank": 1}));
    assert!(!arguments.contains("--no-commands") && !arguments.contains("--job-user"));
    assert_eq!(unit(&config, "tally-worker")["serviceConfig"]["ProtectProc"], "invisible");
    assert_has(
        &arguments,
        &["--resource=gpu=4", "--owner=ann", "--busy-command=test -e /run/in-use"],
    );
}

#[test]
fn ssh_users_get_their_tokens_and_forced_commands_where_sshd_looks() {
    let (config, farm) = (config_of(&newest_nix(), EVERYTHING), Farm::start());
    let [command, users, dir, url, token] = arguments(&config, "tally-ssh-keys")[..] else {
        panic!("{config}")
    };
    assert_eq!(url, "--url=http://[::1]:8080");
    assert_eq!(token, "--token-file=/run/credentials/tally-ssh-keys.service/token");
    let keys_file = format!("AuthorizedKeysFile {}/authorized_keys", &dir["--dir=".len()..]);
    let sshd = config["services"]["openssh"]["extraConfig"].as_str().unwrap();
    assert_has(sshd, &["Match User tally-ssh\n", &keys_file]);

    farm.write("users.json", users);
    farm.run(&[command, "users.json", "--dir=ssh"]).ok();
    let keys = farm.read("ssh/authorized_keys");
    assert_has(
        &keys,
        &["ann.token' --keep-going\" ssh-ed25519 AAAA\n", "bob.token'\" ssh-ed25519 BBBB\n"],
    );
    let ann = &farm.run(&["token", "list", "--json"]).json()[2];
    assert_eq!(
        json!([ann["name"], ann["projects"], ann["trusted"]]),
        json!(["ann", ["website"], true])
    );
}

#[test]
fn each_secret_is_read_as_a_credential_and_in_no_other_way() {
    let config = config_of(&newest_nix(), EVERYTHING);
    let worker =
        json!([arguments(&config, "tally-worker"), unit(&config, "tally-worker")["environment"]]);
    let machines = config["environment"]["etc"]["tally/machines"]["text"].as_str().unwrap();
    let relay = json!([
        arguments(&config, "tally-relay"),
        unit(&config, "tally-relay")["environment"].to_string().replace('\'', ""),
        Vec::from_iter(machines.split(' ')),
    ]);
    for (name, readers, secrets) in [
        ("tally-scheduler", settings(&config), 7),
        ("tally-worker", &worker, 2),
        ("tally-relay", &relay, 4),
    ] {
        let credentials = strings(&unit(&config, name)["serviceConfig"]["LoadCredential"]);
        assert_eq!(credentials.len(), secrets);
        let readers = readers.to_string().replace('\\', "");
        assert!(!readers.contains("/secrets/"), "{readers}");
        for (id, _file) in credentials.iter().map(|pair| pair.split_once(':').unwrap()) {
            assert_has(&readers, &[&format!("/run/credentials/{name}.service/{id}\"")]);
        }
    }
}

#[test]
fn a_mistake_in_the_options_stops_the_evaluation() {
    let in_store = format!("/nix/store/{}-key", "0".repeat(32));
    let secret_in_store = format!("scheduler.signingKeyFile = {in_store:?};");
    for (options, phrase) in [
        (r#"scheduler.scoringPolicy = "fastest";"#, "scoringPolicy is not one of"),
        (&secret_in_store, "outside the Nix store"),
        ("scheduler.projects.a.maxPriority = 101;", "maxPriority is not in range"),
        ("scheduler.effort.maxPerBucket = 0;", "maxPerBucket is not at least 1"),
        ("worker.enable = true;", "url must be set"),
        ("ssh.enable = true;", "needs the scheduler"),
        ("scheduler = { enable = true; failover.enable = true; };", "that all schedulers share"),
        ("scheduler.enable = true; relay.enable = true;", "needs some `machines`"),
        ("scheduler.enable = true; worker = { enable = true; busy.cores = 1; };", "needs an owner"),
        (r#"worker.enable = true; worker.url = "http://farm";"#, "needs a tokenFile"),
        (
            r#"scheduler.enable = true; scheduler.database = { createLocally = true; urlFile = "/a"; };"#,
            "not both",
        ),
    ] {
        evaluate(&newest_nix(), &format!("{{ {options} }}")).fails(1, &[phrase]);
    }
}

#[test]
fn nix_gets_a_build_user_for_each_slot() {
    for (slots, users) in [("null", 128), ("8", 32), ("200", 200)] {
        let options = format!(
            "{{ scheduler.enable = true; worker = {{ enable = true; slots = {slots}; }}; }}"
        );
        assert_eq!(config_of(&newest_nix(), &options)["nix"]["nrBuildUsers"], users);
    }
}

#[test]
fn the_relay_takes_the_hosts_build_machines() {
    let options = "{ scheduler.enable = true; relay.enable = true; }";
    let machines = "(import ./nix/tests/everything.nix).relay.machines";
    let arguments =
        ["--eval", "--strict", "--json", "nix/tests/evaluate.nix", "--arg", "tally", options];
    let evaluated =
        run_nix(&newest_nix(), &[&arguments[..], &["--arg", "buildMachines", machines]].concat());
    let (config, home) = (evaluated.json()["config"].take(), tempdir().unwrap());
    let file = home.path().join("machines");
    fs::write(&file, config["environment"]["etc"]["tally/machines"]["text"].as_str().unwrap())
        .unwrap();
    let [mac, plain] = &tally_nix::machines::read(&file).unwrap()[..] else { panic!("{config}") };
    assert_eq!((mac.slots, mac.speed_factor, mac.systems.len()), (Some(8), Some(2.0), 2));
    assert_eq!((mac.address.user.as_deref(), &*mac.mandatory_features[0]), (Some("nix"), "xcode"));
    assert!(mac.address.key.as_ref().unwrap().starts_with("/run/credentials/tally-relay.service"));
    assert_eq!((plain.slots, &plain.address.key, &*plain.address.host), (Some(1), &None, "plain"));
}

#[test]
fn disabled_modules_add_nothing() {
    let config = config_of(&newest_nix(), "{ }");
    for part in [&config["systemd"]["services"], &config["users"], &config["nix"]["settings"]] {
        assert_eq!(*part, json!({}));
    }
}

#[test]
fn the_files_that_need_nixpkgs_parse_and_use_no_unknown_name() {
    for file in ["flake.nix", "nix/package.nix", "nix/shell.nix", "nix/tests/farm.nix"] {
        run_nix(&newest_nix(), &["--parse", file]).ok();
    }
}
