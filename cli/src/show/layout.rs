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
    wrapped_to(columns.map_or(100, |columns| columns.clamp(40, 120)), text, indent)
}

/// Wraps each line that is too long for `terminal`. Off a terminal, nothing is wrapped.
pub(super) fn fitted(text: &str, terminal: &console::Term) -> String {
    match terminal.size_checked() {
        Some((_, columns)) => Vec::from_iter(
            text.split('\n').map(|line| fitted_to(usize::from(columns).max(40), line)),
        )
        .join("\n"),
        None => text.into(),
    }
}

fn fitted_to(width: usize, line: &str) -> String {
    let plain = console::strip_ansi_codes(line);
    // A command must stay on one line to be pasted. The terminal folds it.
    let is_command =
        ["run: ", "aws ", "usher "].iter().any(|it| plain.trim_start().starts_with(it));
    if is_command || console::measure_text_width(line) <= width {
        return line.into();
    }
    // What follows goes under the last column that begins in the left half.
    let starts =
        plain.match_indices("  ").map(|(at, _)| console::measure_text_width(&plain[..at]) + 2);
    let starts = starts.chain(
        plain.match_indices("   ").map(|(at, _)| console::measure_text_width(&plain[..at]) + 3),
    );
    let indent = " ".repeat(starts.filter(|at| *at <= width / 2).max().unwrap_or(2));
    let options = Options::new(width)
        .subsequent_indent(&indent)
        .break_words(false)
        .word_splitter(WordSplitter::NoHyphenation);
    textwrap::fill(line, options)
}

fn wrapped_to(width: usize, text: &str, indent: usize) -> String {
    // Ids, ARNs and flags stay whole, so that they can be copied.
    let options = Options::new(width.saturating_sub(indent).max(10))
        .break_words(false)
        .word_splitter(WordSplitter::NoHyphenation);
    textwrap::wrap(&escape_control(text), options).join(&format!("\n{:indent$}", ""))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_line_goes_on_under_its_last_column_and_a_command_stays_whole() {
        assert_eq!(
            fitted_to(20, "  error  one two three four"),
            "  error  one two\n         three four"
        );
        assert_eq!(fitted_to(12, "one two three four"), "one two\n  three four");
        let command = "   run: aws ec2 start-instances";
        assert_eq!(fitted_to(12, command), command);
    }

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
