//! What superusers do to workers.

use tally_service::Service;
use utoipa_axum::router::OpenApiRouter;

pub(super) fn router() -> OpenApiRouter<Service> {
    OpenApiRouter::default()
}
