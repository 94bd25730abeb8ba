//! What the farm has done.

use tally_service::Service;
use utoipa_axum::router::OpenApiRouter;

pub(super) fn router() -> OpenApiRouter<Service> {
    OpenApiRouter::default()
}
