//! Choosing what an EC2 describe call lists: by id, by filter and by page.

use std::collections::BTreeMap;

use super::Kind;
use crate::account::Tags;
use crate::api::{ApiError, Params, Result, paging};

/// A filter's name, and the values that a resource has for it.
pub(crate) type Field<T> = (&'static str, fn(&T) -> Vec<String>);

pub(crate) fn one(value: impl ToString) -> Vec<String> {
    vec![value.to_string()]
}

pub(crate) struct Query<'a, T> {
    pub params: &'a Params,
    pub kind: &'a Kind,
    pub fields: &'a [Field<T>],
    pub tags: fn(&T) -> Option<&Tags>,
}

impl<T> Query<'_, T> {
    /// One page of matches, and the next page's token. `find` looks a resource up by id, and `all`
    /// lists them in order of id from the request's token on.
    pub(crate) fn run<'r>(
        &self,
        find: impl Fn(&str) -> Option<T>,
        all: impl Iterator<Item = (&'r String, T)>,
    ) -> Result<(Vec<T>, Option<String>)> {
        let filters = self.filters()?;
        let passes = |it: &T| filters.iter().all(|filter| self.passes(it, filter));
        let size = self.params.within("MaxResults", 5..=1000)?;
        let mut ids = self.params.list(self.kind.id_list);
        if ids.is_empty() {
            let all = all.filter(|(_, it)| passes(it));
            let (page, next) = paging::page(all, size.unwrap_or(usize::MAX));
            return Ok((page, next.cloned()));
        }
        if size.is_some() {
            let list = self.kind.id_list;
            let message = format!("The parameter {list} cannot be used with MaxResults");
            return Err(ApiError::new("InvalidParameterCombination", message));
        }
        ids.sort_unstable();
        ids.dedup();
        let found = ids.iter().map(|id| find(id).ok_or_else(|| self.kind.missing(id)));
        let mut found = found.collect::<Result<Vec<_>>>()?;
        found.retain(passes);
        Ok((found, None))
    }

    /// The same, for a kind of resource that an account has few of.
    pub(crate) fn among(&self, all: BTreeMap<String, T>) -> Result<(Vec<T>, Option<String>)>
    where
        T: Clone,
    {
        let rest = paging::from(&all, self.params.get("NextToken"));
        let rest = rest.map(|(id, it)| (id, it.clone()));
        self.run(|id| all.get(id).cloned(), rest)
    }

    fn filters(&self) -> Result<Vec<(String, Vec<String>)>> {
        let filters = self.params.structs("Filter").into_iter().map(|filter| {
            let name = filter.required("Name")?;
            let is_tag = name == "tag-key" || name.starts_with("tag:");
            if !is_tag && self.fields.iter().all(|field| field.0 != name) {
                let message = format!("The filter '{name}' is invalid");
                return Err(ApiError::invalid_value(message));
            }
            let values = filter.required_list("Value", 200)?;
            Ok((name.into(), values.into_iter().map(String::from).collect()))
        });
        filters.collect()
    }

    fn passes(&self, resource: &T, (name, patterns): &(String, Vec<String>)) -> bool {
        let tags = (self.tags)(resource).into_iter();
        let field = self.fields.iter().find(|field| field.0 == name);
        let values = match (field, name.strip_prefix("tag:")) {
            (Some((_, values)), _) => values(resource),
            (None, Some(key)) => tags.filter_map(|tags| tags.get(key)).cloned().collect(),
            (None, None) => tags.flat_map(Tags::keys).cloned().collect(),
        };
        let mut values = values.iter();
        values.any(|value| patterns.iter().any(|pattern| matches(pattern, value)))
    }
}

/// The values of the first filter with one of `names`, if an index can answer for them.
pub(crate) fn exact_values(params: &Params, names: &[&str]) -> Option<Vec<String>> {
    let is_wanted = |it: &Params| it.get("Name").is_some_and(|name| names.contains(&name));
    let filter = params.structs("Filter").into_iter().find(is_wanted)?;
    let values = filter.list("Value");
    let is_exact = values.iter().all(|it| !it.contains(['*', '?', '\\']));
    is_exact.then(|| values.into_iter().map(String::from).collect())
}

/// EC2's wildcards: `*` is any run of characters, `?` is one, and `\` escapes the next.
fn matches(pattern: &str, text: &str) -> bool {
    let text: Vec<char> = text.chars().collect();
    // Whether the pattern so far matches the first n characters, for each n.
    let mut reached = vec![false; text.len() + 1];
    reached[0] = true;
    let mut symbols = pattern.chars();
    while let Some(symbol) = symbols.next() {
        if symbol == '*' {
            (1..=text.len()).for_each(|n| reached[n] |= reached[n - 1]);
            continue;
        }
        let literal = match symbol {
            '?' => None,
            '\\' => symbols.next().or(Some('\\')),
            other => Some(other),
        };
        for n in (1..=text.len()).rev() {
            reached[n] = reached[n - 1] && literal.is_none_or(|c| c == text[n - 1]);
        }
        reached[0] = false;
    }
    reached[text.len()]
}

#[cfg(test)]
mod tests {
    use super::matches;

    #[test]
    fn wildcards_match_as_in_ec2() {
        assert!(matches("web", "web") && !matches("web", "web2"));
        assert!(matches("usher:*", "usher:mode") && matches("*", ""));
        assert!(matches("w?b*s", "web-workers") && !matches("w?b", "wb"));
        assert!(matches(r"a\*", "a*") && !matches(r"a\*", "ab"));
    }
}
