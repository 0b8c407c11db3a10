//! Columns and word wrap.

use textwrap::{Options, WordSplitter};
use usher_shared::model::text::escape_control;

/// Rows of cells, aligned. Cells may be styled, and must already be escaped.
pub(crate) fn columns(rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let rows: Vec<Vec<String>> = rows.into_iter().collect();
    let width = |column| {
        rows.iter()
            .filter_map(|row| row.get(column))
            .map(|cell: &String| console::measure_text_width(cell))
            .max()
    };
    let widths: Vec<usize> = (0..).map_while(width).collect();
    let line = |row: &Vec<String>| {
        let cells = row
            .iter()
            .zip(&widths)
            .map(|(cell, width)| console::pad_str(cell, *width, console::Alignment::Left, None));
        cells.collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

/// Wraps `text` to the terminal, and indents every line after the first by `indent`.
pub(super) fn wrapped(text: &str, indent: usize) -> String {
    let columns = console::Term::stdout().size_checked().map(|(_, columns)| usize::from(columns));
    wrapped_to(columns.map_or(100, |columns| columns.clamp(60, 120)), text, indent)
}

fn wrapped_to(width: usize, text: &str, indent: usize) -> String {
    // Ids, ARNs and flags stay whole, so that they can be copied.
    let options =
        Options::new(width - indent).break_words(false).word_splitter(WordSplitter::NoHyphenation);
    textwrap::wrap(&escape_control(text), options).join(&format!("\n{:indent$}", ""))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_wraps_at_spaces_by_its_width_on_screen() {
        for (text, expected) in [
            ("abcd efghi j", "abcd efghi\n  j"),
            ("see i-0a1a1a1a1a1a1a1a1 now", "see\n  i-0a1a1a1a1a1a1a1a1\n  now"),
            ("abcd eu-west-1a", "abcd\n  eu-west-1a"),
            ("日本語 日本語", "日本語\n  日本語"),
            ("", ""),
        ] {
            assert_eq!(wrapped_to(12, text, 2), expected);
        }
    }
}
