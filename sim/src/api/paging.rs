//! Pages of a listing. A page's token is the key of its first entry.

use std::collections::BTreeMap;
use std::ops::Bound;

/// The entries of `map` from a token on.
pub(crate) fn from<'a, T>(
    map: &'a BTreeMap<String, T>,
    token: Option<&str>,
) -> impl Iterator<Item = (&'a String, &'a T)> + use<'a, T> {
    map.range::<str, _>((Bound::Included(token.unwrap_or("")), Bound::Unbounded))
}

/// The same, kept to the keys that begin with `prefix`.
pub(crate) fn family<'a, T>(
    map: &'a BTreeMap<String, T>,
    prefix: &'a str,
    token: Option<&str>,
) -> impl Iterator<Item = (&'a String, &'a T)> + use<'a, T> {
    from(map, token.or(Some(prefix))).take_while(move |(key, _)| key.starts_with(prefix))
}

/// Up to `size` entries, and the token of the next page.
pub(crate) fn page<'a, T>(
    mut entries: impl Iterator<Item = (&'a String, T)>,
    size: usize,
) -> (Vec<T>, Option<&'a String>) {
    let page = entries.by_ref().take(size).map(|(_, it)| it).collect();
    (page, entries.next().map(|(key, _)| key))
}
