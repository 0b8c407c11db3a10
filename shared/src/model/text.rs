//! Helpers for text that people write and read.

use std::borrow::Cow;
use std::fmt::Display;
use std::hash::Hasher;

use fnv::FnvHasher;

#[doc(hidden)]
pub use crate::compat::text::*;

/// The candidate that `word` is most likely a misspelling of.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let letters = |text: &str| -> String {
        let kept = text.chars().filter(|c| c.is_alphanumeric()).take(128);
        kept.flat_map(char::to_lowercase).collect()
    };
    let word = letters(word);
    candidates
        .into_iter()
        .map(|candidate| (strsim::jaro_winkler(&word, &letters(candidate)), candidate))
        .filter(|(likeness, _)| *likeness > 0.82)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, candidate)| candidate)
}

/// The items of a list that is separated by spaces or commas.
pub fn items(list: &str) -> impl Iterator<Item = &str> {
    list.split(|c: char| c == ',' || c.is_whitespace()).filter(|item| !item.is_empty())
}

pub fn joined<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    items.join(", ")
}

/// Reads a boolean in any of the spellings that YAML and Ansible allow.
pub fn flag(text: &str) -> Result<bool, String> {
    match text.trim().to_lowercase().as_str() {
        "true" | "yes" | "on" | "1" => Ok(true),
        "false" | "no" | "off" | "0" => Ok(false),
        _ => Err(format!("{text:?} is not true or false")),
    }
}

pub fn count(text: &str) -> Result<u32, String> {
    text.trim().parse().map_err(|_| format!("{text:?} is not a whole number of 0 or more"))
}

/// Reads one of a fixed set of words, in any letter case.
pub fn one_of<T: Copy>(text: &str, words: &[(&str, T)]) -> Result<T, String> {
    words
        .iter()
        .find(|(word, _)| word.eq_ignore_ascii_case(text.trim()))
        .map(|(_, value)| *value)
        .ok_or_else(|| format!("{text:?} is not one of {}", joined(words.iter().map(|w| w.0))))
}

/// `text` as one word of a shell command that a person may paste.
pub fn shell_word(text: &str) -> String {
    let text = escape_control(text);
    shlex::try_quote(&text).map(Cow::into_owned).unwrap_or_default()
}

/// An `usher` command about the group `name`. `flags` is empty, or begins with a space.
#[doc(hidden)]
pub fn group_command(command: &str, name: &str, flags: &str) -> String {
    match name.starts_with('-') {
        true => format!("usher {command}{flags} {}", last_argument(name)),
        false => format!("usher {command} {}{flags}", last_argument(name)),
    }
}

/// `name` as the end of an `usher` command, where a leading hyphen must not make it a flag.
pub(crate) fn last_argument(name: &str) -> String {
    format!("{}{}", if name.starts_with('-') { "-- " } else { "" }, shell_word(name))
}

/// `text` with control characters and text-direction overrides written out as escapes.
pub fn escape_control(text: &str) -> String {
    let is_control =
        |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.chars()
        .map(|c| if is_control(c) { c.escape_default().to_string() } else { c.to_string() })
        .collect()
}

/// `text` cut to at most `max` characters, so that a huge value cannot flood a message.
pub(crate) fn clipped(text: &str, max: usize) -> String {
    if text.chars().count() <= max {
        return text.to_owned();
    }
    // A message names the field first and the cause last, so the middle is what can go.
    let half = max.saturating_sub(3) / 2;
    let head: String = text.chars().take(half).collect();
    let tail: String = text.chars().skip(text.chars().count() - half).collect();
    format!("{head}...{tail}")
}

/// FNV-1a. Stored items depend on it, and the standard library's hash may change between versions.
pub(crate) fn hash(text: &str) -> u64 {
    let mut hasher = FnvHasher::default();
    hasher.write(text.as_bytes());
    hasher.finish()
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_hash_is_fnv_1a_of_the_bytes_alone() {
        assert_eq!(super::hash(""), 0xcbf2_9ce4_8422_2325);
        assert_eq!(super::hash("foobar"), 0x8594_4171_f739_67e8);
    }
}
