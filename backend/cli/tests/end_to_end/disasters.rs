//! A database that crashes, a disk that fills, and a connection that breaks.

use std::fs::{self, File};
use std::io::{self, Read};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use rustix::process::Signal;
use serde_json::json;

use crate::farm::Farm;
use crate::load::Load;
use crate::postgres::Postgres;
use crate::process::{Ended, Process, assert_has, eventually};

const PAUSE: Duration = Duration::from_millis(100);

#[test]
fn a_crash_of_postgres_loses_nothing_and_restarts_no_attempt() {
    let postgres = Postgres::start();
    let farm = Farm::start_with("", &["--database-url", &postgres.url()]);
    let _worker = farm.worker("w", &["--slots", "2"]);
    let load = Load::start(&farm, PAUSE);
    Load::await_progress(&farm);
    postgres.crash().ok();
    eventually("the service notices", || farm.service().stderr().contains("trying again"));
    postgres.resume();
    Load::await_progress(&farm);
    load.verify(&farm);
}

#[test]
fn a_full_disk_refuses_work_and_loses_none() {
    let farm = Farm::without_service("", &[]);
    // The mounts are the service's own, and end with it.
    let script = "for it in data/database data/cache; do
            mkdir -p $it && mount -t tmpfs -o size=32m none $it || exit
        done; exec \"$@\"";
    let serve = farm.serve_command();
    let mut command = Command::new("unshare");
    command.args(["-rm", "sh", "-c", script, "sh"]).arg(serve.get_program()).args(serve.get_args());
    command.current_dir(farm.path("")).env("TALLY_DATA_DIR", farm.path("data"));
    let mut service = Process::start(&mut command);
    service.expect("Tally is serving");
    let _worker = farm.worker("w", &["--slots", "2"]);
    let load = Load::start(&farm, PAUSE);
    let root = format!("/proc/{}/root{}", service.id(), farm.path("data").display());
    for (disk, complaint) in [("cache", "disk is full"), ("database", "reloading")] {
        Load::await_progress(&farm);
        let ballast = format!("{root}/{disk}/ballast");
        let mut file = File::create(&ballast).unwrap();
        eventually("the service complains", || {
            io::copy(&mut io::repeat(0).take(1 << 30), &mut file).unwrap_err();
            service.stderr().contains(complaint)
        });
        drop(file);
        fs::remove_file(ballast).unwrap();
    }
    Load::await_progress(&farm);
    load.verify(&farm);
}

/// The service has 40 MiB for its data directory, and each line of input kills or starts it.
#[test]
fn logs_and_files_leave_room_for_the_database_and_a_full_disk_allows_a_start() {
    let farm = Farm::without_service("retention = { grace = '4s', interval = '200ms' }", &[]);
    let script = r#"mkdir -p data && mount -t tmpfs -o size=40m none data || exit
        trap 'kill -9 $!; exit' TERM INT
        for start in first second; do
            "$@" & read -r line; kill -9 $!; wait; echo "ended the $start"
            read -r line || exit
        done"#;
    let serve = farm.serve_command();
    let mut command = Command::new("unshare");
    command.args(["-rm", "sh", "-c", script, "sh"]).arg(serve.get_program()).args(serve.get_args());
    command.current_dir(farm.path("")).env("TALLY_DATA_DIR", farm.path("data"));
    let mut service = Process::start(&mut command);
    service.expect("Tally is serving");
    let root = format!("/proc/{}/root{}", service.id(), farm.path("data").display());
    for name in ["admin.token", "worker.token"] {
        farm.write(&format!("data/{name}"), fs::read(format!("{root}/{name}")).unwrap());
    }
    std::os::unix::fs::symlink(format!("{root}/url"), farm.path("data/url")).unwrap();
    let free_bytes = || rustix::fs::statvfs(&root).map(|it| it.f_bavail * it.f_frsize).unwrap();

    let _worker = farm.worker("w", &[]);
    let script = format!("yes | head -c 50000000; echo the end; {}", farm.gate("go"));
    let run = farm.submit(json!([{"name": "chatty", "command": script}]));
    eventually("the log fills the disk", || free_bytes() < 12 << 20);
    farm.write("large", vec![1; 3 << 20]);
    farm.write(
        "large.json",
        r#"{"jobs": [{"name": "a", "command": "true", "inputs": ["large"]}]}"#,
    );
    farm.run(&["submit", "large.json"]).fails(1, &["disk is full"]);
    let following = farm.spawn(&["logs", "-f", "1"]);
    farm.open("go");
    let log = following.end().ok();
    farm.run(&["wait", &run]).ok();
    assert!(
        log.contains("[tally: the service's disk is nearly full") && log.ends_with("the end\n")
    );
    eventually("the log expires early", || free_bytes() > 20 << 20);
    assert!(farm.run(&["logs", "1"]).ok().contains("has expired"));
    farm.run(&["submit", "large.json", "--wait"]).ok();

    service.write("\n");
    service.expect("ended the first");
    let mut ballast = File::create(format!("{root}/ballast")).unwrap();
    io::copy(&mut io::repeat(0), &mut ballast).unwrap_err();
    service.write("\n");
    eventually("it serves again", || service.stdout().matches("Tally is serving").count() == 2);
    farm.run(&["wait", &farm.submit(json!([{"name": "small", "command": "true"}]))]).ok();
    service.feed(b"");
}

#[test]
fn an_upload_that_is_cut_leaves_nothing_and_is_sent_again() {
    static HAS_CUT: AtomicBool = AtomicBool::new(false);
    let farm = Farm::start();
    let service = farm.read("data/url").trim().replace("http://", "");
    let proxy = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", proxy.local_addr().unwrap());
    thread::spawn(move || {
        for client in proxy.incoming().take(100).flatten() {
            let Ok(server) = TcpStream::connect(&service) else { return };
            let (mut from, mut to) = (server.try_clone().unwrap(), client.try_clone().unwrap());
            thread::spawn(move || io::copy(&mut from, &mut to));
            thread::spawn(move || {
                let most = if HAS_CUT.load(Ordering::SeqCst) { u64::MAX } else { 2 << 20 };
                let copied = io::copy(&mut (&client).take(most), &mut &server);
                HAS_CUT.fetch_or(copied.is_ok_and(|bytes| bytes == most), Ordering::SeqCst);
                drop((client.shutdown(Shutdown::Both), server.shutdown(Shutdown::Both)));
            });
        }
    });
    let _worker = farm.worker("w", &["--url", &url, "--token-file", "data/worker.token"]);
    let script = format!("head -c 8000000 /dev/urandom | tee {} > out", farm.shared("out"));
    let run = farm.submit(json!([{"name": "large", "command": script, "outputs": ["out"]}]));
    farm.run(&["wait", &run]).ok();
    assert!(HAS_CUT.load(Ordering::SeqCst));
    assert_eq!(farm.each(&run, "attempts"), [1]);
    farm.run(&["download", "1"]).ok();
    assert!(fs::read(farm.path("out")).unwrap() == fs::read(farm.path("shared/out")).unwrap());
    let cache = farm.path("data/cache").read_dir().unwrap().next().unwrap().unwrap().path();
    eventually("no part is left", || cache.join("incoming").read_dir().unwrap().count() == 0);
}

fn copy(farm: &Farm, from: &str, to: &str) {
    _ = fs::remove_dir_all(farm.path(to));
    Ended::of(Command::new("cp").arg("-a").args([farm.path(from), farm.path(to)])).ok();
}

#[test]
fn a_restored_farm_takes_in_a_newer_worker_and_tells_a_client_whose_run_it_has_forgotten() {
    let mut farm = Farm::start();
    let command = format!("{}; {}", farm.trace("known"), farm.gate("go"));
    let known = farm.submit(json!([{"name": "known", "command": command}]));
    farm.stop_service(Signal::TERM);
    copy(&farm, "data/database", "backup");
    farm.start_service();
    let _worker = farm.worker("w", &["--slots", "2"]);
    farm.await_traced(1);
    farm.write("forgotten.json", r#"{"jobs": [{"name": "a", "command": "sleep 100"}]}"#);
    let mut waiting = farm.spawn(&["submit", "--wait", "forgotten.json"]);
    waiting.expect("Run 2:");

    waiting.signal(Signal::STOP);
    farm.stop_service(Signal::KILL);
    copy(&farm, "backup", "data/database");
    farm.start_service();
    eventually("the worker is back", || farm.worker_state("w").is_some());
    let new = farm.submit(json!([{"name": "new", "command": "true"}]));
    farm.run(&["wait", &new]).ok();
    waiting.signal(Signal::CONT);
    assert_has(&waiting.end().stderr, &["error: the farm has forgotten run 2"]);
    farm.open("go");
    farm.run(&["wait", &known]).ok();
    assert_eq!(farm.traced(), ["known"]);
}

#[test]
fn a_farm_that_is_restored_from_a_backup_takes_up_what_its_workers_have_started_since() {
    let mut farm = Farm::start();
    let _worker = farm.worker("w", &["--slots", "2"]);
    farm.run(&["workers", "pause", "w"]).ok();
    let gated =
        |name| format!("{}; echo before; {}; echo {name}", farm.trace(name), farm.gate("go"));
    let (known, forgotten) = (gated("known"), gated("forgotten"));
    let run = farm.submit(json!([{"name": "known", "command": known}]));
    farm.stop_service(Signal::TERM);
    copy(&farm, "data", "backup");
    farm.start_service();
    farm.run(&["workers", "resume", "w"]).ok();
    farm.await_traced(1);
    farm.submit(json!([{"name": "forgotten", "command": forgotten}]));
    farm.await_traced(2);

    farm.stop_service(Signal::KILL);
    copy(&farm, "backup", "data");
    farm.start_service();
    let new = farm.submit(json!([{"name": "new", "command": "echo new"}]));
    farm.run(&["workers", "resume", "w"]).ok();
    farm.run(&["wait", &new]).ok();
    farm.open("go");
    farm.run(&["wait", &run]).ok();
    assert_eq!(farm.traced(), ["known", "forgotten"]);
    assert_eq!(["1", "2"].map(|job| farm.run(&["logs", job]).ok()), ["before\nknown\n", "new\n"]);
}
