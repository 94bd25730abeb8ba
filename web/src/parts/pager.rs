//! Paging, with the position kept in the address.

use std::str::FromStr;

use askama::Template;
use axum::http::Uri;
use tally_protocol::api::Paging;

/// The most rows of a list on one page.
pub(crate) const PAGE_ITEMS: usize = 50;

/// The address of the page being shown.
#[derive(Clone)]
pub(crate) struct Place(pub(crate) Uri);

impl Place {
    pub(crate) fn address(&self) -> &str {
        self.0.path_and_query().map_or("/", |address| address.as_str())
    }

    /// This address with one parameter set or removed, and the others kept.
    pub(crate) fn with(&self, name: &str, value: Option<impl ToString>) -> String {
        let mut query = form_urlencoded::Serializer::new(String::new());
        query.extend_pairs(self.parameters().filter(|(key, _)| key != name));
        query.extend_pairs(value.map(|value| (name, value.to_string())));
        match query.finish() {
            query if query.is_empty() => self.0.path().into(),
            query => format!("{}?{query}", self.0.path()),
        }
    }

    /// The start of the list that the parameter `after` pages through.
    pub(crate) fn first_page(&self) -> Self {
        self.with("after", None::<u64>).parse().map_or_else(|_| self.clone(), Self)
    }

    /// Which part of the service's list the parameter `after` asks for.
    pub(crate) fn paging(&self) -> Paging {
        Paging { after: self.number("after"), limit: Some(PAGE_ITEMS as u32) }
    }

    /// A position in a list. One that makes no sense means the start.
    pub(crate) fn number<T: FromStr>(&self, name: &str) -> Option<T> {
        self.get(name)?.parse().ok()
    }

    pub(crate) fn get(&self, name: &str) -> Option<String> {
        self.parameters().find(|(key, _)| key == name).map(|(_, value)| value.into())
    }

    fn parameters(&self) -> form_urlencoded::Parse<'_> {
        form_urlencoded::parse(self.0.query().unwrap_or_default().as_bytes())
    }
}

/// The links below a list. It shows nothing for a list that fits on one page.
#[derive(Template)]
#[template(path = "parts/pager.html")]
pub(crate) struct Pager {
    first: Option<String>,
    next: Option<String>,
}

impl Pager {
    /// The links for a list whose position is the parameter `name`, which is `next` on the
    /// following page.
    pub(crate) fn new(place: &Place, name: &str, next: Option<impl ToString>) -> Self {
        Self {
            first: place.get(name).map(|_| place.with(name, None::<u64>)),
            next: next.map(|next| place.with(name, Some(next))),
        }
    }
}

/// One page of a list that is all at hand.
pub(crate) struct Paged<T> {
    pub(crate) items: Vec<T>,
    pub(crate) pager: Pager,
}

impl<T> Paged<T> {
    /// The items after the first so many, as the parameter `name` says.
    pub(crate) fn new(place: &Place, name: &str, all: impl IntoIterator<Item = T>) -> Self {
        let skipped = place.number(name).unwrap_or(0_usize);
        let mut rest = all.into_iter().skip(skipped);
        let items = rest.by_ref().take(PAGE_ITEMS).collect();
        Self { items, pager: Pager::new(place, name, rest.next().map(|_| skipped + PAGE_ITEMS)) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn turning_a_page_keeps_the_other_parameters() {
        let place = Place(Uri::from_static("/jobs/1?project=a%26b&needs=50"));
        let Paged { items, pager } = Paged::new(&place, "needs", 0..101);
        assert_eq!(items, Vec::from_iter(50..100));
        assert_eq!(pager.first.unwrap(), "/jobs/1?project=a%26b");
        assert_eq!(pager.next.unwrap(), "/jobs/1?project=a%26b&needs=100");
        assert_eq!(Paged::new(&place, "needs", 0..100).pager.next, None);
    }
}
