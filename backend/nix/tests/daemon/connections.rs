//! Reaching a daemon, and what happens when that goes wrong.

use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use tally_nix::daemon::wire::Message;
use tally_nix::daemon::{BuildStatus, Connection, DaemonError, Options};
use tally_nix::testing::{Store, each_nix, newest_nix};
use tally_nix::tools::Tools;
use tokio::process::Child;

use crate::builds::Prepared;
use crate::{connect, eventually, unknown_path};

/// A daemon that serves a private store on a private socket, as the system's does.
struct SocketDaemon {
    socket: PathBuf,
    _process: Child,
}

impl SocketDaemon {
    async fn start(store: &Store) -> Self {
        let socket = store.dir().join("socket");
        let tools = store.tools().with_variable("NIX_DAEMON_SOCKET_PATH", &socket);
        let process = tools.command("nix-daemon").stderr(Stdio::null()).spawn().unwrap();
        eventually(async || Connection::connect(&socket).await.is_ok()).await;
        Self { socket, _process: process }
    }

    async fn connect(&self, store: &Store) -> Connection {
        let tools = store.tools().with_store(format!("unix://{}", self.socket.display()));
        Connection::open(&tools).await.unwrap()
    }
}

async fn greeted_by(greeting: Message) -> DaemonError {
    let greeting = std::io::Cursor::new(greeting.as_bytes().to_vec());
    Connection::over(greeting, tokio::io::sink()).await.unwrap_err()
}

#[tokio::test]
async fn nix_tells_its_version_and_configuration() {
    for nix in each_nix() {
        let store = nix.fresh_store().with_settings("system-features = a b\nextra-platforms = c-d");
        let config = store.tools().config().await.unwrap();
        assert_eq!(config.system, format!("{}-linux", std::env::consts::ARCH));
        assert_eq!(config.system_features, ["a", "b"]);
        assert_eq!(config.extra_platforms, ["c-d"]);
        assert!(config.store.ends_with(&store.uri()), "{config:?}");
        let connection = connect(&store).await;
        assert_eq!(connection.nix_version(), store.tools().version().await.unwrap());
        assert!(connection.is_trusted());
    }
}

#[tokio::test]
async fn a_test_store_is_gone_once_dropped() {
    let store = newest_nix().fresh_store();
    crate::built(&store, r#"build "tree" "mkdir -p $out/a/b; touch $out/a/b/c" { }"#).await;
    let dir = store.dir().to_owned();
    drop(store);
    assert!(!dir.exists());
}

#[tokio::test]
async fn the_usual_socket_is_used_only_if_the_store_cannot_be_opened_directly() {
    let store = newest_nix().fresh_store();
    let socket = store.dir().join("socket");
    let tools = store.tools().with_variable("NIX_DAEMON_SOCKET_PATH", &socket);
    let socket_of = async |uri: &str| tools.clone().with_store(uri).daemon_socket().await.unwrap();
    assert_eq!(socket_of("auto").await, None);
    std::fs::write(&socket, "").unwrap();
    assert_eq!(socket_of("auto").await.as_ref(), Some(&socket));
    assert_eq!(socket_of(&store.uri()).await, None);
    std::fs::create_dir(store.dir().join("state")).unwrap();
    assert_eq!(socket_of("auto").await, None);
    assert_eq!(socket_of("daemon").await, Some(socket));
}

#[tokio::test]
async fn a_daemon_on_a_socket_trusts_only_its_trusted_users() {
    for nix in each_nix() {
        for (users, trusted) in [("*", true), ("", false)] {
            let store = nix.fresh_store().with_settings(&format!("trusted-users = {users}"));
            let daemon = SocketDaemon::start(&store).await;
            let mut connection = daemon.connect(&store).await;
            assert_eq!(connection.is_trusted(), trusted);
            assert_eq!(connection.path_info(&unknown_path()).await.unwrap(), None);
        }
    }
}

#[tokio::test]
async fn options_reach_a_daemon_on_a_socket() {
    for nix in each_nix() {
        let store = nix.fresh_store().with_settings("trusted-users = *");
        let cores = Prepared::script(&store, "echo $NIX_BUILD_CORES; touch $out").await;
        let daemon = SocketDaemon::start(&store).await;
        let mut connection = daemon.connect(&store).await;
        connection.set_options(&Options { cores: 77, ..Options::default() }).await.unwrap();
        let (result, log) = cores.build(&mut connection).await;
        assert_eq!((result.status, log), (BuildStatus::Built, vec![b"77".to_vec()]));
    }
}

#[tokio::test]
async fn a_missing_nix_or_socket_is_named() {
    let dir = tempfile::tempdir().unwrap();
    let error = Connection::spawn(&Tools::default().with_bin_dir(dir.path())).await.unwrap_err();
    assert!(error.to_string().starts_with("cannot run nix-daemon"), "{error}");
    let error = Connection::connect(&dir.path().join("none")).await.unwrap_err();
    assert!(error.to_string().contains("/none (No such file"), "{error}");
}

#[tokio::test]
async fn a_store_that_cannot_be_opened_is_explained_in_nixs_words() {
    for nix in each_nix() {
        let store = nix.fresh_store();
        let error = Connection::open(&store.tools().with_store("wrong://")).await.unwrap_err();
        assert!(error.to_string().contains("don't know how to open Nix store"), "{error}");
    }
}

#[tokio::test]
async fn other_programs_and_old_daemons_are_refused() {
    let error = greeted_by(Message::default().string("SSH-2.0")).await;
    assert!(error.to_string().contains("does not greet as a Nix daemon"), "{error}");
    let error = greeted_by(Message::default().number(0x6478_696f_u64).number(0x120_u64)).await;
    assert_eq!(error.to_string(), "Nix's daemon speaks protocol 1.32; use Nix 2.8 or later");
}

#[tokio::test]
async fn a_refusal_leaves_the_connection_usable() {
    for nix in each_nix() {
        let store = nix.fresh_store();
        let mut connection = connect(&store).await;
        let error = connection.ensure_path(&unknown_path()).await.unwrap_err();
        assert!(matches!(&error, DaemonError::Refused(text) if text.contains("-unknown'")));
        assert!(connection.valid_paths(&[unknown_path()]).await.unwrap().is_empty());
    }
}

#[tokio::test]
async fn dropping_a_build_stops_it_and_closes_the_connection() {
    for nix in each_nix() {
        let store = nix.fresh_store();
        let script = "echo started; [ $NIX_BUILD_CORES = 1 ] || sleep 600; touch $out";
        let prepared = Prepared::script(&store, script).await;
        let mut connection = connect(&store).await;
        connection.set_options(&Options { cores: 2, ..Options::default() }).await.unwrap();
        let started = tokio::sync::Notify::new();
        tokio::select! {
            result = prepared.start(&mut connection, |_| started.notify_one()) => panic!("{result:?}"),
            () = started.notified() => {}
        }
        assert!(!connection.is_open());
        assert!(matches!(connection.path_info(&prepared.path).await, Err(DaemonError::Closed)));

        // The first build would hold the lock on the output for as long as it lived.
        let mut connection = connect(&store).await;
        connection.set_options(&Options { cores: 1, ..Options::default() }).await.unwrap();
        let again = tokio::time::timeout(Duration::from_secs(60), prepared.build(&mut connection));
        assert_eq!(again.await.unwrap().0.status, BuildStatus::Built);
    }
}

#[tokio::test]
async fn a_spawned_daemon_that_outstays_its_connection_is_killed() {
    let store = newest_nix().fresh_store();
    // Written by another process, since a file that this one has open could not be run.
    let write = r#"printf '#!/bin/sh\nnix-daemon "$@"\nexec sleep 600\n' > "$0"; chmod +x "$0""#;
    let mut shell = std::process::Command::new("sh");
    assert!(
        shell.args(["-ec", write]).arg(store.dir().join("nix-daemon")).status().unwrap().success()
    );
    let connection = Connection::spawn(&store.tools().with_bin_dir(store.dir())).await.unwrap();
    tokio::time::timeout(Duration::from_secs(60), connection.close()).await.unwrap();
}
