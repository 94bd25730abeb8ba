//! Which way the bytes of builds take.

use tally_nix::testing::{each_nix, newest_nix};

use super::farm::NixFarm;
use crate::farm::Farm;
use crate::link::Link;
use crate::process::Ended;

#[test]
fn a_small_build_uploads_and_downloads_nothing_in_requests_of_their_own() {
    for nix in each_nix() {
        let farm = NixFarm::start(nix);
        let link = Link::to(&farm.read("data/url"));
        let _worker = farm.nix_worker_at(&link.url, "w", &[]);
        farm.define(
            r#"build "app" "cat ${build "lib" "echo made; echo 42 > $out" { }} > $out" { }"#,
        );
        assert_eq!(farm.content(&farm.build(&[]).ok()), "42\n");
        assert_eq!(farm.run(&["logs", "1"]).ok(), "made\n");
        let is_transfer =
            |line: &&String| line.contains("/nix/paths") || line.contains("/nix/export");
        assert_eq!(link.with(|link| link.requests.iter().filter(is_transfer).count()), 0);
    }
}

#[test]
fn with_s3_large_nars_bypass_the_service_unless_the_bucket_cannot_be_reached() {
    const BYTES: usize = 4 << 20;
    for forbidden in [None, Some("X-Amz-Signature=")] {
        let bucket = Link::to(&std::env::var("TALLY_TEST_S3").unwrap());
        bucket.with(|link| link.forbidden = forbidden);
        let config = format!(
            "storage = {{ url = 's3://tally', endpoint = '{}', access_key_id = 'tally', secret_key_file = 's3.key' }}",
            bucket.url
        );
        let mut farm = NixFarm::new(newest_nix(), Farm::without_service(&config, &[]));
        farm.write("s3.key", "only-for-tests\n");
        farm.start_service();
        let service = Link::to(&farm.read("data/url"));
        let _workers = ["writer", "reader"]
            .map(|name| farm.nix_worker_at(&service.url, name, &["--feature", name]));
        farm.define(&format!(
            r#"let noise = build "noise" "head -c {BYTES} /dev/urandom > $out" {{ requiredSystemFeatures = [ "writer" ]; }};
            in build "size" "stat -c %s ${{noise}} > $out; echo ${{noise}} >> $out" {{ requiredSystemFeatures = [ "reader" ]; }}"#
        ));
        let mut build = farm.client(&["build", "--file", "default.nix", "--url", &service.url]);
        let token = farm.member_token(&["--project", "p"]);
        let printed = farm.content(&Ended::of(build.env("TALLY_TOKEN", token.trim())).ok());
        let (size, noise) = printed.split_once('\n').unwrap();
        let copy = farm.store.real_path(&noise.trim().parse().unwrap());
        assert_eq!([size.parse().unwrap(), copy.metadata().unwrap().len()], [BYTES as u64; 2]);
        let copies_served = service.with(|link| link.bytes_from_server / BYTES);
        assert_eq!(copies_served, if forbidden.is_some() { 2 } else { 0 });
    }
}
