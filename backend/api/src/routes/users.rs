//! Users, and the log of who did what.

use tally_service::Service;
use utoipa_axum::router::OpenApiRouter;

pub(super) fn router() -> OpenApiRouter<Service> {
    OpenApiRouter::default()
}
