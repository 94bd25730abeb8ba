//! The cost of one request to the pool, without HTTP or a commit.

use std::time::{Duration, Instant};

use tally_model::failure::{Failure, Result};
use tally_rules::{ExpressionRule, Policy, RuleText};
use tally_simulator::strain::{Shape, Strain};

use crate::Options;
use crate::figure::{Figure, Times};

const POLICIES: [&str; 2] = ["resource-aware", "critical-path"];
const LONG: u64 = 1_000_000;
const SHORT: u64 = 10_000;
/// A fresh queue has clear winners. Serving takes those, and leaves many jobs that nearly tie.
const FRESH_REQUESTS: u64 = 1000;
const UNTIMED_REQUESTS: u64 = 4000;
const SERVED_REQUESTS: u64 = 1000;

struct Served {
    fresh: Times,
    requests: Times,
    evaluations: f64,
    scan: Duration,
}

pub(crate) async fn varied(options: &Options) -> Result<Vec<Figure>> {
    let mut figures = Vec::new();
    for policy in POLICIES {
        let short = serve(options, Shape::Varied, policy, SHORT).await?.requests.median();
        let Served { mut fresh, mut requests, evaluations, scan } =
            serve(options, Shape::Varied, policy, LONG).await?;
        let (median, what) = (requests.median(), |what| format!("{policy}: {what}"));
        let (speedup, growth) = (scan.div_duration_f64(median), median.div_duration_f64(short));
        figures.extend([
            Figure::micros(what("median while fresh"), fresh.median()),
            Figure::micros(what("median"), median),
            Figure::micros(what("99th percentile"), requests.quantile(0.99)),
            Figure::new(what("evaluations of the policy"), evaluations, "each"),
            Figure::millis(what("scoring every job"), scan),
            Figure::new(what("faster than that"), speedup, "times"),
            Figure::new(what("against a hundredth of the jobs"), growth, "times"),
        ]);
    }
    Ok(figures)
}

pub(crate) async fn shapes(options: &Options) -> Result<Vec<Figure>> {
    let mut figures = Vec::new();
    for shape in Shape::ALL.into_iter().filter(|shape| *shape != Shape::Varied) {
        for policy in POLICIES {
            let what = format!("{policy}, {}: 99th percentile", shape.phrase());
            let mut served = serve(options, shape, policy, LONG).await?;
            figures.push(Figure::micros(what, served.requests.quantile(0.99)));
        }
    }
    Ok(figures)
}

/// A rule that reads the estimate, one that vetoes, and one that reads a label with many values.
pub(crate) async fn expressions(options: &Options) -> Result<Vec<Figure>> {
    let rule = |name, points: Option<&str>, veto: Option<&str>| {
        let text = RuleText {
            points: points.map(Into::into),
            veto: veto.map(Into::into),
            ..RuleText::default()
        };
        ExpressionRule::compile(name, text).map_err(|mistake| Failure::failed(mistake.problem))
    };
    let rules = [
        rule("CostRule", Some("-100 * worker.labels.price * job.estimate_secs / 3600"), None)?,
        rule("DongleRule", None, Some("has(job.labels.signs) && !has(worker.labels.dongle)"))?,
        rule("RankRule", Some("job.labels.rank / 200"), None)?,
    ];
    let mut figures = Vec::new();
    for name in POLICIES {
        let plain = Policy::named(name).unwrap_or_default();
        let policy = rules.iter().cloned().fold(plain.clone(), Policy::with);
        let without = serve_under(options, Shape::Labelled, plain, LONG).await?.requests.median();
        let Served { mut requests, evaluations, .. } =
            serve_under(options, Shape::Labelled, policy, LONG).await?;
        let (median, what) = (requests.median(), |what| format!("{name} and three rules: {what}"));
        figures.extend([
            Figure::micros(what("median"), median),
            Figure::micros(what("99th percentile"), requests.quantile(0.99)),
            Figure::new(what("evaluations of the policy"), evaluations, "each"),
            Figure::new(
                what("median over that without them"),
                median.div_duration_f64(without),
                "times",
            ),
        ]);
    }
    Ok(figures)
}

async fn serve(options: &Options, shape: Shape, policy: &str, jobs: u64) -> Result<Served> {
    serve_under(options, shape, Policy::named(policy).unwrap_or_default(), jobs).await
}

async fn serve_under(options: &Options, shape: Shape, policy: Policy, jobs: u64) -> Result<Served> {
    let mut strain = Strain::new(shape, policy, options.count(jobs).max(1000));
    let fresh = requests(&mut strain, options.count(FRESH_REQUESTS)).await?;
    requests(&mut strain, options.count(UNTIMED_REQUESTS)).await?;
    let count = options.count(SERVED_REQUESTS);
    let before = strain.evaluations();
    let requests = requests(&mut strain, count).await?;
    let evaluations = (strain.evaluations() - before) as f64 / count as f64;

    strain.pause();
    let began = Instant::now();
    let (best, scan) = (strain.scan(), began.elapsed());
    if best != strain.search() {
        return Err(Failure::failed("the search and the plain scan chose different jobs"));
    }
    Ok(Served { fresh, requests, evaluations, scan })
}

async fn requests(strain: &mut Strain, count: u64) -> Result<Times> {
    let mut times = Times::default();
    for _ in 0..count {
        let began = Instant::now();
        strain.request().ok_or_else(|| Failure::failed("a request got no job"))?;
        times.0.push(began.elapsed());
        strain.refill();
        // So that a signal is noticed.
        tokio::task::coop::consume_budget().await;
    }
    Ok(times)
}
