use tally_nix::flake::{Pattern, at_revision, check_reference};

use crate::bench::assert_says;

const REVISION: &str = "0123456789abcdef0123456789abcdef01234567";

fn check(reference: &str) -> Result<(), String> {
    check_reference(reference, &["/srv/flakes/".into(), String::new()])
}

#[test]
fn remote_and_allowed_references_are_accepted() {
    for reference in [
        "github:owner/repo/main",
        "git+https://example.org/repo?ref=main&dir=nix",
        "git+ssh://git@example.org/repo",
        "https://example.org/flake.tar.gz",
        "/srv/flakes",
        "path:/srv/flakes/a/../b",
        "git+file:///srv/flakes/a?ref=main",
        "tarball+file:/srv/flakes/a.tar",
    ] {
        assert_eq!(check(reference), Ok(()), "{reference}");
    }
}

#[test]
fn local_references_elsewhere_are_refused() {
    for reference in [
        "/etc",
        "path:/srv/flakes-private",
        "path:/srv/flakes/../private",
        "git+file:///srv/flakes/%2e%2e/private",
        "file:///etc/passwd",
        "file+file:///etc/passwd",
        "hg+file:///srv",
        "tarball+file:///a.tar?x=/srv/flakes",
    ] {
        assert_says(&check(reference).unwrap_err(), "outside `allowed_paths`");
    }
}

#[test]
fn what_is_unclear_or_could_be_a_flag_is_refused() {
    for reference in [
        "",
        "--impure",
        "-I:https://example.org",
        "-x+https://example.org",
        "nixpkgs",
        "flake:nixpkgs",
        ".",
        "path:./here",
        "git+file:relative",
        "git+file://host/srv/flakes",
        "github:owner/repo#checks",
        "github:owner/repo --impure",
        "git+https://example.org/repo?ref=--upload-pack",
    ] {
        assert!(check(reference).is_err(), "{reference}");
    }
}

#[test]
fn a_revision_takes_the_place_of_the_references_own() {
    for (reference, expected) in [
        ("github:owner/repo", "github:owner/repo/@"),
        ("github:owner/repo/feature/x?dir=nix", "github:owner/repo/@?dir=nix"),
        ("gitlab:owner/repo?ref=main", "gitlab:owner/repo/@"),
        (
            "git+https://example.org/a?rev=1&ref=main&narHash=2",
            "git+https://example.org/a?ref=main&rev=@",
        ),
        ("/srv/flakes/a", "git+file:///srv/flakes/a?rev=@"),
    ] {
        let pinned = at_revision(reference, &REVISION.to_uppercase());
        assert_eq!(pinned, Ok(expected.replace('@', REVISION)));
    }
    assert_says(&at_revision("path:/srv/flakes", REVISION).unwrap_err(), "has no revisions");
    for revision in ["main", "--upload-pack=x", &REVISION[1..], &format!("{REVISION}&dir=x")] {
        assert_says(&at_revision("github:a/b", revision).unwrap_err(), "is not a revision");
    }
}

#[test]
fn patterns_are_read_and_shown_alike() {
    for text in ["a", "checks.*.*", r#"a."b.c"."*"."""#, r#""say \"\\\"""#] {
        assert_eq!(text.parse::<Pattern>().unwrap().to_string(), text);
    }
    for text in ["", "a.", ".a", "a..b", "a*", "\"a", "a\"b\"", "\"a\"b", "a\nb"] {
        assert_says(&text.parse::<Pattern>().unwrap_err(), "the attribute pattern");
    }
}
