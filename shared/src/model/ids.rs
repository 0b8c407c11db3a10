//! Names that are checked once, on entry.

use std::fmt;
use std::str::FromStr;

use serde_with::{DeserializeFromStr, SerializeDisplay};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, SerializeDisplay, DeserializeFromStr)]
pub struct InstanceId(String);

impl InstanceId {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for InstanceId {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let id = text.trim().to_ascii_lowercase();
        let digits = id.strip_prefix("i-").unwrap_or_default();
        if matches!(digits.len(), 8 | 17) && digits.bytes().all(|b| b.is_ascii_hexdigit()) {
            return Ok(Self(id));
        }
        Err(format!("{text:?} is not an instance id (i- and 8 or 17 hexadecimal digits)"))
    }
}

impl fmt::Display for InstanceId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// The name of an installation. Every resource name derives from it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stack(String);

impl Stack {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub(crate) fn launch_hook(&self) -> String {
        format!("{self}-launch")
    }

    pub fn terminate_hook(&self) -> String {
        format!("{self}-terminate")
    }

    pub fn owns_hook(&self, name: &str) -> bool {
        name == self.launch_hook() || name == self.terminate_hook()
    }
}

impl Default for Stack {
    fn default() -> Self {
        Self("usher".into())
    }
}

impl FromStr for Stack {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let name = text.trim();
        let legal = name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.len() <= 128
            && name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'-');
        if !legal {
            return Err(format!(
                "{text:?} is not a stack name (a letter, then letters, digits and hyphens)"
            ));
        }
        Ok(Self(name.into()))
    }
}

impl fmt::Display for Stack {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}
