//! From the API's paging to the store's, and back.

use tally_protocol::api::{Page, Paging};
use tally_store::Cursor;

pub(crate) fn cursor(paging: Paging) -> Cursor {
    Cursor { after: paging.after, limit: paging.limit() }
}

/// A page of rows as a page of the API's bodies.
pub(crate) fn page_from<Row, T>(rows: tally_store::Page<Row>, body: fn(Row) -> T) -> Page<T> {
    Page { items: rows.items.into_iter().map(body).collect(), next: rows.next }
}

/// One page of a list that is all in memory.
pub(crate) fn page_of<T>(mut items: Vec<T>, paging: Paging, id: impl Fn(&T) -> i64) -> Page<T> {
    items.retain(|item| Some(id(item)) > paging.after);
    items.sort_unstable_by_key(&id);
    page_from(cursor(paging).page(items, id), |item| item)
}
