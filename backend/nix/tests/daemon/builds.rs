//! Building resolved derivations.

use std::time::Duration;

use tally_model::nix::StorePath;
use tally_nix::daemon::{BuildResult, BuildStatus, Connection, DaemonError, Log, Options};
use tally_nix::derivation::Derivation;
use tally_nix::testing::{Store, each_nix};

use crate::{built, connect};

/// All that a worker knows when it starts a build.
pub(crate) struct Prepared {
    pub(crate) path: StorePath,
    derivation: Derivation,
    inputs: Vec<StorePath>,
}

impl Prepared {
    async fn new(store: &Store, expression: &str) -> Self {
        let path = store.instantiate(expression).await;
        let text = std::fs::read(store.real_path(&path)).unwrap();
        Self { derivation: Derivation::parse(&path, &text).unwrap(), path, inputs: Vec::new() }
    }

    pub(crate) async fn script(store: &Store, script: &str) -> Self {
        Self::new(store, &format!("build \"subject\" ''{script}'' {{ }}")).await
    }

    pub(crate) async fn start(
        &self,
        connection: &mut Connection,
        log: impl FnMut(Log<'_>),
    ) -> Result<BuildResult, DaemonError> {
        connection.build(&self.path, &self.derivation, &self.inputs, log).await
    }

    /// The result, and the lines that the builder wrote.
    pub(crate) async fn build(&self, connection: &mut Connection) -> (BuildResult, Vec<Vec<u8>>) {
        let mut lines = Vec::new();
        let keep = |line: Log<'_>| {
            if let Log::Builder(line) = line {
                lines.push(line.to_vec());
            }
        };
        (self.start(connection, keep).await.unwrap(), lines)
    }
}

async fn connect_with(store: &Store, options: Options) -> Connection {
    let mut connection = connect(store).await;
    connection.set_options(&options).await.unwrap();
    connection
}

#[tokio::test]
async fn a_build_needs_no_drv_file_and_logs_its_builders_own_bytes() {
    for nix in each_nix() {
        let (client, worker) = (nix.fresh_store(), nix.fresh_store());
        let script = r#"echo one; echo '@nix {"action":"setPhase","phase":"x"}'
            printf 'two \377\n' >&2; touch $out"#;
        let prepared = Prepared::script(&client, script).await;
        let mut connection = connect(&worker).await;
        let (result, log) = prepared.build(&mut connection).await;
        assert_eq!(result, BuildResult { status: BuildStatus::Built, message: String::new() });
        assert_eq!(log, [&b"one"[..], b"two \xff"]);
        assert!(worker.has(&client.realise(&prepared.path).await[0]).await);
        let (result, log) = prepared.build(&mut connection).await;
        assert_eq!((result.status, log.len()), (BuildStatus::AlreadyValid, 0));
    }
}

#[tokio::test]
async fn inputs_outputs_and_structured_attributes_reach_the_builder() {
    for nix in each_nix() {
        let store = nix.fresh_store();
        let input = r#"build "input" "echo content > $out" { }"#;
        let expression = format!(
            r#"build "subject" ''
              eval "$(grep outputs= .attrs.sh | tr '[' '\n' | sed -n "s/^'\([a-z]*\)']=\('[^']*'\).*/\1=\2/p")"
              cat ${{{input}}}; touch $out $dev
            '' {{ __structuredAttrs = true; outputs = [ "out" "dev" ]; }}"#
        );
        let mut prepared = Prepared::new(&store, &expression).await;
        prepared.inputs.push(built(&store, input).await);
        let (result, log) = prepared.build(&mut connect(&store).await).await;
        assert_eq!((result.status, log), (BuildStatus::Built, vec![b"content".to_vec()]));
    }
}

#[tokio::test]
async fn a_fixed_output_must_have_its_hash() {
    let fixed = |name: &str, content: &str| {
        format!(
            r#"build "{name}" "printf {content} > $out" {{
              outputHashAlgo = "sha256"; outputHash = builtins.hashString "sha256" "right"; }}"#
        )
    };
    for nix in each_nix() {
        let store = nix.fresh_store();
        let mut connection = connect(&store).await;
        let right = Prepared::new(&store, &fixed("a", "right")).await;
        assert_eq!(right.build(&mut connection).await.0.status, BuildStatus::Built);
        let wrong = Prepared::new(&store, &fixed("b", "wrong")).await;
        let (result, _) = wrong.build(&mut connection).await;
        assert!(!result.status.is_success());
        assert!(result.message.contains("hash mismatch in fixed-output"), "{result:?}");
    }
}

#[tokio::test]
async fn a_failure_comes_with_nixs_message_in_plain_text() {
    for nix in each_nix() {
        let store = nix.fresh_store();
        let mut connection = connect(&store).await;
        let failing = Prepared::script(&store, "echo sorry; exit 3").await;
        let (result, log) = failing.build(&mut connection).await;
        assert_eq!((result.status, log), (BuildStatus::PermanentFailure, vec![b"sorry".to_vec()]));
        assert!(result.message.contains("failed with exit code 3"), "{result:?}");
        assert!(!result.message.contains('\x1b'), "{result:?}");

        let (result, _) = Prepared::script(&store, "true").await.build(&mut connection).await;
        assert_eq!(result.status, BuildStatus::OutputRejected, "{result:?}");
    }
}

#[tokio::test]
async fn time_limits_stop_a_build_and_can_be_lifted_again() {
    let limit = Some(Duration::from_millis(200));
    let limited = async |store: Store, options: Options| {
        let mut connection = connect_with(&store, options).await;
        let (result, _) = Prepared::script(&store, "sleep 600").await.build(&mut connection).await;
        assert_eq!(result.status, BuildStatus::TimedOut);
        assert!(result.message.contains("timed out after 1 seconds"), "{result:?}");
        connection.set_options(&Options::default()).await.unwrap();
        let slow = Prepared::script(&store, "sleep 2; touch $out").await;
        assert_eq!(slow.build(&mut connection).await.0.status, BuildStatus::Built);
    };
    let cases = each_nix().into_iter().flat_map(|nix| {
        let timeout = Options { timeout: limit, ..Options::default() };
        let silence = Options { max_silence: limit, ..Options::default() };
        [timeout, silence].map(|options| limited(nix.fresh_store(), options))
    });
    futures_util::future::join_all(cases).await;
}

#[tokio::test]
async fn overrides_set_anything_else() {
    for nix in each_nix() {
        let store = nix.fresh_store();
        let overrides = vec![("max-build-log-size".into(), "10".into())];
        let mut connection =
            connect_with(&store, Options { overrides, ..Options::default() }).await;
        let chatty = Prepared::script(&store, "seq 100; sleep 600").await;
        assert_eq!(chatty.build(&mut connection).await.0.status, BuildStatus::LogLimitExceeded);
    }
}

#[tokio::test]
async fn a_wait_before_the_builder_starts_is_told_apart() {
    for nix in each_nix() {
        let store = nix.fresh_store();
        let prepared = Prepared::script(&store, "echo begun; sleep 1; exit 1").await;
        let (mut first, mut second) = (connect(&store).await, connect(&store).await);
        let begun = tokio::sync::Notify::new();
        let mut says_why = false;
        let (_, result) = tokio::join!(prepared.start(&mut first, |_| begun.notify_one()), async {
            begun.notified().await;
            let listen = |line: Log<'_>| {
                says_why |= matches!(line, Log::Nix(it) if it.contains("waiting for lock"))
            };
            prepared.start(&mut second, listen).await.unwrap()
        });
        assert_eq!((result.status, says_why), (BuildStatus::PermanentFailure, true));
        assert!(first.waited().is_zero() && !second.waited().is_zero());
    }
}
