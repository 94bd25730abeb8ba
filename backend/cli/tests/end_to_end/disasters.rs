//! A database that crashes, a disk that fills, and a connection that breaks.

use std::fs::{self, File};
use std::io::{self, Read};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use serde_json::json;

use crate::farm::Farm;
use crate::load::Load;
use crate::postgres::Postgres;
use crate::process::{Process, eventually};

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
    let _worker = farm.start_worker("w", farm.worker_command("w", &[]).env("TALLY_URL", url));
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
