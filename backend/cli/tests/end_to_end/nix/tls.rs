//! A worker, a client and Nix itself behind nginx, set up as the manual says.

use std::net::TcpStream;
use std::process::Command;
use std::{env, fs};

use tally_nix::testing::newest_nix;

use super::farm::NixFarm;
use crate::certificate;
use crate::process::{Ended, Process, assert_has, eventually, free_port};

const GUIDE: &str = include_str!("../../../../../docs/guides/operations.md");

fn start_nginx(farm: &NixFarm, port: u16) -> Process {
    let location = GUIDE.split("```nginx").nth(1).unwrap().split("```").next().unwrap();
    let location = location.replace("http://127.0.0.1:7878", farm.read("data/url").trim());
    let home = farm.path("").display().to_string();
    let temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"];
    let temporary =
        String::from_iter(temporary.map(|it| format!("{it}_temp_path {home}/shared/{it};")));
    farm.write(
        "nginx.conf",
        format!(
            "daemon off; user root root; master_process off; pid {home}/nginx.pid; error_log stderr; events {{}}
             http {{ access_log off; {temporary} server {{
                 listen 127.0.0.1:{port} ssl;
                 ssl_certificate {home}/server.crt; ssl_certificate_key {home}/server.key;
                 {location}
             }} }}"
        ),
    );
    let nginx =
        env::var_os("TALLY_TEST_NGINX").expect("this test needs nginx; run it through ./check");
    let mut nginx = Process::start(
        Command::new(nginx).args(["-e", "stderr", "-c"]).arg(farm.path("nginx.conf")),
    );
    eventually("nginx listens", || {
        nginx.has_ended() || TcpStream::connect(("127.0.0.1", port)).is_ok()
    });
    assert!(!nginx.has_ended());
    nginx
}

#[test]
fn with_nginx_a_members_build_streams_its_log_and_moves_large_paths() {
    let (mut farm, port) = (NixFarm::start(newest_nix()), free_port());
    let authority = certificate::issue(&farm.path("")).display().to_string();
    let (_nginx, url) = (start_nginx(&farm, port), format!("https://127.0.0.1:{port}"));
    farm.write("member.token", farm.member_token(&[]));
    let through = ["--url", &url, "--token-file", "member.token"];
    farm.run(&[&["status"], &through[..]].concat()).fails(1, &[&url]);

    farm.variables.push(("SSL_CERT_FILE", authority.clone()));
    let _worker = farm.nix_worker_at(&url, "w", &[]);
    farm.write("source", Vec::from_iter(std::iter::repeat_with(|| fastrand::u8(..)).take(3 << 20)));
    let gate = farm.gate("go");
    farm.define(&format!(
        r#"build "large" "echo halfway; {gate}; cat ${{./source}} ${{./source}} > $out" {{ }}"#
    ));
    let mut build = farm.start_build(&[&["-L"], &through[..]].concat());
    build.expect("halfway");
    farm.open("go");
    build.end().ok();
    let output = fs::read_link(farm.path("result")).unwrap().display().to_string();
    let size = |store: &tally_nix::testing::Store| {
        fs::metadata(store.real_path(&output.parse().unwrap())).unwrap().len()
    };
    assert_eq!(size(&farm.store), 6 << 20);
    assert_has(&farm.run(&[&["cache"], &through[..]].concat()).ok(), &[&format!("{url}/cache")]);

    farm.write(
        "netrc",
        format!("machine 127.0.0.1 login tally password {}", farm.read("member.token")),
    );
    let fresh = farm.nix.fresh_store().with_settings(&format!(
        "substituters = {url}/cache\ntrusted-public-keys = {}\nnetrc-file = {}",
        farm.read("data/cache.pub").trim(),
        farm.path("netrc").display()
    ));
    Ended::of(
        farm.stock_on(&fresh, "nix-store", &["--realise", &output])
            .env("NIX_SSL_CERT_FILE", authority),
    )
    .ok();
    assert_eq!(size(&fresh), 6 << 20);
}
