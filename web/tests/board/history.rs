//! Runs, workers and projects after real attempts.

use serde_json::json;
use tally_api::testing::{Farm, Worker};
use tally_model::Outcome;
use tally_protocol::api::Role;
use tally_protocol::poll::AttemptResult;

use crate::{Browser, farm, header, run_of, send, unescape};

/// Ends the attempt that the worker has had for the shortest time.
async fn end_latest(worker: &mut Worker, outcome: Outcome, message: &str) {
    let latest = worker.state.attempts.iter().map(|report| report.id).max().unwrap();
    worker.finish(latest, AttemptResult::new(outcome, message)).await;
}

async fn member(farm: &Farm) -> Browser {
    Browser::logged_in(farm, &farm.token(Role::Member).await.secret).await
}

#[tokio::test]
async fn the_critical_path_follows_the_dependency_that_ended_last() {
    let farm = farm().await;
    let job = |name, needs: &[&str]| json!({ "name": name, "command": "true", "needs": needs });
    let jobs = [
        job("slow", &[]),
        job("quick", &[]),
        job("link", &["slow", "quick"]),
        job("test", &["link"]),
    ];
    farm.submit(json!({ "task": "nightly", "jobs": jobs })).await;
    let browser = Browser::admin(&farm).await;
    browser.page("/runs/1").await.says(&[
        "Its end is unknown",
        "Waiting: there is no worker",
        "No job of this run has started",
    ]);

    let mut worker = farm.worker("w1").await;
    worker.state.worker.slots = 2;
    worker.poll(10.0).await;
    end_latest(&mut worker, Outcome::Succeeded, "").await;
    let page = browser.page("/runs/1").await;
    page.section("path").says(&["1. slow on w1 running", "2. link blocked", "3. test blocked"]);
    page.section("timeline").says(&["w1", "Ahead", "quick: succeeded"]);

    end_latest(&mut worker, Outcome::Succeeded, "").await;
    end_latest(&mut worker, Outcome::Failed, "undefined <symbol>").await;
    let page = browser.page("/runs/1").await;
    page.says(&["Retry", "Failed after", "Failures link undefined <symbol>", "Timeline"]);
    page.section("path").says(&[
        "chain of 2 jobs",
        "1. slow on w1 succeeded",
        "2. link on w1 failed",
    ]);
    assert!(page.section("timeline").0.contains("<path class=\"on-path failed\""));
    browser.page("/tasks").await.says(&["default/nightly 2 succeeded, 1 failed 3"]);
    browser.page("/runs?project=&state=failed").await.says(&["Run 1 · nightly"]);
    browser.page("/runs?project=other").await.says(&["No runs to show"]);
}

#[tokio::test]
async fn a_worker_of_any_name_has_a_page() {
    for name in ["a/b c+d?e#f%41", "..", "<i>é\"&", "-"] {
        let farm = farm().await;
        farm.worker(name).await.poll(0.0).await;
        let browser = Browser::admin(&farm).await;
        let list = browser.page("/workers").await.section("workers");
        let rest = unescape(list.between("<a href=\"/workers/", "\"").unwrap());
        let page = browser.page(&format!("/workers/{rest}")).await;
        page.says(&[&format!("{name} idle"), "No usage to show", "No attempts to show"]);
        assert_eq!(send(browser.get("/workers/absent")).await.status(), 404);
        browser.page("/workers?search=absent").await.says(&["No workers to show"]);
    }
}

#[tokio::test]
async fn other_projects_show_only_as_counts() {
    let farm = farm().await;
    let mut worker = farm.worker("w1").await;
    let secret =
        json!({ "project": "secret", "task": "secret", "jobs": run_of(["secret"])["jobs"] });
    for spec in [run_of(["mine"]), secret.clone()] {
        farm.submit(spec).await;
        worker.take().await;
        end_latest(&mut worker, Outcome::Succeeded, "").await;
    }
    farm.submit(secret).await;
    worker.take().await;
    let (admin, member) = (Browser::admin(&farm).await, member(&farm).await);
    let pages = ["/workers", "/workers/w1", "/projects", "/tasks", "/runs", "/usage.csv?by=worker"];
    for address in pages.into_iter().chain(["/runs/2", "/runs/2/jobs.csv"]) {
        for (browser, sees) in [(&admin, true), (&member, false)] {
            let text = send(browser.get(address)).await.text().await.unwrap();
            assert_eq!(text.contains("secret"), sees, "{address}");
        }
    }
    let counts = ["1 of other projects", "Other projects had 1 attempt.", "leaving out 2", "mine"];
    member.page("/workers/w1").await.says(&counts);
    member.page("/projects").await.says(&["default 1 succeeded 1 100%", "Other projects had 1"]);
}

#[tokio::test]
async fn a_runs_csv_has_every_job_and_no_formula() {
    let farm = farm().await;
    let names =
        ["=HYPERLINK(\"é\",1)".to_string()].into_iter().chain((1..1100).map(|it| it.to_string()));
    farm.submit(run_of(names)).await;
    let mut worker = farm.worker("@w").await;
    worker.take().await;
    end_latest(&mut worker, Outcome::Failed, "-1\r\n+2\x1b[0m").await;
    let browser = member(&farm).await;
    let rows = async |address| {
        let response = send(browser.get(address)).await;
        assert_eq!(header(&response, "content-type"), "text/csv; charset=utf-8");
        assert_eq!(
            header(&response, "content-disposition"),
            "attachment; filename=\"run-1-jobs.csv\""
        );
        let bytes = response.bytes().await.unwrap();
        let reader = csv::Reader::from_reader(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap());
        reader.into_records().map(Result::unwrap).collect::<Vec<_>>()
    };
    assert_eq!(rows("/runs/1/jobs.csv").await.len(), 1100);
    let [row] = &rows("/runs/1/jobs.csv?state=failed").await[..] else { panic!("not one row") };
    assert_eq!([&row[1], &row[4]], ["'=HYPERLINK(\"é\",1)", "'@w"]);
    assert!(row[9].starts_with("'-1") && !row[9].contains(char::is_control), "{row:?}");
}
