//! Names that are checked once, on entry.

use std::fmt;
use std::str::FromStr;

use serde_with::{DeserializeFromStr, SerializeDisplay};

use super::Parameter;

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
#[derive(Clone, Debug, Eq)]
pub struct Stack(String, Vec<Parameter>);

/// A stack is known by its name.
impl PartialEq for Stack {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl Stack {
    /// The stack with these parameters set to true. It carries those that are no
    /// [`Feature`](super::Feature), since the released `Context` has no field for them.
    pub fn with_parameters(self, parameters: impl IntoIterator<Item = Parameter>) -> Self {
        Self(self.0, parameters.into_iter().collect())
    }

    pub(crate) fn allows(&self, parameter: Parameter) -> bool {
        self.1.contains(&parameter)
    }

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
        Self("usher".into(), Vec::new())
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
        Ok(Self(name.into(), Vec::new()))
    }
}

impl fmt::Display for Stack {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}
