//! `tally doctor`.

use rustix::process::Signal;
use tally_nix::testing::newest_nix;

use crate::farm::Farm;
use crate::process::{Ended, assert_has};

#[test]
fn on_a_fresh_host_it_finds_no_problem_and_leaves_nothing() {
    let (farm, store) = (Farm::without_service("", &[]), newest_nix().fresh_store());
    let doctor = |flags: &[&str]| {
        let mut command = farm.command(&[&["doctor"], flags].concat());
        Ended::of(command.envs(store.environment()).env("TALLY_LISTEN", "127.0.0.1:0"))
    };
    assert_has(
        &doctor(&[]).ok(),
        &["The service", "SQLite", "warning  nix", "warning  service", "Found no problem."],
    );
    let report =
        doctor(&["worker", "--nix-store", "./store"]).fails(1, &["found 1 problem"]).stdout;
    assert_has(
        &report,
        &[
            "the worker will create",
            "every build runs in one",
            "PROBLEM  service",
            "start `tally serve`",
        ],
    );
    assert!(!farm.path("data").exists() && !farm.path("store").exists());
}

#[test]
fn beside_a_running_farm_it_names_each_thing_to_change() {
    let (mut farm, store) = (Farm::start(), newest_nix().fresh_store());
    let flags = ["--nix-store", &store.uri()];
    let _worker =
        farm.start_worker("w", farm.worker_command("w", &flags).envs(store.environment()));
    let doctor = |farm: &Farm, more: &[&str]| {
        let mut command =
            farm.command(&[&["doctor", "worker", "--name", "w"], &flags[..], more].concat());
        Ended::of(command.envs(store.environment()))
    };
    let well = [
        "trusts this worker",
        "every build runs in one",
        "agrees with that of the service",
        "takes the token",
    ];
    assert_has(&doctor(&farm, &[]).ok(), &well);
    let ill = doctor(&farm, &["--min-free", "900TiB", "--token-file", "data/admin.token"]);
    assert_has(&ill.fails(1, &["found 2 problems"]).stdout, &["lower --min-free", "--role worker"]);
    assert_eq!(doctor(&farm, &["--json"]).json()[0]["findings"][0]["verdict"], "ok");

    let address = farm.read("data/url").trim().replace("http://", "");
    assert_has(
        &farm.run(&["doctor", "serve", "--listen", &address]).ok(),
        &["a service is running"],
    );
    farm.write(
        "ill.toml",
        "database.url = 'postgres://ann:hunter2@127.0.0.1:1/farm'\nnix.signing_key_file = 'ill.toml'
         [[upstreams]]\nurl = 'http://127.0.0.1:1'\npublic_keys = ['a:6NCHdD59X431o0gWypbMrAURkbJ16ZPMQFGspcDShjY=']",
    );
    let ill = farm.run(&[
        "doctor",
        "serve",
        "--config",
        "ill.toml",
        "--listen",
        &address,
        "--data-dir",
        "ill.toml/data",
    ]);
    let report = ill.fails(1, &["found 5 problems"]).stdout;
    assert_has(
        &report,
        &[
            "another `listen`",
            "another --data-dir",
            "not a secret key",
            "cannot open the PostgreSQL",
            "is of no use",
        ],
    );
    assert!(!report.contains("hunter2"));
    farm.stop_service(Signal::TERM).ok();
}
