//! Reading a request's parameters.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::str::FromStr;

use super::{ApiError, Result};
use crate::account::Tags;

pub(crate) struct Params(pub BTreeMap<String, String>);

impl Params {
    pub(crate) fn parse(form: &[u8]) -> Self {
        Self(form_urlencoded::parse(form).into_owned().collect())
    }

    pub(crate) fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    pub(crate) fn required(&self, name: &str) -> Result<&str> {
        self.get(name).ok_or_else(|| missing(name))
    }

    /// A number or a boolean.
    pub(crate) fn value<T: FromStr>(&self, name: &str) -> Result<Option<T>> {
        let parse = |text: &str| text.parse().map_err(|_| self.invalid(name));
        self.get(name).map(parse).transpose()
    }

    pub(crate) fn required_value<T: FromStr>(&self, name: &str) -> Result<T> {
        self.value(name)?.ok_or_else(|| missing(name))
    }

    pub(crate) fn within<T>(&self, name: &str, range: RangeInclusive<T>) -> Result<Option<T>>
    where
        T: FromStr + PartialOrd,
    {
        match self.value(name)? {
            Some(value) if !range.contains(&value) => Err(self.invalid(name)),
            value => Ok(value),
        }
    }

    pub(crate) fn required_within<T>(&self, name: &str, range: RangeInclusive<T>) -> Result<T>
    where
        T: FromStr + PartialOrd,
    {
        self.within(name, range)?.ok_or_else(|| missing(name))
    }

    /// The values of `prefix.1`, `prefix.2` and so on.
    pub(crate) fn list(&self, prefix: &str) -> Vec<&str> {
        let values = (1..).map_while(|index| self.get(&format!("{prefix}.{index}")));
        values.collect()
    }

    /// A list that must have at least one entry, and at most `limit`.
    pub(crate) fn required_list(&self, prefix: &str, limit: usize) -> Result<Vec<&str>> {
        let values = self.list(prefix);
        match values.len() {
            0 => Err(missing(prefix)),
            count if count <= limit => Ok(values),
            _ => Err(ApiError::validation(format!(
                "Value at '{prefix}' failed to satisfy constraint: \
                 Member must have length less than or equal to {limit}"
            ))),
        }
    }

    /// The fields beneath `prefix.1`, `prefix.2` and so on.
    pub(crate) fn structs(&self, prefix: &str) -> Vec<Params> {
        let each = (1..).map(|index| self.beneath(&format!("{prefix}.{index}.")));
        each.take_while(|fields| !fields.0.is_empty()).collect()
    }

    pub(crate) fn required_structs(&self, prefix: &str) -> Result<Vec<Params>> {
        let structs = Some(self.structs(prefix)).filter(|it| !it.is_empty());
        structs.ok_or_else(|| missing(prefix))
    }

    pub(crate) fn tags(&self, prefix: &str) -> Result<Tags> {
        let tags = self.structs(prefix).into_iter().map(|tag| {
            let value = tag.get("Value").unwrap_or_default();
            Ok((tag.required("Key")?.into(), value.into()))
        });
        tags.collect()
    }

    /// Refuses a parameter that the simulator would otherwise silently ignore.
    pub(crate) fn allow_only(&self, prefixes: &[&str]) -> Result<()> {
        let mut names = self.0.keys();
        match names.find(|name| !prefixes.iter().any(|prefix| name.starts_with(prefix))) {
            Some(name) => Err(ApiError::validation(format!("{name} is not simulated"))),
            None => Ok(()),
        }
    }

    fn beneath(&self, prefix: &str) -> Params {
        let fields = self
            .0
            .range(prefix.to_owned()..)
            .map_while(|(name, value)| Some((name.strip_prefix(prefix)?.into(), value.clone())));
        Params(fields.collect())
    }

    fn invalid(&self, name: &str) -> ApiError {
        let value = self.get(name).unwrap_or_default();
        let message = format!("Value '{value}' at '{name}' failed to satisfy constraint");
        ApiError::validation(message)
    }
}

fn missing(name: &str) -> ApiError {
    ApiError::validation(format!(
        "Value null at '{name}' failed to satisfy constraint: Member must not be null"
    ))
}
