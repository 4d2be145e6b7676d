//! JavaScript's regular expressions, respelt as Java's, which the IR takes.

use crate::library::SPACE;
use crate::{Result, unsupported};

pub(crate) struct Pattern {
    pub java: String,
    pub groups: usize,
    pub is_global: bool,
}

pub(crate) fn pattern(source: &str, flags: &str) -> Result<Pattern> {
    let mut java: String = ['i', 'm'].into_iter().filter(|flag| flags.contains(*flag)).collect();
    if !java.is_empty() {
        java = format!("(?{java})");
    }
    let (mut letters, mut in_class, mut groups) = (source.chars().peekable(), false, 0);
    while let Some(letter) = letters.next() {
        match (letter, in_class) {
            ('\\', _) => match (letters.next().unwrap_or('\\'), in_class) {
                ('s', true) => java.push_str(SPACE),
                ('s', false) => java.push_str(&format!("[{SPACE}]")),
                ('S', false) => java.push_str(&format!("[^{SPACE}]")),
                ('b', true) => java.push_str(r"\x08"),
                ('v', _) => java.push_str(r"\x0b"),
                ('c' | '0', _) => return Err(unsupported("a control or octal code in a regular expression")),
                (digit @ '1'..='9', true) => java.push_str(&format!(r"\x0{digit}")),
                (plain, _) if plain.is_alphabetic() && !"bBdDSwWfnrtxu".contains(plain) => java.push(plain),
                (escaped, _) => java.extend(['\\', escaped]),
            },
            ('[', false) => {
                java.push('[');
                java.extend(letters.next_if_eq(&'^'));
                if letters.peek() == Some(&']') {
                    return Err(unsupported("an empty class in a regular expression"));
                }
                in_class = true;
            }
            (']', true) => {
                java.push(']');
                in_class = false;
            }
            ('[' | '&', true) => java.extend(['\\', letter]),
            ('{', false) if !letters.peek().is_some_and(char::is_ascii_digit) => java.push_str(r"\{"),
            ('$', false) if !flags.contains('m') => java.push_str(r"\z"),
            _ => {
                groups += usize::from(letter == '(' && !in_class && letters.peek() != Some(&'?'));
                java.push(letter);
            }
        }
    }
    Ok(Pattern { java, groups, is_global: flags.contains('g') })
}

/// The second argument of `replace`, as Java's `replaceAll` takes it.
pub(crate) fn replacement(text: &str, groups: usize) -> Result<String> {
    let (mut java, mut letters) = (String::new(), text.chars().peekable());
    while let Some(letter) = letters.next() {
        let names_group =
            |digit: &char| digit.to_digit(10).is_some_and(|group| (1..=groups).contains(&(group as usize)));
        match (letter, letters.peek()) {
            ('$', Some('`' | '\'' | '+')) => return Err(unsupported("the text around a match in a replacement")),
            ('$', Some('&')) => java.extend(letters.next().map(|_| "$0")),
            ('$', Some('$')) => java.extend(letters.next().map(|_| r"\$")),
            ('$', Some(digit)) if names_group(digit) => java.push('$'),
            ('$' | '\\', _) => java.extend(['\\', letter]),
            _ => java.push(letter),
        }
    }
    Ok(java)
}

#[cfg(test)]
mod tests {
    use super::{pattern, replacement};

    #[test]
    fn what_java_reads_in_another_way_is_respelt() {
        let found = pattern(r"^\a([[&])(?:x){y}$", "gi").unwrap();
        assert_eq!((found.java.as_str(), found.groups), (r"(?i)^a([\[\&])(?:x)\{y}\z", 1));
        assert_eq!(replacement(r"$1 $2 $$ $& \", 1).unwrap(), r"$1 \$2 \$ $0 \\");
    }
}
