//! The time and size of every page.

use std::time::{Duration, Instant};

use crate::farm::{Farm, PROJECTS, Present, SYSTEM};
use crate::past::Past;

const TIME_LIMIT: Duration = Duration::from_millis(100);
const SIZE_LIMIT: usize = 300_000;
const FETCHES: usize = 5;

pub(crate) fn addresses(past: &Past, present: &Present) -> Vec<String> {
    let Past { layered, largest, small, job } = past;
    let fixed = "/ /?span=day /?span=week /queue /queue?skip=9950 /queue?state=blocked \
        /queue?state=running /queue?project=default /queue?search=package-49 /queue?search=absent \
        /queue?state=succeeded /queue?state=succeeded&after=500 /queue?state=failed&project=default \
        /queue?state=cancelled&project=default /queue?state=succeeded&search=package-49 \
        /queue?state=succeeded&search=absent /queue?state=succeeded&system=absent \
        /runs /runs?after=60 /runs?state=running /runs?project=default&state=cancelled \
        /workers /workers?search=w1 /workers/w00 /workers/w00?period=month&after=5000 \
        /projects /projects?period=month /tasks /sharing /policy /estimator /admin";
    let mut addresses = Vec::from_iter(fixed.split(' ').map(String::from));
    addresses.push(format!("/queue?system={SYSTEM}"));
    let holds = tally_model::explain::HoldKind::ALL.iter();
    addresses.extend(holds.map(|hold| format!("/queue?hold={hold}")));
    for run in [small, layered, largest, &present.layered, &present.largest] {
        addresses.extend(["", "?state=failed"].map(|query| format!("/runs/{run}{query}")));
    }
    addresses.push(format!("/runs/{}?after={}", present.largest, present.queued.0 + 400));
    addresses.extend([job, &present.queued, &present.blocked].map(|job| format!("/jobs/{job}")));
    addresses.push(format!("/jobs/{job}/log"));
    addresses
}

/// The pages that people leave open.
pub(crate) fn watched(present: &Present) -> Vec<String> {
    let fixed = ["/", "/queue", "/runs", "/workers", "/workers/w00", "/projects"].map(String::from);
    let (run, job) = (format!("/runs/{}", present.layered), format!("/jobs/{}", present.queued));
    fixed.into_iter().chain([run, job]).collect()
}

/// Prints a table, and says whether every page's median time and its size are within the limits.
pub(crate) async fn measure(farm: &Farm, addresses: &[String]) -> bool {
    let member = farm.token("member", &PROJECTS[..1]).await;
    println!("{:52}{:>27}{:>27}", "", "superuser", "member");
    println!("{:52}{}", "page", "median ms  most ms       kB".repeat(2).replacen("kB", "kB ", 1));
    let mut over = 0;
    for address in addresses {
        print!("{address:52}");
        let tokens = [&farm.admin_token, &member];
        for token in &tokens[..if address == "/admin" { 1 } else { 2 }] {
            let (mut times, mut bytes, mut is_refused) = (Vec::new(), 0, false);
            for _ in 0..FETCHES {
                let began = Instant::now();
                let response = farm.get(token, address).await;
                is_refused |= response.status() != 200;
                bytes = response.bytes().await.unwrap().len();
                times.push(began.elapsed());
            }
            times.sort();
            let is_over = is_refused || times[FETCHES / 2] >= TIME_LIMIT || bytes >= SIZE_LIMIT;
            over += usize::from(is_over);
            let [median, most] = [FETCHES / 2, FETCHES - 1].map(|it| times[it].as_secs_f64() * 1e3);
            print!("{median:9.1}{most:9.1}{:9}{}", bytes / 1000, if is_over { '!' } else { ' ' });
        }
        println!();
    }
    println!("{over} refused, or over {TIME_LIMIT:?} or {} kB, marked with !\n", SIZE_LIMIT / 1000);
    over == 0
}
