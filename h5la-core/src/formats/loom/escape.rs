//! XML character references, in which loompy keeps all that is not ASCII, in every version.

use std::borrow::Cow;

/// `&#x10FFFF;` and `&#1114111;`.
const LONGEST_REFERENCE: usize = 10;

/// loompy drops bytes that are not ASCII, and decodes even references that lack their semicolon.
pub(super) fn encode(text: &str) -> Cow<'_, str> {
    if text.is_ascii() && !text.contains('&') {
        return text.into();
    }
    let (mut encoded, mut characters) = (String::new(), text.chars().peekable());
    while let Some(character) = characters.next() {
        let may_start_reference = character == '&'
            && characters.peek().is_some_and(|&next| next == '#' || next.is_ascii_alphabetic());
        match character.is_ascii() && !may_start_reference {
            true => encoded.push(character),
            false => encoded += &format!("&#{};", u32::from(character)),
        }
    }
    encoded.into()
}

/// Replaces each reference by its character. Anything else stays as it is.
pub(super) fn decode(text: String) -> String {
    if !text.contains('&') {
        return text;
    }
    let mut pieces = text.split('&');
    let mut decoded = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let reference = piece.split_once(';').filter(|(name, _)| name.len() < LONGEST_REFERENCE);
        let (first, rest) = reference
            .and_then(|(name, rest)| Some((character(name)?, rest)))
            .unwrap_or(('&', piece));
        decoded.push(first);
        decoded.push_str(rest);
    }
    decoded
}

fn character(name: &str) -> Option<char> {
    let Some(number) = name.strip_prefix('#') else {
        let named = [("amp", '&'), ("lt", '<'), ("gt", '>'), ("quot", '"'), ("apos", '\'')];
        return named.into_iter().find(|(own, _)| *own == name).map(|(_, character)| character);
    };
    let (digits, radix) = number.strip_prefix(['x', 'X']).map_or((number, 10), |hex| (hex, 16));
    char::from_u32(u32::from_str_radix(digits, radix).ok()?)
}
