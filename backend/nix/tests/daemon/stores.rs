//! Paths: asking about them, moving their NARs, keeping and collecting them.

use tally_model::nix::{PathInfo, StorePath};
use tally_nix::daemon::{Collected, Connection, DaemonError, Options};
use tally_nix::testing::{Store, each_nix};
use tokio::io::AsyncReadExt;

use crate::{built, connect, unknown_path};

const LARGE: &str = r#"build "large" "mkdir $out; seq 200000 > $out/numbers" { }"#;

async fn info_and_nar(connection: &mut Connection, path: &StorePath) -> (PathInfo, Vec<u8>) {
    let (info, mut nar) = (connection.path_info(path).await.unwrap().unwrap(), Vec::new());
    connection.nar(&info).await.unwrap().read_to_end(&mut nar).await.unwrap();
    (info, nar)
}

async fn files(store: &Store, count: usize) -> Vec<StorePath> {
    let expression = format!(r#"builtins.genList (n: build "n${{toString n}}" "" {{ }}) {count}"#);
    store.instantiate_all(&expression).await
}

#[tokio::test]
async fn path_info_is_what_nix_itself_reports() {
    for nix in each_nix() {
        let store = nix.fresh_store();
        let expression = r#"build "top" "echo $out ${builtins.toFile "low" ""} > $out" { }"#;
        let derivation = store.instantiate(expression).await;
        let top = store.realise(&derivation).await.remove(0);
        let mut connection = connect(&store).await;
        let info = connection.path_info(&top).await.unwrap().unwrap();
        let size = store.run("nix-store", &["--query", "--size", top.as_str()]).await;
        assert_eq!((info.nar_bytes.to_string(), info.deriver), (size, Some(derivation)));
        let low = info.references.iter().find(|path| **path != top).unwrap();
        assert_eq!((info.references.len(), low.name()), (2, "low"));
        let low = connection.path_info(low).await.unwrap().unwrap();
        assert!(low.ca.unwrap().starts_with("text:sha256:"));
    }
}

#[tokio::test]
async fn answers_about_many_paths_keep_their_order() {
    for nix in each_nix() {
        let store = nix.fresh_store();
        let known = files(&store, 150).await;
        let mut asked = known.clone();
        asked.insert(70, unknown_path());
        let mut connection = connect(&store).await;
        assert_eq!(connection.valid_paths(&asked).await.unwrap(), known.into_iter().collect());
        for (path, info) in asked.iter().zip(connection.path_infos(&asked).await.unwrap()) {
            let size = std::fs::metadata(store.real_path(path)).ok().map(|file| file.len());
            let nar_bytes = size.map(|size| size.next_multiple_of(8) + 112);
            assert_eq!(info.map(|info| info.nar_bytes), nar_bytes);
        }
    }
}

#[tokio::test]
async fn a_nar_moves_whole_or_not_at_all() {
    for nix in each_nix() {
        let (from, to) = (nix.fresh_store(), nix.fresh_store());
        let path = built(&from, LARGE).await;
        let (info, nar) = info_and_nar(&mut connect(&from).await, &path).await;
        let mut connection = connect(&to).await;

        let mut corrupt = nar.clone();
        corrupt[nar.len() / 2] ^= 1;
        let error = connection.add_nar(&info, &corrupt[..]).await.unwrap_err();
        assert!(error.to_string().contains("hash mismatch importing path"), "{error}");
        connection.add_nar(&info, &nar[..nar.len() / 2]).await.unwrap_err();
        assert!(!to.has(&path).await);

        for _the_second_time_changes_nothing in 0..2 {
            connection.add_nar(&info, &nar[..]).await.unwrap();
            assert_eq!(info_and_nar(&mut connection, &path).await, (info.clone(), nar.clone()));
        }
    }
}

#[tokio::test]
async fn a_nar_that_is_not_read_to_its_end_closes_the_connection() {
    for nix in each_nix() {
        let store = nix.fresh_store();
        let path = built(&store, LARGE).await;
        let mut connection = connect(&store).await;
        let info = connection.path_info(&path).await.unwrap().unwrap();
        connection.nar(&info).await.unwrap().read_u64().await.unwrap();
        assert!(matches!(connection.path_info(&path).await, Err(DaemonError::Closed)));
    }
}

#[tokio::test]
async fn a_path_that_has_changed_size_on_disk_is_an_error() {
    for nix in each_nix() {
        let store = nix.fresh_store();
        let path = built(&store, r#"build "changed" "seq 100 > $out" { }"#).await;
        for size in [1, 10_000] {
            std::fs::remove_file(store.real_path(&path)).unwrap();
            std::fs::write(store.real_path(&path), vec![0; size]).unwrap();
            let mut connection = connect(&store).await;
            let info = connection.path_info(&path).await.unwrap().unwrap();
            let read = connection.nar(&info).await.unwrap().read_to_end(&mut Vec::new()).await;
            assert!(read.unwrap_err().to_string().contains(path.as_str()));
            assert!(!connection.is_open());
        }
    }
}

#[tokio::test]
async fn a_path_is_substituted_only_if_the_options_allow() {
    for nix in each_nix() {
        let (upstream, store) = (nix.fresh_store(), nix.fresh_store());
        let path = files(&upstream, 1).await.remove(0);
        let cache = format!("file://{}/cache", upstream.dir().display());
        upstream.run("nix", &["copy", "--to", &cache, &format!("{path}"), "--derivation"]).await;
        let store = store.with_settings(&format!("substituters = {cache}"));
        for substitute in [false, true] {
            let mut connection = connect(&store).await;
            connection.set_options(&Options { substitute, ..Options::default() }).await.unwrap();
            assert_eq!(connection.ensure_path(&path).await.is_ok(), substitute);
            assert_eq!(store.has(&path).await, substitute);
        }
    }
}

#[tokio::test]
async fn roots_keep_paths_from_the_collector_until_they_go() {
    for nix in each_nix() {
        let store = nix.fresh_store();
        let paths = files(&store, 5).await;
        let (mut keeper, mut collector) = (connect(&store).await, connect(&store).await);
        keeper.add_temp_roots(&paths[..1]).await.unwrap();
        let link = store.dir().join("link");
        std::os::unix::fs::symlink(paths[1].as_str(), &link).unwrap();
        keeper.add_indirect_root(&link).await.unwrap();

        let first = collector.collect_garbage(1).await.unwrap();
        assert!(first.paths == 1 && first.bytes > 0, "{first:?}");
        assert_eq!(collector.collect_garbage(u64::MAX).await.unwrap().paths, 2);
        assert_eq!(collector.collect_garbage(u64::MAX).await.unwrap(), Collected::default());
        let kept = collector.valid_paths(&paths).await.unwrap();
        assert_eq!(kept, paths[..2].iter().cloned().collect());

        keeper.close().await;
        std::fs::remove_file(link).unwrap();
        assert_eq!(collector.collect_garbage(u64::MAX).await.unwrap().paths, 2);
    }
}
