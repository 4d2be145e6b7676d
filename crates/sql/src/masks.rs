//! Date masks made of numeric fields, which no locale changes.

use decant_ir::Dialect;

const TO_CHAR: &[(&str, &str)] = &[
    ("YYYY", "yyyy"),
    ("YY", "yy"),
    ("MM", "MM"),
    ("DDD", "DDD"),
    ("DD", "dd"),
    ("HH24", "HH"),
    ("HH12", "hh"),
    ("HH", "hh"),
    ("MI", "mm"),
    ("SS", "ss"),
];
const MYSQL: &[(&str, &str)] = &[
    ("%Y", "yyyy"),
    ("%y", "yy"),
    ("%m", "MM"),
    ("%c", "M"),
    ("%d", "dd"),
    ("%e", "d"),
    ("%H", "HH"),
    ("%i", "mm"),
    ("%s", "ss"),
    ("%S", "ss"),
    ("%T", "HH:mm:ss"),
];

/// The Spark pattern for a mask.
pub fn pattern(dialect: Dialect, mask: &str) -> Option<String> {
    let (fields, mask) =
        if dialect == Dialect::MySql { (MYSQL, mask.to_owned()) } else { (TO_CHAR, mask.to_uppercase()) };
    let (mut rest, mut pattern) = (mask.as_str(), String::new());
    while let Some(next) = rest.chars().next() {
        match fields.iter().find_map(|(field, letters)| Some((rest.strip_prefix(field)?, letters))) {
            // Two fields of one letter would run together into a third.
            Some((_, letters)) if pattern.chars().last() == letters.chars().next() => return None,
            Some((after, letters)) => {
                pattern.push_str(letters);
                rest = after;
            }
            None if "-/.:, _".contains(next) || (dialect == Dialect::MySql && next.is_ascii_digit()) => {
                pattern.push(next);
                rest = &rest[1..];
            }
            None => return None,
        }
    }
    Some(pattern)
}
