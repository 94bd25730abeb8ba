use std::os::unix::fs::symlink;
use std::process::Command;

use crate::bench::{Bench, assert_says, each_bench};

const SECRET: &str = "swordfish";
const REFUSED: &str = "outside `allowed_paths`";

/// A repository and its tarball that are not allowed, and an allowed link to them. Gives its path.
fn private(bench: &Bench) -> String {
    bench.write("private/repo/text", SECRET);
    bench.flake("private/repo", "", &format!(r#"{{ text = "{SECRET}"; }}"#));
    let tar = ["-cf", "repo.tar", "--exclude=.git", "repo"];
    assert!(
        Command::new("tar")
            .args(tar)
            .current_dir(bench.path("private"))
            .status()
            .unwrap()
            .success()
    );
    symlink(bench.path("private"), bench.path("allowed/link")).unwrap();
    bench.path("private").display().to_string()
}

fn local_references(bench: &Bench) -> Vec<String> {
    let (private, allowed) = (private(bench), bench.path("allowed").display().to_string());
    vec![
        format!("{private}/repo"),
        format!("path:{private}/repo"),
        format!("git+file://{private}/repo"),
        format!("file://{private}/repo.tar"),
        format!("path:{allowed}/link/repo"),
        format!("git+file://{allowed}/../private/repo"),
        format!("git+file://{allowed}/link/../private/repo"),
    ]
}

#[tokio::test]
async fn a_local_flake_or_input_elsewhere_is_refused() {
    for bench in each_bench() {
        for reference in local_references(&bench) {
            assert_says(&bench.fetch(&reference).await.unwrap_err(), REFUSED);
            let top = bench.flake("allowed/top", &format!(r#"x.url = "{reference}";"#), "{ }");
            let error = bench.fetch(&top).await.unwrap_err();
            // Newer versions do not follow a link here at all.
            assert!(error.contains(REFUSED) || error.contains("is a symlink"), "{error}");
        }
        assert!(!bench.log.lock().unwrap().contains("sha256"));
    }
}

#[tokio::test]
async fn a_locked_input_of_an_input_is_refused_too() {
    for bench in each_bench() {
        let input = format!(r#"x = {{ url = "path:{}/repo"; flake = false; }};"#, private(&bench));
        let dep = bench.flake("allowed/dep", &input, "{ }");
        let top = bench.flake("allowed/top", &format!(r#"dep.url = "{dep}";"#), "{ }");
        bench.store.run("nix", &["flake", "lock", &top]).await;
        bench.commit("allowed/top");
        let error = bench.fetch(&top).await.unwrap_err();
        assert_says(&error, REFUSED);
        assert_says(&error, r#"the input "x""#);
    }
}

#[tokio::test]
async fn an_error_tells_nothing_of_a_refused_input() {
    for bench in each_bench() {
        let private = private(&bench);
        bench.write("private/unreadable/flake.nix", SECRET);
        let wrong_hash = format!("sha256-{}=", "A".repeat(43));
        for reference in [
            format!("path:{private}/unreadable"),
            format!("path:{private}"),
            format!("path:{private}/missing"),
            format!("path:{private}/repo?narHash={wrong_hash}"),
        ] {
            let top = bench.flake("allowed/top", &format!(r#"x.url = "{reference}";"#), "{ }");
            let error = bench.fetch(&top).await.unwrap_err();
            assert_says(&error, REFUSED);
            assert!(!error.contains(SECRET) && !error.contains("sha256"), "{error}");
        }
    }
}

#[tokio::test]
async fn a_relative_input_cannot_leave_its_tree() {
    for bench in each_bench() {
        let private = private(&bench);
        let outputs = r#"{ it = throw (builtins.readFile "${inputs.x}/text"); }"#;
        bench.write("allowed/top/text", "");
        symlink(&private, bench.path("allowed/top/link")).unwrap();
        for path in [format!("{}{private}/repo", "../".repeat(20)), "./link/repo".into()] {
            let input = format!(r#"x = {{ url = "path:{path}"; flake = false; }};"#);
            let error = match bench.fetch(&bench.flake("allowed/top", &input, outputs)).await {
                Ok(source) => {
                    assert_eq!(source.paths.len(), 2, "the flake's tree and its wrapper");
                    bench.evaluate(&source, &["it"]).await.unwrap().error("it").into()
                }
                Err(error) => error,
            };
            assert!(!error.contains(SECRET), "{error}");
        }
    }
}

#[tokio::test]
async fn a_submodule_must_be_allowed_too() {
    for mut bench in each_bench() {
        let private = private(&bench);
        bench.write("home/.gitconfig", "[protocol \"file\"]\nallow = always\n");
        bench.tools = bench.tools.with_variable("GIT_ALLOW_PROTOCOL", "file");
        bench.write("allowed/library/text", "shared");
        bench.commit("allowed/library");
        let outputs = r#"{ it = throw (builtins.readFile ./library/text); }"#;
        let top = format!("{}?submodules=1", bench.flake("allowed/top", "", outputs));
        let add = |url: &str| {
            bench.git("allowed/top", &["submodule", "add", url]);
            bench.commit("allowed/top")
        };
        add(bench.path("allowed/library").to_str().unwrap());
        let source = bench.fetch(&top).await.unwrap();
        assert_says(bench.evaluate(&source, &["it"]).await.unwrap().error("it"), "shared");
        add(&format!("{private}/repo"));
        assert_says(&bench.fetch(&top).await.unwrap_err(), REFUSED);
    }
}

#[tokio::test]
async fn an_evaluation_reads_nothing_of_the_worker_even_with_the_right_hash() {
    for mut bench in each_bench() {
        let (private, allowed) = (private(&bench), bench.path("allowed").display().to_string());
        bench.store = bench.store.with_settings(&format!("nix-path = {private}"));
        bench.tools = bench.tools.with_variable("NIX_PATH", &private);
        let rev = bench.head("private/repo");
        let file = bench.hash("file", &bench.path("private/repo/text")).await;
        bench.write("private/plain/flake.nix", "{ outputs = _: { }; }");
        bench.write("private/plain/text", SECRET);
        let tree = bench.hash("path", &bench.path("private/plain")).await;
        let tar = ["-cf", "plain.tar", "plain"];
        assert!(Command::new("tar").args(tar).current_dir(&private).status().unwrap().success());
        let served = bench.serve().await;
        bench.flake("served/host", "", "{ }");
        bench.git("served/host", &["submodule", "add", &format!("{private}/repo")]);
        let host = bench.commit("served/host");
        let readers = [
            format!("{private}/repo/text"),
            format!(r#"builtins.path {{ path = {private}/plain; sha256 = "{tree}"; }} + "/text""#),
            format!(
                r#"builtins.fetchurl {{ url = "file://{private}/repo/text"; sha256 = "{file}"; }}"#
            ),
            format!(
                r#"builtins.fetchurl {{ url = "file://{allowed}/link/repo/text"; sha256 = "{file}"; }}"#
            ),
            format!(
                r#"fetchTarball {{ url = "file://{private}/plain.tar"; sha256 = "{tree}"; }} + "/text""#
            ),
            format!(
                r#"fetchGit {{ url = "{private}/repo"; rev = "{rev}"; ref = "main"; }} + "/text""#
            ),
            format!(
                r#"fetchGit {{ url = "{served}/host/.git"; rev = "{host}"; ref = "main"; submodules = true; }} + "/repo/text""#
            ),
            format!(
                r#"builtins.fetchTree {{ type = "path"; path = "{private}/plain"; narHash = "{tree}"; }} + "/text""#
            ),
            format!(r#"builtins.getFlake "git+file://{private}/repo?rev={rev}" + "/text""#),
        ];
        let attributes = readers.iter().enumerate();
        let attributes =
            attributes.map(|(n, file)| format!("n{n} = throw (builtins.readFile ({file}));"));
        let home = r#"home = throw "[${builtins.getEnv "HOME"}]";"#;
        let outputs = format!("{{ {home} {} }}", attributes.collect::<String>());
        let pass = bench.evaluate(&bench.source(&outputs).await, &["*"]).await.unwrap();
        assert_says(pass.error("home"), "error: []");
        let reasons = [
            "forbidden",
            "forbidden",
            "forbidden",
            "forbidden",
            "forbidden",
            "forbidden",
            "not allowed",
            "fetchTree|flakes",
            "getFlake|flakes",
        ];
        for (n, reason) in reasons.iter().enumerate() {
            let error = pass.error(&format!("n{n}"));
            let refused = reason.split('|').any(|phrase| error.contains(phrase));
            assert!(refused && !error.contains(SECRET), "{}: {error}", readers[n]);
        }
    }
}

#[tokio::test]
async fn a_flake_cannot_name_what_another_has_left_in_the_store() {
    for bench in each_bench() {
        let file = bench.write("private/text", SECRET);
        let path = bench.store.run("nix-store", &["--add", file.to_str().unwrap()]).await;
        let (path, theirs) =
            (path.trim(), bench.store.instantiate(r#"build "theirs" "" { }"#).await);
        let outputs = format!(
            r#"let using = input: derivation {{ name = "a"; system = "builtin"; builder = "b"; inherit input; }};
                named = path: {{ ${{builtins.unsafeDiscardStringContext path}}.path = true; }};
                own = inputs.self.outPath;
            in {{
                source = using (builtins.appendContext "" (named "{path}"));
                alias = using (__appendContext "" (named "{path}"));
                output = using (builtins.appendContext "" {{ "{theirs}".outputs = [ "out" ]; }});
                store = using (builtins.storePath "{path}");
                target = {{ type = "derivation"; drvPath = "{theirs}" + builtins.substring 0 0 (using "").drvPath; }};
                own = using (builtins.appendContext "" (named own));
            }}"#
        );
        let pass = bench.evaluate(&bench.source(&outputs).await, &["*"]).await.unwrap();
        assert_eq!(pass.summary(), "alias! output! own source! store! target!");
        for attribute in ["alias", "output", "source"] {
            assert_says(pass.error(attribute), "is forbidden, as the flake may not read it");
        }
        assert_says(pass.error("store"), " mode");
        assert_says(pass.error("target"), "its drvPath is not");
    }
}

#[tokio::test]
async fn a_search_path_does_not_lead_to_a_local_tarball() {
    for bench in each_bench() {
        let search_path = format!(r#"[ {{ path = "file://{}/repo.tar"; }} ]"#, private(&bench));
        let outputs = format!(
            r#"{{ builtin = import <nix/fetchurl.nix>;
              leak = builtins.trace (toString (builtins.findFile {search_path} "text")) 1; }}"#
        );
        let source = bench.source(&outputs).await;
        assert_says(
            bench.evaluate(&source, &["builtin"]).await.unwrap().error("builtin"),
            "no derivation",
        );
        assert_says(&bench.evaluate(&source, &["leak"]).await.unwrap_err(), "findFile a URL");
        assert!(!bench.log.lock().unwrap().contains("trace:"));
    }
}

#[tokio::test]
async fn an_evaluation_downloads_only_where_it_may() {
    for mut bench in each_bench() {
        let hash = bench.hash("file", &bench.write("served/text", "public")).await;
        bench.write("served/repo/text", "versioned");
        let (rev, url) = (bench.commit("served/repo"), bench.serve().await);
        let outputs = format!(
            r#"{{ file = throw (builtins.readFile (builtins.fetchurl {{ url = "{url}/text"; sha256 = "{hash}"; }}));
              git = throw (builtins.readFile (fetchGit {{ url = "{url}/repo/.git"; ref = "main"; rev = "{rev}"; }} + "/text")); }}"#
        );
        let source = bench.source(&outputs).await;
        for (may_download, file, git) in
            [(false, "forbidden", "forbidden"), (true, "error: public", "error: versioned")]
        {
            bench.may_download = may_download;
            let pass = bench.evaluate(&source, &["*"]).await.unwrap();
            assert_says(pass.error("file"), file);
            assert_says(pass.error("git"), git);
        }
    }
}

#[tokio::test]
async fn a_flakes_own_configuration_is_not_applied() {
    for bench in each_bench() {
        let flake =
            r#"{ nixConfig.pure-eval = false; outputs = _: { it = builtins.currentTime; }; }"#;
        let top = bench.write("allowed/top/flake.nix", flake);
        let store = bench.store.with_settings("accept-flake-config = true\npure-eval = false");
        let bench = Bench { store, ..bench };
        let source = bench.fetch(top.parent().unwrap().to_str().unwrap()).await.unwrap();
        assert_says(
            bench.evaluate(&source, &["it"]).await.unwrap().error("it"),
            "'currentTime' missing",
        );
    }
}
