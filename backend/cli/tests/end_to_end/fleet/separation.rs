//! What members' commands can reach of the service, and of other projects.

use std::process::Command;

use serde_json::{Value, json};

use crate::farm::Farm;
use crate::process::{Ended, Process, assert_has};

const SECRET: &str = "marmalade";

/// A member of one project.
struct Member<'a>(&'a Farm, String);

impl<'a> Member<'a> {
    fn of(farm: &'a Farm, project: &str) -> Self {
        Self(farm, farm.run(&["token", "create", "--role", "member", "--project", project]).ok())
    }

    fn run(&self, args: &[&str]) -> Ended {
        Ended::of(self.0.command(args).env("TALLY_TOKEN", &self.1))
    }

    fn submit(&self, mut job: Value) -> String {
        job["name"] = "job".into();
        self.0.write("jobs.json", json!({"jobs": [job]}).to_string());
        self.run(&["submit", "jobs.json", "--json"]).json()["run"].to_string()
    }

    fn output_of(&self, script: &str) -> String {
        let run = self.submit(json!({"command": format!("{script}; true")}));
        self.run(&["wait", &run]).ok();
        let [job] = self.0.job_ids(&run);
        self.run(&["logs", &job]).ok()
    }
}

/// Starts a worker below another program, which changes what it may do.
fn worker_below(farm: &Farm, wrapper: &[&str], flags: &[&str]) -> Process {
    let worker = farm.wary_worker_command("w", flags);
    let mut command = Command::new(wrapper[0]);
    command.args(&wrapper[1..]).arg(worker.get_program()).args(worker.get_args()).env_clear();
    command.envs(worker.get_envs().filter_map(|(name, value)| Some((name, value?))));
    farm.start_worker("w", command.current_dir(farm.path("")))
}

/// Another user has to be there for these tests to become.
fn is_root() -> bool {
    let is_root = rustix::process::geteuid().is_root();
    if !is_root {
        eprintln!("not root, so commands cannot be kept apart here");
    }
    is_root
}

#[test]
fn an_ordinary_users_worker_takes_members_commands_only_if_it_trusts_them() {
    let farm = Farm::start();
    let ordinary_user = ["unshare", "--map-user=1000", "--map-group=1000"];
    let worker = worker_below(&farm, &ordinary_user, &[]);
    assert_has(&farm.run(&["workers"]).ok(), &["commands(superusers)"]);
    let member = Member::of(&farm, "b");
    farm.write("in", "text");
    let command = format!("cat in '{}'", farm.path("data/admin.token").display());
    let run = member.submit(json!({"command": command, "inputs": ["in"]}));
    farm.await_held(&run, "superusers_only");
    let advice = ["only superusers' commands", "as root", "--trust-submitters"];
    assert_has(&member.run(&["explain", "1"]).ok(), &advice);
    assert_has(&member.run(&["queue"]).ok(), &["superusers"]);
    assert_eq!(farm.ran_on(&farm.submit_one(json!({"inputs": ["in"]}))), "w");
    assert_eq!(farm.each(&run, "state"), ["queued"]);

    drop(worker);
    let _worker = worker_below(&farm, &ordinary_user, &["--trust-submitters"]);
    member.run(&["wait", &run]).ok();
}

/// Starts a command that has the secret wherever it can, and opens its directories to all. Returns
/// its run, and its process id and directories.
fn start_keeper(farm: &Farm, member: &Member) -> (String, Vec<String>) {
    farm.write("in", SECRET);
    let script = format!(
        "echo {SECRET} | tee $HOME/made > {}; chmod -R a+rX . $HOME; {}; {}",
        farm.shared("left"),
        farm.trace("$$ $PWD $HOME"),
        farm.gate("go")
    );
    let run = member.submit(json!({"command": script, "inputs": ["in"], "env": {"KEY": SECRET}}));
    farm.await_traced(1);
    (run, farm.traced()[0].split(' ').map(String::from).collect())
}

fn assert_projects_are_apart(wrapper: &[&str], also_hidden: &[&str]) {
    let farm = Farm::start();
    let _worker = worker_below(&farm, wrapper, &["--slots", "2"]);
    let (own, other) = (Member::of(&farm, "a"), Member::of(&farm, "b"));
    let (run, told) = start_keeper(&farm, &own);
    let [pid, directory, home] = &told[..] else { panic!("{told:?}") };
    let left = format!("cat {}", farm.shared("left"));
    let mut tries = vec![
        format!("cat {directory}/in"),
        format!("cat {home}/made"),
        format!("kill -0 {pid} && echo {SECRET}"),
        left.clone(),
    ];
    let of_process = ["environ", "cwd/in"].iter().chain(also_hidden);
    tries.extend(of_process.map(|name| format!("cat /proc/{pid}/{name}")));
    for script in &tries {
        assert!(own.output_of(script).contains(SECRET), "{script}");
        assert!(!other.output_of(script).contains(SECRET), "{script}");
    }
    let secrets = "admin.token worker.token cache.secret workers/w/*.json";
    let script = format!("cd '{}' && wc -c {secrets}", farm.path("data").display());
    assert_eq!(other.output_of(&script).matches("Permission denied").count(), 5);
    farm.open("go");
    own.run(&["wait", &run]).ok();
    assert!(!other.output_of(&left).contains(SECRET));
}

#[test]
fn commands_of_different_projects_cannot_read_or_signal_each_other() {
    if is_root() {
        let may_mount = Command::new("unshare").args(["-m", "true"]).status().unwrap().success();
        assert_projects_are_apart(&["env"], if may_mount { &["cmdline"] } else { &[] });
    }
}

#[test]
fn nor_can_they_with_only_the_capabilities_that_the_nixos_module_gives() {
    if is_root() {
        let kept = "-all,+chown,+dac_override,+fowner,+kill,+setgid,+setuid,+sys_ptrace";
        assert_projects_are_apart(&["setpriv", "--no-new-privs", "--bounding-set", kept], &[]);
    }
}

#[test]
fn under_one_named_user_they_cannot_find_or_signal_each_other() {
    let release = rustix::system::uname().release().to_string_lossy().into_owned();
    let version = Vec::from_iter(release.split('.').map_while(|part| part.parse::<u32>().ok()));
    if !is_root() || version < vec![6, 12] {
        return;
    }
    let farm = Farm::start();
    let _worker = worker_below(&farm, &["env"], &["--slots", "2", "--job-user", "nobody"]);
    let (own, other) = (Member::of(&farm, "a"), Member::of(&farm, "b"));
    let (run, told) = start_keeper(&farm, &own);
    let pid = &told[0];
    let script = format!(
        "id -un; cat /proc/{pid}/environ /proc/{pid}/cwd/in ../../*/work/in ../../1/work/in; kill {pid}"
    );
    let log = other.output_of(&script);
    assert!(log.starts_with("nobody\n") && !log.contains(SECRET), "{log}");
    farm.open("go");
    own.run(&["wait", &run]).ok();
}
