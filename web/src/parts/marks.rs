//! Small things that stand in a line of text.

use askama::Template;
use tally_model::Timestamp;

use crate::show;

/// A state or outcome: its word, in its colour.
#[derive(Template)]
#[template(
    ext = "html",
    source = r#"<span class="badge {{ self.0 }}">{{ show::word(self.0) }}</span>"#
)]
pub(crate) struct Badge(pub(crate) &'static str);

/// How long ago something was, with the exact time on hover.
#[derive(Template)]
#[template(
    ext = "html",
    source = r#"<time datetime="{{ at }}" title="{{ at }}">{{ phrase }}</time>"#
)]
pub(crate) struct Ago {
    at: Timestamp,
    phrase: String,
}

impl Ago {
    pub(crate) fn new(at: Timestamp, now: Timestamp) -> Self {
        let phrase = match now.since(at).as_secs() {
            0 => "just now".into(),
            secs => format!("{} ago", show::secs(secs as f64)),
        };
        Self { at, phrase }
    }
}
