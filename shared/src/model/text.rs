//! Helpers for text that people write and read.

#[doc(hidden)]
pub use crate::compat::text::*;

use std::borrow::Cow;
use std::fmt::Display;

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

/// `text` with the characters that would steer a terminal written out as escapes.
pub fn escape_control(text: &str) -> String {
    let steers =
        |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.chars()
        .map(|c| if steers(c) { c.escape_default().to_string() } else { c.to_string() })
        .collect()
}

/// `text` cut to at most `most` characters, so that a huge value cannot flood a message.
pub(crate) fn clipped(text: &str, most: usize) -> String {
    if text.chars().count() <= most {
        return text.to_owned();
    }
    // A message names the field first and the cause last, so the middle is what can go.
    let half = most.saturating_sub(3) / 2;
    let head: String = text.chars().take(half).collect();
    let tail: String = text.chars().skip(text.chars().count() - half).collect();
    format!("{head}...{tail}")
}

/// FNV-1a, which unlike the standard library's hash is the same in every version.
pub(crate) fn hash(text: &str) -> u64 {
    let fold = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
    text.bytes().fold(0xcbf2_9ce4_8422_2325, fold)
}
