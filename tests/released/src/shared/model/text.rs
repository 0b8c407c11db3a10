//! `usher_shared::model::text`.

use std::fmt::Display;

use usher_shared::model::text;

fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    text::nearest(word, candidates)
}

fn items(list: &str) -> impl Iterator<Item = &str> {
    text::items(list)
}

fn joined<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    text::joined::<T>(items)
}

const _: fn(&str) -> Result<bool, String> = text::flag;
const _: fn(&str) -> Result<u32, String> = text::count;

fn one_of<T: Copy>(text: &str, words: &[(&str, T)]) -> Result<T, String> {
    text::one_of::<T>(text, words)
}

const _: fn(&str) -> String = text::shell_word;
const _: fn(&str) -> String = text::inert;
