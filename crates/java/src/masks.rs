//! Checks date and number masks at compile time, as an engine would only find a bad one when a row reaches it.

use crate::{Result, invalid, unsupported};

/// Whether the mask is one of `SimpleDateFormat`.
pub fn check_date_mask(mask: &str) -> Result<()> {
    let pieces: Vec<&str> = mask.split('\'').collect();
    let unquoted = pieces.iter().step_by(2).flat_map(|piece| piece.chars());
    match unquoted.filter(char::is_ascii_alphabetic).find(|letter| !"GyYMLwWDdFEuaHkKhmsSzZX".contains(*letter)) {
        Some(letter) => Err(invalid(format_args!("a date mask holds the unknown letter `{letter}`"))),
        None if pieces.len().is_multiple_of(2) => Err(invalid("a date mask has an open quote")),
        None => Ok(()),
    }
}

/// Whether the mask is one of the plain ones of `DecimalFormat`: digits, grouping and a fraction.
pub fn check_number_mask(mask: &str) -> Result<()> {
    let plain = !mask.is_empty() && mask.chars().all(|letter| "#0,.".contains(letter));
    if plain { Ok(()) } else { Err(unsupported("a number mask with more than digits and separators")) }
}
