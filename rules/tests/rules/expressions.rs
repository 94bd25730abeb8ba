//! What expressions mean, and how mistakes in them are refused.

use fastrand::Rng;
use serde_json::{Value, json};
use tally_rules::{ExpressionRule, JobAnswer, Mistake, RuleText, Snapshot, field_names};

fn answer(rule: Value) -> JobAnswer {
    let snapshot = json!({
        "policy": "mine", "rules": {"Mine": 1}, "expressions": {"Mine": rule},
        "instance": {"workers": 4},
        "worker": {"name": "w1", "labels": {"price": "0.5", "zone": "eu", "a-b": 3}, "running_builds": 5},
        "jobs": [{
            "id": 7, "kind": "build", "build_secs": 600, "missing_bytes": 0, "missing_paths": 0,
            "name": "gcc-14", "package": "gcc", "project": "site", "system": "x86_64-linux",
            "labels": {"zone": "eu", "order": 2, "signs": true}, "prioritized": true,
        }],
    });
    serde_json::from_value::<Snapshot>(snapshot).unwrap().answer().unwrap().jobs.remove(0)
}

#[test]
fn points_are_worked_out_in_doubles() {
    for (source, expected) in [
        ("-100 * worker.labels.price * job.estimate_secs / 3600", -10.0),
        ("7 / 2 + 7 % 4 - -1", 7.5),
        ("job.id + instance.workers + worker.labels['a-b']", 14.0),
        ("min(3, job.labels.order, 9) + math.greatest(1, 2) + abs(-1) + sqrt(16)", 9.0),
        ("floor(-1.5) + ceil(1.2) * 10 + int(-2.7) * 100 + double(1u)", -181.0),
        ("job.prioritized ? job.labels.order : 0", 2.0),
        ("worker.labels.?speed.orValue(4) + job.labels.?order.orValue(9)", 6.0),
        ("has(job.peak_bytes) ? job.peak_bytes : 1", 1.0),
        ("1e308 * 1e308 - 1e308 * 1e308", 0.0),
        ("1e308 * 1e308", 1e9),
    ] {
        let job = answer(json!({"points": source}));
        assert_eq!((job.total, job.gaps.len()), (expected, 0), "{source}");
    }
}

#[test]
fn conditions_read_names_and_labels() {
    for (source, expected) in [
        ("has(job.labels.signs) && !has(worker.labels.dongle)", true),
        ("job.labels.zone == worker.labels.zone && job.labels.signs == 'true'", true),
        ("job.labels.zone != worker.labels.price && job.labels.order >= 2", true),
        (
            "job.name.startsWith('gcc') && job.system.endsWith('linux') && worker.name.contains('1')",
            true,
        ),
        ("job.name.matches('^gcc-[0-9]+$') && job.kind == 'build'", true),
        ("job.project in ['docs', 'site'] && 'a-b' in worker.labels", true),
        ("has(job.task) || has(worker.kept) || job.package in [] || job.id < 7", false),
        // As in CEL, the side that decides hides what the other lacks.
        ("job.labels.absent > 1 || true", true),
        ("job.labels.absent > 1 && false", false),
    ] {
        let job = answer(json!({"veto": source}));
        assert_eq!((!job.eligible, job.gaps.len()), (expected, 0), "{source}");
    }
}

#[test]
fn what_cannot_be_worked_out_gives_nothing_and_is_named() {
    for (rule, gap) in [
        (
            json!({"points": "5 + worker.labels.watts"}),
            "no points, as worker.labels.watts is absent",
        ),
        (json!({"points": "5 + job.labels.zone"}), "no points, as job.labels.zone is not a number"),
        (json!({"points": "5 / (job.id - 7)"}), "no points, as it divides by zero"),
        (json!({"veto": "!(job.task == 'a')"}), "no veto, as job.task is absent"),
        (
            json!({"veto": "job.labels.order.contains('2')"}),
            "no veto, as job.labels.order is not text",
        ),
        (
            json!({"points": "job.peak_bytes", "veto": "job.peak_bytes > 1"}),
            "no points and no veto, as job.peak_bytes is absent",
        ),
    ] {
        let job = answer(rule);
        assert_eq!((job.total, job.eligible, &*job.gaps["Mine"]), (0.0, true, gap));
    }
}

fn compile(points: &str) -> Result<(), Mistake> {
    let text = RuleText { points: Some(points.into()), ..RuleText::default() };
    ExpressionRule::compile("Mine", text).map(drop)
}

#[test]
fn a_mistake_is_named_with_its_place() {
    for (source, offset, problem) in [
        ("1 + * 2", 4, "`*` is not expected here"),
        ("(1 + 2", 6, "ends too soon"),
        ("job.id = 1 ? 1 : 0", 7, "compare with `==`"),
        ("job.name == 'a ? 1 : 0", 12, "no closing quote"),
        ("2 *\n  job.waited_sec", 6, "did you mean `job.waited_secs`?"),
        ("'é' == job.nmae ? 1 : 0", 8, "did you mean `job.name`?"),
        ("'éé' == 'a' ? ) : 0", 16, "`)` is not expected"),
        ("worker.price", 0, "a label is read as `worker.labels.price`"),
        ("worker.label.price", 0, "did you mean `worker.labels.price`?"),
        ("job.cpu_score", 0, "did you mean `worker.cpu_score`?"),
        ("job.name == gcc ? 1 : 0", 12, "text goes in quotes"),
        ("1 + job.name", 4, "expected a number, but this is text"),
        ("job.id > 1", 0, "write `CONDITION ? 100 : 0`"),
        ("job.labels.signs ? 1 : 0", 0, "test for it with `has(…)`"),
        ("job.labels.order == '2' ? 1 : 0", 20, "leave out the quotes"),
        ("job.kind == 'built' ? 1 : 0", 12, "the kinds of job are"),
        ("job.name.matches('(') ? 1 : 0", 17, "pattern cannot be used"),
        ("mxa(1, 2)", 0, "did you mean `max`?"),
        (" ", 0, "it is empty"),
    ] {
        let mistake = compile(source).unwrap_err();
        assert!(mistake.problem.contains(problem), "{source}: {mistake:?}");
        assert_eq!(mistake.place, Some(("points", offset)), "{source}: {mistake:?}");
    }
    for (source, problem) in [
        ("[1].exists(x, x > 0) ? 1 : 0".into(), "cannot loop"),
        ("1 + ".repeat(250) + "1", "at most 1000 bytes"),
        ("(".repeat(400) + "1" + &")".repeat(400), "nest at most"),
    ] {
        let mistake = compile(&source).unwrap_err();
        assert!(mistake.problem.contains(problem), "{mistake:?}");
    }
}

#[test]
fn no_text_makes_the_compiler_panic() {
    let signs = "( ) [ ] { } . .? ? : , + - * / % ! && || == < in ' \" \\ \n é 1 0x 1e999 9u b'a' null has \
        true job worker labels job.labels job.name matches orValue exists math `a` // r'' \0";
    let words = Vec::from_iter(signs.split(' ').chain(field_names().take(12)));
    let mut rng = Rng::with_seed(1);
    let random = (0..3000)
        .map(|_| String::from_iter((0..rng.usize(1..9)).map(|_| words[rng.usize(..words.len())])));
    let long = ["-", "!", "1+", "1?1:", "job.", "abs(", "[", "true||"]
        .map(|it| it.repeat(990 / it.len()) + "1");
    let refused = Vec::from_iter(random.chain(long).filter_map(|source| compile(&source).err()));
    assert!((2000..3000).contains(&refused.len()), "{}", refused.len());
    assert!(refused.iter().all(|mistake| !mistake.problem.contains("the parser failed")));
}

#[test]
fn the_manual_lists_every_field() {
    let page = include_str!("../../../docs/reference/expressions.md");
    let missing = field_names()
        .filter(|name| !page.contains(&format!("`{}`", name.split_once('.').unwrap().1)));
    assert_eq!(Vec::from_iter(missing), [""; 0]);
}
