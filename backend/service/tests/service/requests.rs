//! Requests for a run that are repeated with one idempotency key.

use serde_json::Value;
use tally_model::RunId;
use tally_protocol::api::{ErrorCode, Role};
use tally_service::{Caller, IdempotencyKey, Result};

use crate::farm::{Farm, body, chain, code};

async fn submit(farm: &Farm, caller: &Caller, key: &str, spec: Value) -> Result<RunId> {
    let (service, json) = (&farm.service.0, body(spec));
    let key = IdempotencyKey { key: key.into(), route: "/runs".into(), body: json.clone() };
    Ok(service.runs.submit(&service.access.authorise(caller)?, json, Some(key)).await?.run)
}

#[tokio::test]
async fn a_key_starts_one_run_even_at_once_or_across_a_restart() {
    for farm in Farm::on_each_database().await {
        let again = async |farm: &Farm| submit(farm, &farm.admin, "a", chain(3000)).await.unwrap();
        assert_eq!(tokio::join!(again(&farm), again(&farm)), (RunId(1), RunId(1)));
        let farm = farm.restarted().await;
        assert_eq!(again(&farm).await, RunId(1));

        let (admin, member) = (&farm.admin, farm.caller(Role::Member, &["default"]).await);
        assert_eq!(code(submit(&farm, admin, "a", chain(1)).await), Some(ErrorCode::Conflict));
        assert_eq!(code(submit(&farm, admin, "", chain(1)).await), Some(ErrorCode::Invalid));
        assert_eq!(submit(&farm, &member, "a", chain(1)).await.unwrap(), RunId(2));
        // A request that is refused does not use its key up.
        assert_eq!(code(submit(&farm, admin, "b", chain(0)).await), Some(ErrorCode::Invalid));
        assert_eq!(submit(&farm, admin, "b", chain(1)).await.unwrap(), RunId(3));
    }
}
