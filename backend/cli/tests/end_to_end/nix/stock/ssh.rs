//! Through a real `sshd` on loopback, with the keys that `tally ssh-keys` writes.

use std::process::Command;
use std::{env, fs};

use serde_json::{Value, json};
use tally_nix::testing::each_nix;

use super::Mode;
use crate::farm::Farm;
use crate::nix::farm::NixFarm;
use crate::process::{Ended, Process, assert_has, free_port};
use crate::ssh_key::new_key;

const SYNC: [&str; 4] = ["ssh-keys", "users.json", "--dir", "ssh's \"files\""];
pub(crate) const KEYS: &str = "ssh's \"files\"/authorized_keys";

fn sync(farm: &Farm, users: Value) -> Ended {
    farm.write("users.json", json!({ "users": users }).to_string());
    farm.run(&SYNC)
}

fn tokens(farm: &Farm) -> Vec<String> {
    let tokens = farm.run(&["token", "list", "--json"]).json();
    let members = tokens.as_array().unwrap().iter().filter(|token| token["role"] == "member");
    let describe =
        |it: &Value| format!("{} {} {} {}", it["id"], it["name"], it["projects"][0], it["trusted"]);
    members.map(|token| describe(token).replace('"', "")).collect()
}

/// Also writes `ssh_config`, in which the host `farm` is that server.
pub(crate) fn start_sshd(farm: &Farm) -> Process {
    let host_key = new_key(farm, "host");
    let port = free_port();
    let home = farm.path("");
    let home = home.display();
    fs::copy(farm.path(KEYS), farm.path("authorized_keys")).unwrap();
    farm.write("known_hosts", format!("[127.0.0.1]:{port} {host_key}"));
    farm.write(
        "sshd_config",
        format!(
            "ListenAddress 127.0.0.1:{port}\nHostKey {home}/host\nPidFile none\nStrictModes no
             AuthorizedKeysFile {home}/authorized_keys\nAuthenticationMethods publickey"
        ),
    );
    farm.write(
        "ssh_config",
        format!(
            "Host farm\nHostName 127.0.0.1\nPort {port}\nUserKnownHostsFile {home}/known_hosts
             BatchMode yes\nIdentitiesOnly yes\nIdentityAgent none"
        ),
    );
    let sshd =
        env::var_os("TALLY_TEST_SSHD").expect("this test needs sshd; run it through ./check");
    let mut sshd =
        Process::start(Command::new(sshd).args(["-D", "-e", "-f"]).arg(farm.path("sshd_config")));
    sshd.expect("Server listening");
    sshd
}

#[test]
fn each_key_builds_as_its_user_and_can_do_nothing_else() {
    for nix in each_nix() {
        let farm = NixFarm::start(nix);
        let _worker = farm.nix_worker("one", &[]);
        let ann = json!({ "keys": [new_key(&farm, "ann")], "project": "web", "trusted": true });
        sync(&farm, json!({ "ann": ann, "bob": { "keys": [new_key(&farm, "bob")] } })).ok();
        let _sshd = start_sshd(&farm);
        let options = |user| {
            format!("-F {} -i {}", farm.path("ssh_config").display(), farm.path(user).display())
        };

        for (run, user, project, mode) in
            [("1", "ann", "web", Mode::Builders), ("2", "bob", "default", Mode::Store)]
        {
            farm.define(&format!(r#"build "{user}" "echo by {user} | tee $out" {{ }}"#));
            let mut build =
                farm.stock("nix", &["build", "-f", "default.nix", "--no-link", "--json", "-L"]);
            build.args(mode.flags("ssh-ng://farm", &farm.store)).env("NIX_SSHOPTS", options(user));
            let built = Ended::of(build.env_remove("TALLY_DATA_DIR"));
            assert_has(&built.stderr, &[&format!("by {user}")]);
            assert_eq!(farm.results(mode, built), [format!("by {user}\n")]);
            let status = farm.status(run);
            assert_eq!([&status["submitter"], &status["project"]], [user, project]);
        }

        let mut ssh = Command::new("ssh");
        ssh.args(options("bob").split(' ')).args(["farm", "echo escaped"]);
        Process::start(&mut ssh).feed(b"echo escaped\n").refuses(2, &["not how Nix greets"]);
    }
}

#[test]
fn tokens_follow_the_list_of_users() {
    let farm = Farm::start();
    let key = |letter: &str| json!([format!("ssh-ed25519 {} comment", letter.repeat(8))]);
    let users =
        json!({ "ann": { "keys": key("A") }, "bob": { "keys": key("B") }, "cy": { "keys": [] } });
    sync(&farm, users.clone()).ok();
    sync(&farm, users).ok();
    let before = ["3 ann default false", "4 bob default false", "5 cy default false"];
    assert_eq!(tokens(&farm), before);

    for (users, phrase) in [
        (json!({ "../ann": { "keys": key("A") } }), "a name has"),
        (json!({ "ann": { "keys": ["command=\"sh\" ssh-ed25519 AAAA"] } }), "a key is one line"),
        (json!({ "ann": { "keys": ["ssh-ed25519 AAAA\nssh-ed25519 BBBB"] } }), "a key is one line"),
        (
            json!({ "ann": { "keys": key("A") }, "bob": { "keys": key("A") } }),
            "one of its keys too",
        ),
        (json!({ "ann": { "key": key("A") } }), "users.ann.key"),
    ] {
        sync(&farm, users).refuses(2, &["users.json", phrase]);
    }
    assert_eq!(
        (tokens(&farm), farm.read(KEYS).lines().count()),
        (before.map(String::from).into(), 2)
    );

    let own = "# the operator's\nssh-ed25519 CCCCCCCC root@laptop\n";
    farm.write(KEYS, format!("{own}{}", farm.read(KEYS)));
    sync(&farm, json!({ "ann": { "keys": key("A") }, "cy": { "keys": [], "trusted": true } })).ok();
    assert!(farm.read(KEYS).ends_with(&format!("AAAAAAAA\n{own}")));
    assert_eq!(tokens(&farm), ["3 ann default false", "6 cy default true"]);
    assert!(!farm.read(KEYS).contains("BBBB") && !farm.path(SYNC[3]).join("bob.token").exists());
}
