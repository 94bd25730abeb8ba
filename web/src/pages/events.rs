//! The events page.

use super::Routes;

pub(super) fn routes() -> Routes {
    Routes::new()
}
