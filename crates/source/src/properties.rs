//! Java's properties files.

/// The names and values, in their order.
pub fn properties(text: &str) -> Vec<(String, String)> {
    let mut entries = Vec::new();
    let mut lines = text.lines().map(str::trim_start);
    while let Some(first) = lines.next() {
        if first.is_empty() || first.starts_with(['#', '!']) {
            continue;
        }
        let (mut parts, mut letters) = (vec![String::new()], first.chars());
        while let Some(letter) = letters.next() {
            let plain = match (letter, parts.len()) {
                ('=' | ':' | ' ' | '\t', 1) => {
                    let rest = letters.as_str().trim_start();
                    letters = if letter.is_whitespace() { rest.strip_prefix(['=', ':']).unwrap_or(rest) } else { rest }
                        .trim_start()
                        .chars();
                    parts.push(String::new());
                    continue;
                }
                ('\\', _) => match letters.next() {
                    None => {
                        letters = lines.next().unwrap_or_default().chars();
                        continue;
                    }
                    Some('u') => u32::from_str_radix(&letters.by_ref().take(4).collect::<String>(), 16)
                        .ok()
                        .and_then(char::from_u32)
                        .unwrap_or('\u{fffd}'),
                    Some(other) => "nrtf".find(other).map_or(other, |index| ['\n', '\r', '\t', '\x0c'][index]),
                },
                _ => letter,
            };
            parts.iter_mut().last().into_iter().for_each(|part| part.push(plain));
        }
        entries.push((parts.remove(0), parts.pop().unwrap_or_default()));
    }
    entries
}

#[cfg(test)]
mod tests {
    #[test]
    fn escapes_and_continued_lines() {
        let found = super::properties("# note\na\\ b = C:\\\\in\\\n   put\nurl:x=\\u00e9\nempty");
        assert_eq!(
            found,
            [("a b", "C:\\input"), ("url", "x=\u{e9}"), ("empty", "")].map(|(a, b)| (a.into(), b.into()))
        );
    }
}
