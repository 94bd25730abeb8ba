//! `.drv` files as real Nix writes them, and forgeries.

use std::collections::{BTreeSet, HashMap};
use std::fs;

use tally_model::nix::StorePath;
use tally_model::units::Span;
use tally_nix::derivation::{Derivation, Feature, Invalid, Summary, Unsupported};
use tally_nix::nar;
use tally_nix::testing::{Store, each_nix, newest_nix};

use crate::fixtures::{assert_says, mangle, path};

const HASH: &str = "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef";

/// Derivations with their closures, summed up as the service would.
struct Known {
    store: Store,
    roots: Vec<StorePath>,
    summaries: HashMap<StorePath, Summary>,
}

impl Known {
    async fn of(store: Store, list: &str) -> Self {
        let fixed = format!(
            r#"name: script: attributes: build name script
                ({{ outputHashAlgo = "sha256"; outputHash = "{HASH}"; }} // attributes)"#
        );
        let roots = store.instantiate_all(&format!("let fixed = {fixed}; in {list}")).await;
        let mut known = Self { store, roots: roots.clone(), summaries: HashMap::new() };
        roots.iter().for_each(|root| known.learn(root));
        known
    }

    fn learn(&mut self, path: &StorePath) {
        let derivation = self.read(path);
        derivation.inputs.keys().for_each(|input| self.learn(input));
        let summary = Summary::new(path, &derivation, |input| self.summaries.get(input)).unwrap();
        let stored = serde_json::to_string(&summary).unwrap();
        assert_eq!(serde_json::from_str::<Summary>(&stored).unwrap(), summary);
        self.summaries.insert(path.clone(), summary);
    }

    fn read(&self, path: &StorePath) -> Derivation {
        Derivation::parse(path, &fs::read(self.store.real_path(path)).unwrap()).unwrap()
    }

    fn root(&self, index: usize) -> &Summary {
        &self.summaries[&self.roots[index]]
    }

    /// Sums up a changed derivation under the path that its text gives it, as an upload would be.
    fn forge(
        &self,
        index: usize,
        change: impl FnOnce(&mut Derivation),
    ) -> Result<Summary, Invalid> {
        let mut derivation = self.read(&self.roots[index]);
        change(&mut derivation);
        let references = derivation.references().cloned().collect();
        let name = self.roots[index].name();
        let (info, _) = nar::from_text(name, &derivation.to_text(), references).unwrap();
        Summary::new(&info.path, &derivation, |input| self.summaries.get(input))
    }
}

#[tokio::test]
async fn outputs_are_those_that_nix_computes() {
    let graph = r#"let
        split = source: build "split-1.0" "${source}" { outputs = [ "out" "dev" "lib" ]; };
        one = split (fixed "source" "from here" { });
        other = split (fixed "source" "from there" { });
        short = algorithm: chars: mode: fixed algorithm "" {
          outputHashAlgo = algorithm;
          outputHashMode = mode;
          outputHash = builtins.concatStringsSep "" (builtins.genList (_: "a") chars);
        };
      in [
        (build "twins" "${one.dev} ${other.lib}" { })
        (build "text" "${builtins.toFile "note" "a"}" { odd = "\"\\\n\r\t é"; })
        (build "structured" "${one.out}" { __structuredAttrs = true; deep = { a = [ 1.5 null ]; }; })
        (build "fixed" "" { inputs = [
          (short "md5" 32 "flat") (short "sha1" 40 "recursive")
          (short "sha256" 64 "recursive") (short "sha512" 128 "flat")
        ]; })
        (fixed "fixed-with-inputs" "${one.dev}" { })
      ]"#;
    for nix in each_nix() {
        let known = Known::of(nix.fresh_store(), graph).await;
        assert_eq!(known.summaries.len(), 13);
        let mut arguments = vec!["--query", "--outputs"];
        arguments.extend(known.summaries.keys().map(StorePath::as_str));
        let by_nix = known.store.run("nix-store", &arguments).await;
        let ours = known.summaries.values().flat_map(|summary| summary.outputs.values());
        assert_eq!(BTreeSet::from_iter(ours.map(StorePath::as_str)), by_nix.lines().collect());
    }
}

#[tokio::test]
async fn bytes_that_are_not_utf_8_survive() {
    let list =
        r#"let half = builtins.substring 0 1 "é"; in [ (build "a" half { inherit half; }) ]"#;
    let known = Known::of(newest_nix().fresh_store(), list).await;
    let derivation = known.read(&known.roots[0]);
    assert_eq!(derivation.environment[b"half".as_slice()], [0xC3]);
    assert!(derivation.arguments[1].contains(&0xC3));
}

#[tokio::test]
async fn attributes_are_read_whether_structured_or_not() {
    let list = r#"map (structured: build "gnu-hello-2.12" "" {
        __structuredAttrs = structured;
        pname = "hello";
        requiredSystemFeatures = [ "kvm" "big-parallel" "kvm" ];
        allowSubstitutes = false;
        timeout = 60;
        maxSilent = "5";
    }) [ false true ]"#;
    for nix in each_nix() {
        let known = Known::of(nix.fresh_store(), list).await;
        for summary in [known.root(0), known.root(1)] {
            assert_eq!((summary.name(), summary.package.as_str()), ("gnu-hello-2.12", "hello"));
            assert_eq!(Vec::from_iter(&summary.features), ["big-parallel", "kvm"]);
            assert_eq!((summary.allows_substitutes, summary.builtin), (false, false));
            assert_eq!(summary.timeout, Some(Span::from_secs(60.0)));
            assert_eq!(summary.max_silence, Some(Span::from_secs(5.0)));
        }
    }
}

#[tokio::test]
async fn attributes_that_are_absent_or_useless_have_defaults() {
    let list = r#"[
        (build "gnu-hello-2.12-rc1" "" { pname = "a\nb"; timeout = "soon"; maxSilent = 0; })
        (build "7zip" "" { builder = "builtin:fetchurl"; })
        (build "-1" "" { system = "builtin"; })
    ]"#;
    let known = Known::of(newest_nix().fresh_store(), list).await;
    let summaries = [0, 1, 2].map(|index| known.root(index));
    assert_eq!(summaries.map(|summary| summary.package.as_str()), ["gnu-hello", "7zip", "-1"]);
    assert_eq!(summaries.map(|summary| summary.builtin), [false, true, true]);
    let first = summaries[0];
    assert_eq!((first.timeout, first.max_silence, first.allows_substitutes), (None, None, true));
}

#[tokio::test]
async fn experimental_features_are_named_also_through_inputs() {
    let features = "experimental-features = ca-derivations impure-derivations dynamic-derivations";
    let list = r#"let
        floating = build "floating" "" { __contentAddressed = true; };
        maker = build "made.drv" "" {
          __contentAddressed = true; outputHashMode = "text"; outputHashAlgo = "sha256";
        };
        pinned = fixed "pinned" "${floating}" { };
      in [
        floating
        (build "above" "${build "between" "${floating}" { }}" { })
        (build "impure" "" { __impure = true; })
        (build "dynamic" (builtins.outputOf maker.outPath "out") { })
        pinned
        (build "above-pinned" "${pinned}" { })
      ]"#;
    let known = Known::of(newest_nix().fresh_store().with_settings(features), list).await;
    let why =
        |feature, root: usize| Some(Unsupported { feature, derivation: known.roots[root].clone() });
    let expected = [
        (why(Feature::ContentAddressed, 0), 0),
        (why(Feature::ContentAddressed, 0), 0),
        (why(Feature::Impure, 2), 0),
        (why(Feature::Dynamic, 3), 0),
        // A fixed output may be in a cache, and then what is above it can be built.
        (why(Feature::ContentAddressed, 0), 1),
        (None, 1),
    ];
    for (index, expected) in expected.into_iter().enumerate() {
        let summary = known.root(index);
        assert_eq!((summary.unsupported.clone(), summary.outputs.len()), expected, "{index}");
    }
    let message = known.root(1).unsupported.as_ref().unwrap();
    assert_says(message, &["content-addressed", known.roots[0].as_str()]);
}

#[tokio::test]
async fn nobody_can_claim_the_outputs_of_another_derivation() {
    let list = r#"let input = fixed "input" "" { }; in [ (build "victim" "${input}" { }) input ]"#;
    let known = Known::of(newest_nix().fresh_store(), list).await;
    assert_eq!(known.forge(0, |_| ()).as_ref(), Ok(known.root(0)));
    type Change = fn(&mut Derivation);
    let forgeries: [(usize, Change, &str); 10] = [
        (0, |forged| forged.arguments.push(b"evil".into()), "its output `out` should be"),
        (0, |forged| forged.inputs.clear(), "its output `out` should be"),
        (0, |forged| _ = forged.environment.insert(b"out".into(), b"/a".into()), "its variable"),
        (0, |forged| forged.outputs.clear(), "no outputs"),
        (0, |forged| forged.system = "a\nb".into(), "its system must not"),
        (0, |forged| _ = forged.environment.insert(b"__json".into(), b"[]".into()), "JSON"),
        (0, |forged| _ = forged.inputs.insert(path("a.drv"), ["out".into()].into()), "is missing"),
        (
            0,
            |forged| _ = forged.inputs.values_mut().all(|wanted| wanted.insert("x".into())),
            "no output \"x\"",
        ),
        (
            1,
            |forged| forged.outputs.get_mut("out").unwrap().path = Some(path("a")),
            "its output `out`",
        ),
        (1, |forged| _ = forged.outputs.insert("dev".into(), Default::default()), "the only one"),
    ];
    for (index, change, why) in forgeries {
        assert_says(known.forge(index, change).unwrap_err(), &[".drv is not a valid", why]);
    }
    let elsewhere = Summary::new(&path("input.drv"), &known.read(&known.roots[1]), |_| None);
    assert_says(elsewhere.unwrap_err(), &["are those of", known.roots[1].as_str()]);
}

#[test]
fn malformed_text_is_refused_with_its_path() {
    let nested = "([],[(\"a\",".repeat(100_000);
    let deep = format!("DrvWithVersion(\"xp-dyn-drv\",[],[(\"{}\",{nested}", path("b.drv"));
    let cases = [
        ("", "expected `Derive(` at byte 0"),
        (r#"Derive([],[],[],"x"#, "a string does not end"),
        (r#"Derive([],[],["/etc/passwd"],"x","y",[],[])"#, "directly below /nix/store"),
        (r#"Derive([],[],[],"x","y",[],[]) "#, "expected the end"),
        (r#"Derive([],[],[],"x","y",[],[("a","1"),("a","2")])"#, "repeated or unsorted"),
        (&deep, "nested too deeply"),
    ];
    let file = path("a.drv");
    for (text, why) in cases {
        assert_says(Derivation::parse(&file, text.as_bytes()).unwrap_err(), &[file.as_str(), why]);
    }
}

#[tokio::test]
async fn a_mangled_derivation_never_passes_for_the_original() {
    let list =
        r#"[ (build "a" "${fixed "b" "" { }}" { __structuredAttrs = true; }) (fixed "b" "" { }) ]"#;
    let known = Known::of(newest_nix().fresh_store(), list).await;
    let mut random = fastrand::Rng::with_seed(1);
    for root in &known.roots {
        let original = known.read(root).to_text();
        for _ in 0..2000 {
            let text = mangle(&original, &mut random);
            let summary = Derivation::parse(root, &text).and_then(|derivation| {
                Summary::new(root, &derivation, |input| known.summaries.get(input))
            });
            assert_eq!(summary.is_ok(), text == original, "{}", text.escape_ascii());
        }
    }
}
