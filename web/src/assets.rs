//! The stylesheet, script and icon, compiled in.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::LazyLock;

use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::response::IntoResponse;

use crate::problem::Problem;
use crate::visitor::Path;

const STYLES: &str = concat!(
    include_str!("../assets/theme.css"),
    include_str!("../assets/board.css"),
    include_str!("../assets/frame.css"),
    include_str!("../assets/controls.css"),
    include_str!("../assets/log.css"),
    include_str!("../assets/charts.css"),
    include_str!("../assets/history.css"),
    include_str!("../assets/workers.css"),
    include_str!("../assets/access.css")
);

/// Each asset's name, type and content.
const ASSETS: [(&str, &str, &str); 3] = [
    ("board.js", "text/javascript; charset=utf-8", include_str!("../assets/board.js")),
    ("board.css", "text/css; charset=utf-8", STYLES),
    ("icon.svg", "image/svg+xml", include_str!("../assets/icon.svg")),
];

/// An address that changes with the assets, so that browsers may keep them for good.
pub(crate) fn address(name: &str) -> String {
    static VERSION: LazyLock<u64> = LazyLock::new(|| {
        let mut hasher = DefaultHasher::new();
        ASSETS.hash(&mut hasher);
        hasher.finish()
    });
    format!("/assets/{name}?v={:x}", *VERSION)
}

pub(crate) async fn serve(Path(name): Path<String>) -> Result<impl IntoResponse, Problem> {
    let found = ASSETS.into_iter().find(|(known, ..)| *known == name);
    let (_, kind, content) = found.ok_or_else(Problem::no_such_page)?;
    Ok(([(CONTENT_TYPE, kind), (CACHE_CONTROL, "max-age=31536000, immutable")], content))
}
