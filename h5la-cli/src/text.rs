//! Names, numbers and tables as text.

use std::fmt::{Display, LowerExp};

use console::{Alignment, measure_text_width, pad_str};

/// Whether a terminal would act on the character, or reorder the line around it.
pub fn is_control(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// The text with control characters spelled out.
pub fn printable(text: impl Display) -> String {
    let spell = |c: char| if is_control(c) { c.escape_default().collect() } else { c.to_string() };
    let text = text.to_string();
    if text.contains(is_control) { text.chars().map(spell).collect() } else { text }
}

/// A message of the library's, with the way out in the command's own terms.
pub fn message(message: impl Display) -> String {
    const TERMS: [(&str, &str); 4] = [
        ("`ReadOptions::allow_external()`", "--allow-external"),
        ("`ReadOptions::orientation`", "--orientation"),
        ("`h5la::list`", "`h5la ls`"),
        ("; read a part with `rows` or `cols`", ""),
    ];
    TERMS.iter().fold(printable(message), |message, (library, own)| message.replace(library, own))
}

/// An error without its file and object.
pub fn cause(error: &h5la::Error) -> String {
    match error.position() {
        Some(position @ [_, ..]) => format!("at {position:?}: {}", error.message()),
        _ => error.message().to_owned(),
    }
}

/// A count with its thousands set apart.
pub fn count(count: usize) -> String {
    indicatif::HumanCount(count as u64).to_string()
}

/// A count and its noun, as in `1 matrix` and `2 matrices`.
pub fn counted(number: usize, one: &str, many: &str) -> String {
    format!("{} {}", count(number), if number == 1 { one } else { many })
}

pub fn shape(shape: &[usize]) -> String {
    match shape {
        [] => "scalar".to_owned(),
        _ => shape.iter().map(usize::to_string).collect::<Vec<_>>().join(" x "),
    }
}

/// A whole float in full if it is short, and any other to five significant digits.
pub fn float(value: impl Display + LowerExp) -> String {
    const LONGEST_WHOLE: usize = 13;
    let (exact, scientific) = (value.to_string(), format!("{value:.4e}"));
    let rounded: f64 = scientific.parse().expect("a float was just printed");
    match rounded.abs() {
        _ if exact.len() <= LONGEST_WHOLE && !exact.contains('.') => exact,
        1e-3..1e5 => rounded.to_string(),
        f64::INFINITY => scientific,
        _ => format!("{rounded:e}"),
    }
}

/// Printable text, cut to a width.
pub fn shortened(text: impl Display, width: usize) -> String {
    console::truncate_str(&printable(text), width, "…").into_owned()
}

/// A share as a percentage, to three significant digits.
pub fn percent(share: f64) -> String {
    let rounded: f64 = format!("{:.2e}", share * 100.0).parse().expect("a float was just printed");
    if rounded == 0.0 || rounded >= 1e-3 { format!("{rounded}%") } else { format!("{rounded:e}%") }
}

/// The first few items, and how many more there are.
pub fn some_of(items: &[impl AsRef<str>]) -> String {
    const SHOWN: usize = 20;
    let shown = items.iter().take(SHOWN).map(AsRef::as_ref).collect::<Vec<_>>().join(", ");
    match items.len().saturating_sub(SHOWN) {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

/// Lines up rows of printable cells. A cell too long for a screen does not widen its column.
pub fn table(rows: &[Vec<String>], is_right_aligned: impl Fn(usize) -> bool) -> Vec<String> {
    const WIDEST: usize = 60;
    let width = |column: usize| {
        let widths = rows.iter().map(|row| measure_text_width(&row[column]));
        widths.filter(|&width| width <= WIDEST).max().unwrap_or(0)
    };
    let widths: Vec<usize> = (0..rows.first().map_or(0, Vec::len)).map(width).collect();
    let line = |row: &Vec<String>| {
        let pad = |(column, cell): (usize, &String)| {
            let alignment =
                if is_right_aligned(column) { Alignment::Right } else { Alignment::Left };
            pad_str(cell, widths[column], alignment, None).into_owned()
        };
        row.iter().enumerate().map(pad).collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn floats_are_whole_or_have_five_digits() {
        assert_eq!(float(0.1f32), "0.1");
        assert_eq!(float(123456789.0), "123456789");
        assert_eq!(float(1.0 / 3.0), "0.33333");
        assert_eq!(float(1234567.891), "1.2346e6");
        assert_eq!(float(1e-300), "1e-300");
        assert_eq!(float(f64::MAX), "1.7977e308");
        assert_eq!(float(f64::NAN), "NaN");
    }

    #[test]
    fn percentages_keep_small_shares() {
        assert_eq!([0.0, 0.04251, 1.0, 2e-9].map(percent), ["0%", "4.25%", "100%", "2e-7%"]);
    }
}
