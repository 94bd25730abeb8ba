//! A rule that the board has never heard of.

use tally_api::testing::Farm;
use tally_model::explain::Decision;
use tally_protocol::api;
use tally_rules::{Bound, Policy, Reads, Rule, Score};

use crate::{Browser, run_of};

static FULL_MOON: Rule = Rule {
    name: "FullMoonRule",
    description: "Favours every job while the moon is full.",
    bound: Bound::Monotone,
    reads: Reads::Basics,
    score: |_, _, _| Score::points(777.0),
};

#[tokio::test]
async fn a_new_rule_appears_everywhere_with_its_description_and_a_colour_of_its_own() {
    let configure = |config: &mut tally_service::Config| {
        config.live.policies.push(Policy::default().renamed("lunar").with(&FULL_MOON));
        config.live.policy = Some("lunar".into());
    };
    let farm = Farm::start_with(configure, tally_web::router).await;
    farm.submit(run_of(["assigned", "waiting"])).await;
    farm.worker("w1").await.take().await;

    let policy: api::Policy = farm.admin.get("/policy", &()).await.unwrap();
    let (rule, others) = policy.rules.split_last().unwrap();
    assert_eq!((&*rule.name, &*rule.description), (FULL_MOON.name, FULL_MOON.description));
    assert!(others.iter().chain(&policy.other_rules).all(|other| other.colour != rule.colour));
    let decision: Decision = farm.admin.get("/jobs/1/decision", &()).await.unwrap();
    assert_eq!(decision.shares[FULL_MOON.name], 777.0);

    let browser = Browser::admin(&farm).await;
    for address in ["/jobs/1", "/jobs/2", "/queue", "/policy"] {
        let page = browser.page(address).await.0;
        for expected in [FULL_MOON.name, FULL_MOON.description, &format!("rule-{}", rule.colour)] {
            assert!(page.contains(expected), "{address} lacks {expected}");
        }
    }
}

#[test]
fn a_rule_has_the_same_colour_under_every_policy_and_shares_it_with_none() {
    let policies = Policy::built_in();
    let rules =
        Vec::from_iter(policies.iter().flat_map(|it| tally_service::describe_policy(it).rules));
    for (one, other) in rules.iter().flat_map(|one| rules.iter().map(move |other| (one, other))) {
        assert_eq!(one.name == other.name, one.colour == other.colour, "{one:?}, {other:?}");
    }
}
