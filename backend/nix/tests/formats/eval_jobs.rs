//! Lines from nix-eval-jobs.

use serde_json::{Value, json};
use tally_model::text::{check_name, decode_lossy};
use tally_model::units::Span;
use tally_nix::eval_jobs::parse_line;
use tally_protocol::nix::TargetSpec;

use crate::fixtures::{assert_says, mangle, path};

fn target(line: Value) -> TargetSpec {
    parse_line(&line.to_string()).unwrap().unwrap()
}

#[test]
fn every_generation_names_the_same_target() {
    let file = path("a.drv");
    let expected = TargetSpec {
        attribute: "a.\"b.c\"".into(),
        derivation: Some(file.clone()),
        ..TargetSpec::default()
    };
    let lines = [
        json!({"attr": "a.\"b.c\"", "drvPath": file, "name": "a", "system": "x86_64-linux"}),
        json!({"attr": "a.\"b.c\"", "attrPath": ["a", "b.c"], "drvPath": file, "inputDrvs": {}}),
        json!({"attrPath": ["a", "b.c"], "drvPath": file, "outputs": {"out": null}, "meta": null}),
    ];
    for line in lines {
        let line = format!("\u{feff}{line}\r\n");
        assert_eq!(parse_line(&decode_lossy(line.as_bytes())), Ok(Some(expected.clone())));
    }
    assert_eq!(target(json!({"attr": "", "attrPath": [], "drvPath": file})).attribute, "default");
    assert_eq!(parse_line(" \r\n"), Ok(None));
}

#[test]
fn limits_come_from_meta_where_they_are_seconds() {
    let limits = |meta| {
        let target = target(json!({"attr": "a", "drvPath": path("a.drv"), "meta": meta}));
        [target.timeout, target.max_silence]
    };
    let expected = [60.0, 5.0].map(|secs| Some(Span::from_secs(secs)));
    assert_eq!(limits(json!({"timeout": 60, "maxSilent": "5"})), expected);
    assert_eq!(limits(json!({"timeout": 0, "maxSilent": -1})), [None; 2]);
    assert_eq!(limits(json!({"timeout": null, "maxSilent": 1e300})), [None; 2]);
}

#[test]
fn an_attribute_without_a_derivation_fails_alone() {
    let cases = [
        (json!({"attr": "a", "error": "error: broken", "drvPath": path("a.drv")}), "error: broken"),
        (json!({"attr": "a", "drvPath": "/gnu/store/a.drv"}), "below /nix/store"),
        (json!({"attr": "a", "drvPath": path("a")}), "not a .drv"),
        (json!({"attr": "a"}), "neither `drvPath` nor `error`"),
    ];
    for (line, why) in cases {
        let target = target(line);
        assert_eq!((target.attribute.as_str(), target.derivation), ("a", None));
        assert_says(target.error.unwrap(), &[why]);
    }
}

#[test]
fn a_line_without_an_attribute_is_refused() {
    let cases = [
        ("warning: unknown setting", "not a JSON object"),
        (r#"{"attr": "a""#, "at column 12"),
        (r#"{"error": "a"}"#, "neither `attr` nor `attrPath`"),
        (r#"{"attr": "a\nb", "error": "a"}"#, "control characters"),
    ];
    for (line, why) in cases {
        assert_says(parse_line(line).unwrap_err(), &[why]);
    }
}

#[test]
fn a_mangled_line_gives_a_sound_target_or_none() {
    let line = json!({"attr": "a.b", "drvPath": path("a.drv"), "meta": {"timeout": 1}}).to_string();
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..3000 {
        let mangled = mangle(line.as_bytes(), &mut random);
        if let Ok(Some(target)) = parse_line(&String::from_utf8_lossy(&mangled)) {
            assert_eq!(check_name(&target.attribute), Ok(()));
            assert_ne!(target.derivation.is_some(), target.error.is_some());
        }
    }
}
