//! The farm as a binary cache over HTTP, for Nix and for proxies.

use reqwest::header::HeaderMap;
use reqwest::{Method, Url};
use tally_client::http_builder;
use tally_model::nix::StorePath;
use tally_nix::hash::{sha256, to_base32};
use tally_nix::nar;
use tally_nix::narinfo::NarInfo;
use tally_nix::signing::SecretKey;
use tally_nix::testing::{Store, each_nix, newest_nix};

use super::farm::NixFarm;
use crate::farm::{Farm, block_on};
use crate::process::{Ended, assert_has};

const PUBLIC: &str = "[nix]\npublic_cache = true";

struct Reply {
    status: u16,
    headers: HeaderMap,
    body: Vec<u8>,
}

impl NixFarm {
    fn cache_url(&self) -> String {
        format!("{}/cache", self.read("data/url").trim())
    }

    fn http(&self, method: Method, file: &str, headers: &[(&str, &str)], body: &[u8]) -> Reply {
        let url = Url::parse(&format!("{}/{file}", self.cache_url())).unwrap();
        let request = http_builder(&url).build().unwrap().request(method, url).body(body.to_vec());
        let request = headers.iter().fold(request, |it, (name, value)| it.header(*name, *value));
        block_on(async {
            let response = request.send().await.unwrap();
            let (status, headers) = (response.status().as_u16(), response.headers().clone());
            Reply { status, headers, body: response.bytes().await.unwrap().into() }
        })
    }

    fn get(&self, file: &str, headers: &[(&str, &str)]) -> Reply {
        self.http(Method::GET, file, headers, &[])
    }

    /// `nix copy`, with this token in the netrc file.
    fn copy_as(&self, store: &Store, token: &str, args: &[&str]) -> Ended {
        self.write("netrc", format!("default login tally password {token}"));
        let mut nix = self.stock_on(store, "nix", &["copy", "--netrc-file"]);
        Ended::of(nix.arg(self.path("netrc")).args(args))
    }

    /// A content-addressed path in the client's store.
    fn add_noise(&self, bytes: usize) -> StorePath {
        let mut noise = vec![0; bytes];
        fastrand::Rng::with_seed(bytes as u64).fill(&mut noise);
        self.write("noise", noise);
        let added = Ended::of(&mut self.stock("nix-store", &["--add", "noise"]));
        added.ok().trim().parse().unwrap()
    }
}

#[test]
fn a_nar_is_served_in_ranges_and_only_a_public_one_may_be_kept() {
    for (config, keeping) in [("", "no-store"), (PUBLIC, "public, max-age=31536000, immutable")] {
        let farm = NixFarm::new(newest_nix(), Farm::start_with(config, &[]));
        let member = farm.member_token(&[]);
        let bearer = format!("Bearer {}", member.trim());
        let get = |file: &str, headers: &[(&str, &str)]| {
            farm.get(file, &[headers, &[("authorization", &bearer)]].concat())
        };
        // One is kept in the database, and one as a file.
        for path in [1000, 2 << 20].map(|bytes| farm.add_noise(bytes)) {
            let to = format!("{}?compression=none", farm.cache_url());
            farm.copy_as(&farm.store, &member, &["--to", &to, path.as_str()]).ok();
            let narinfo = get(&format!("{}.narinfo", path.hash_part()), &[]);
            assert_eq!(narinfo.headers["cache-control"], "no-store");
            let NarInfo { info, url, file_hash, .. } = NarInfo::parse(&narinfo.body).unwrap();

            let whole = get(&url, &[]);
            assert_eq!((whole.status, Some(sha256(&whole.body))), (200, file_hash));
            assert_eq!(whole.headers["cache-control"], keeping);
            assert_eq!(whole.headers["accept-ranges"], "bytes");
            let (bytes, etag) = (whole.body.len(), whole.headers["etag"].to_str().unwrap());
            for (asked, start, end) in [("100-", 100, bytes), ("5-9", 5, 10)] {
                let part = get(&url, &[("range", &format!("bytes={asked}")), ("if-range", etag)]);
                assert!(part.status == 206 && part.body == whole.body[start..end]);
                let place = format!("bytes {start}-{}/{bytes}", end - 1);
                assert_eq!(part.headers["content-range"], place);
            }
            assert_eq!(get(&url, &[("if-none-match", etag)]).status, 304);
            let beyond = get(&url, &[("range", &format!("bytes={bytes}-"))]);
            assert!(beyond.status == 416 && beyond.headers["cache-control"] == "no-store");

            let nar_hash = to_base32(&info.nar_hash.0);
            let other = get(&url.replace(&nar_hash, &to_base32(&[0; 32])), &[]);
            assert!(other.status == 404 && other.headers["cache-control"] == "no-store");
            let latest = get(&url.replace(&format!("-{nar_hash}"), ""), &[]);
            assert!(latest.body == whole.body && latest.headers["cache-control"] == "no-store");
        }
    }
}

#[test]
fn nix_copies_to_the_cache_in_each_compression_and_back() {
    for nix in each_nix() {
        let farm = NixFarm::start(nix);
        let (member, url, other) =
            (farm.member_token(&[]), farm.cache_url(), farm.nix.fresh_store());
        let compressions =
            ["xz", "zstd", "bzip2", "gzip", "br", "lz4", "none", "xz&narinfo-compression=br"];
        for (index, compression) in compressions.into_iter().enumerate() {
            let path = farm.add_noise(100_000 * (index + 1));
            let to = format!("{url}?compression={compression}");
            farm.copy_as(&farm.store, &member, &["--to", &to, path.as_str()]).ok();
            assert!(farm.is_cached(&path), "{compression}");

            // The uploader goes by the narinfo that it wrote, and others by the farm's.
            block_on(farm.store.run("nix-store", &["--delete", path.as_str()]));
            for store in [&farm.store, &other] {
                farm.copy_as(store, &member, &["--from", &url, path.as_str()]).ok();
                assert!(block_on(store.has(&path)));
            }
        }
    }
}

#[test]
fn what_nix_copies_to_the_cache_needs_a_signature_or_a_trusted_token() {
    let key = SecretKey::generate("ci").unwrap();
    let config = format!("[nix]\ntrusted_public_keys = [\"{}\"]", key.public_key());
    for nix in each_nix() {
        let farm = NixFarm::new(nix, Farm::start_with(&config, &[]));
        let [signed, unsigned] = ["signed", "unsigned"].map(|name| {
            let inner = format!(r#"build "{name}-inner" "echo > $out" {{ }}"#);
            let outer = format!(r#"build "{name}" "echo ${{{inner}}} > $out" {{ }}"#);
            block_on(async { farm.store.realise(&farm.store.instantiate(&outer).await).await })
                .remove(0)
        });
        let copy = |token: &str, query: &str, path: &StorePath| {
            let to = format!("{}{query}", farm.cache_url());
            farm.copy_as(&farm.store, token, &["--to", &to, path.as_str()])
        };
        let member = farm.member_token(&[]);
        copy(&member, "", &unsigned).fails(1, &["403", "no good signature"]);
        let viewer = farm.run(&["token", "create", "--role", "viewer"]).ok();
        copy(&viewer, "", &farm.add_noise(10)).fails(1, &["403"]);
        assert!(!farm.is_cached(&unsigned));

        farm.write("key", key.reveal());
        copy(&member, &format!("?secret-key={}", farm.path("key").display()), &signed).ok();
        copy(&farm.member_token(&["--trusted"]), "", &unsigned).ok();
        assert!(farm.is_cached(&signed) && farm.is_cached(&unsigned));
    }
}

#[test]
fn a_narinfo_that_does_not_go_with_its_nar_is_refused() {
    let farm = NixFarm::new(newest_nix(), Farm::start_with(PUBLIC, &[]));
    let bearer = format!("Bearer {}", farm.member_token(&[]).trim());
    let put =
        |file: &str, body: &[u8]| farm.http(Method::PUT, file, &[("authorization", &bearer)], body);
    let url_of = |file: &[u8]| format!("nar/{}.nar", to_base32(&sha256(file).0));
    let (info, nar) = nar::from_text("honest", b"honest", Vec::new()).unwrap();
    let (forged, cut) = (nar::from_file(b"forged"), &nar[..nar.len() - 8]);
    assert_eq!(put(&url_of(&nar), &forged).status, 400);
    for file in [&nar, &forged, cut] {
        assert_eq!(put(&url_of(file), file).status, 200);
    }
    assert_eq!(farm.get(&url_of(&nar), &[]).status, 404, "a public cache shows only its paths");

    let put_narinfo = |hash: &str, url: String, compression: &str| {
        let (info, compression) = (info.clone(), compression.into());
        let narinfo = NarInfo { info, url, compression, file_hash: None, file_bytes: None };
        put(&format!("{hash}.narinfo"), narinfo.to_string().as_bytes())
    };
    let hash = info.path.hash_part();
    for (refused, phrase) in [
        (put_narinfo(hash, url_of(&forged), "none"), "its NAR has the hash"),
        (put_narinfo(hash, url_of(cut), "none"), "truncated"),
        (put_narinfo(hash, url_of(b"absent"), "none"), "put its NAR"),
        (put_narinfo(hash, url_of(&nar), "xz"), "cannot be decompressed"),
        (put_narinfo(hash, url_of(&nar), "rot13"), "rot13"),
        (put_narinfo(hash, "../secret".into(), "none"), "no name for a NAR"),
        (put_narinfo(&"0".repeat(32), url_of(&nar), "none"), "its narinfo came as"),
        (put(&format!("{hash}.narinfo"), b"StorePath: none"), "malformed"),
        (put(&format!("{hash}.ls"), b"{}"), "write-nar-listing"),
    ] {
        assert_has(&String::from_utf8_lossy(&refused.body), &[phrase]);
        assert_eq!(refused.status, 400, "{phrase}");
    }
    assert!(!farm.is_cached(&info.path));
    assert_eq!(put_narinfo(hash, url_of(&nar), "none").status, 200);
    assert!(farm.is_cached(&info.path));
}
