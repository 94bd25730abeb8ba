//! The modules' units, started by systemd in a virtual machine. `nix/tests/systemd/script` has the steps.
//!
//! The machine is Debian's, so this writes the files that NixOS would make of the options.

use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use serde_json::Value;
use tally_nix::signing::SecretKey;
use tally_nix::testing::{build_function, newest_nix};

use super::{REPOSITORY, config_of, settings, strings};
use crate::farm::Farm;
use crate::process::Ended;
use crate::ssh_key::new_key;

const UNITS: &str = "etc/systemd/system";
const DATABASE_URL: &str = "postgres://tally@localhost/tally?host=/run/postgresql";

#[test]
fn with_systemd_a_farm_boots_builds_reloads_and_switches_its_options() {
    let (share, repository) = (Farm::without_service("", &[]), Path::new(REPOSITORY));
    share.write("secrets/signing-key", SecretKey::generate("vm-1").unwrap().reveal());
    share.write("secrets/database-url", DATABASE_URL);
    share.write("secrets/aws", "AWS_ACCESS_KEY_ID=a\nAWS_SECRET_ACCESS_KEY=b\n");
    let key = new_key(&share, "secrets/ssh-key");
    for host in ["plain", "counted", "relay", "standby"] {
        let options = format!(
            "(import ./nix/tests/systemd/hosts.nix {{ publicKey = {:?}; }}).{host}",
            key.trim()
        );
        render(&config_of(&newest_nix(), &options), &share.path(&format!("hosts/{host}")));
    }
    let read = |file: &str| fs::read_to_string(repository.join(file)).unwrap();
    share.write("definitions.nix", read("nix/tests/systemd/builds.nix"));
    let build = build_function();
    share.write(
        "builds.nix",
        format!("{{ round }}: import ./definitions.nix {{ inherit round; build = {build}; }}"),
    );
    for unit in ["tally.service", "tally-worker.service"] {
        share.write(&format!("examples/{unit}"), read(&format!("docs/examples/systemd/{unit}")));
    }
    Ended::of(
        Command::new("strip").args([env!("CARGO_BIN_EXE_tally"), "-o"]).arg(share.path("tally")),
    )
    .ok();

    let machine =
        env::var_os("TALLY_TEST_VM").expect("this test needs a machine; run it through ./check");
    let mut boot = Command::new(repository.join("tools/boot-vm"));
    boot.arg("run")
        .arg(machine)
        .arg(share.path(""))
        .arg(repository.join("nix/tests/systemd/script"));
    let ended = boot.env("BOOT_VM_SECONDS", "900").output().unwrap();
    let printed = String::from_utf8_lossy(&[ended.stdout, ended.stderr].concat()).into_owned();
    println!("{printed}");
    assert!(ended.status.success() && printed.contains("] done"));
}

fn entries(set: &Value) -> impl Iterator<Item = (&String, &Value)> {
    set.as_object().into_iter().flatten()
}

/// A value as one word or several, or a list's items.
fn words(value: &Value) -> Vec<String> {
    match value {
        Value::Null => Vec::new(),
        Value::Array(items) => items.iter().flat_map(words).collect(),
        Value::String(text) => vec![text.clone()],
        other => vec![other.to_string()],
    }
}

fn write(root: &Path, name: &str, text: impl AsRef<[u8]>) {
    fs::create_dir_all(root.join(name).parent().unwrap()).unwrap();
    fs::write(root.join(name), text).unwrap();
}

fn render(config: &Value, root: &Path) {
    write(root, "etc/tally/tally.toml", toml::to_string(settings(config)).unwrap());
    for (name, file) in entries(&config["environment"]["etc"]) {
        file["text"].as_str().inspect(|text| write(root, &format!("etc/{name}"), text));
    }
    // NixOS's own setting for the trusted is a list, to which the module's is added.
    let setting = |(name, value): (&String, &Value)| {
        format!(
            "{} = {}\n",
            name.replace("trusted-users", "extra-trusted-users"),
            words(value).join(" ")
        )
    };
    write(
        root,
        "etc/nix/tally.conf",
        String::from_iter(entries(&config["nix"]["settings"]).map(setting)),
    );
    let user = |(name, user): (&String, &Value)| {
        let shell = if user["shell"].is_null() { "-" } else { "/bin/sh" };
        format!("u {name} - - {} {shell}\n", user["home"].as_str().unwrap_or("/"))
    };
    write(
        root,
        "etc/sysusers.d/tally.conf",
        String::from_iter(entries(&config["users"]["users"]).map(user)),
    );
    if let Some(lines) = config["services"]["openssh"]["extraConfig"].as_str() {
        write(root, "etc/ssh/sshd_config.d/tally.conf", lines);
    }
    for (name, unit) in entries(&config["systemd"]["services"]) {
        render_unit(name, unit, root);
    }
}

fn render_unit(name: &str, unit: &Value, root: &Path) {
    let mut lines = vec!["[Unit]".to_owned()];
    let keys = [
        ("description", "Description"),
        ("wants", "Wants"),
        ("after", "After"),
        ("bindsTo", "BindsTo"),
    ];
    for (option, key) in keys {
        let values = words(&unit[option]).into_iter();
        lines.extend(
            values.map(|it| {
                format!("{key}={}", it.replace("postgresql.target", "postgresql.service"))
            }),
        );
    }
    lines.push(format!("X-Restart-Triggers={}", unit["restartTriggers"]));
    lines.push("[Service]".into());
    lines.extend(
        entries(&unit["environment"])
            .map(|(name, value)| format!("Environment=\"{name}={}\"", words(value)[0])),
    );
    for (key, value) in entries(&unit["serviceConfig"]) {
        if key == "ExecStart" {
            // The stand-in for a generated file has its content in place of its name.
            let word = |word: &&str| match word.starts_with('{') {
                true => {
                    write(root, &format!("etc/tally/{name}.json"), word);
                    format!("/etc/tally/{name}.json")
                }
                false => format!("{word:?}"),
            };
            lines.push(format!(
                "{key}={}",
                Vec::from_iter(strings(value).iter().map(word)).join(" ")
            ));
        } else {
            lines.extend(words(value).iter().map(|value| format!("{key}={value}")));
        }
    }
    let scripts = [("script", "ExecStart"), ("reload", "ExecReload"), ("postStop", "ExecStopPost")];
    for (option, key) in scripts {
        let Some(script) = unit[option].as_str() else { continue };
        let file = format!("etc/tally/{name}-{option}");
        write(root, &file, format!("#!/bin/bash\nset -e\n{script}\n"));
        fs::set_permissions(root.join(&file), fs::Permissions::from_mode(0o755)).unwrap();
        lines.push(format!("{key}=/{file}"));
    }
    let known = "environment path reloadTriggers restartTriggers serviceConfig wantedBy";
    let known = Vec::from_iter(
        known.split(' ').chain(keys.iter().chain(&scripts).map(|(option, _)| *option)),
    );
    entries(unit).for_each(|(option, _)| {
        assert!(known.contains(&option.as_str()), "{option} is not rendered")
    });

    let file = if name.starts_with("tally") {
        format!("{name}.service")
    } else {
        format!("{name}.service.d/tally.conf")
    };
    write(root, &format!("{UNITS}/{file}"), lines.join("\n") + "\n");
    for target in words(&unit["wantedBy"]) {
        let wants = root.join(format!("{UNITS}/{target}.wants"));
        fs::create_dir_all(&wants).unwrap();
        symlink(format!("../{file}"), wants.join(&file)).unwrap();
    }
}
