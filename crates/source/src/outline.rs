//! A component's XML as lines of settings, for the person who completes its placeholder.

use crate::xml::Element;
use crate::{Redactor, is_secret_name};

/// Longer values without a blank are compiled code or ciphertext, in which a secret cannot be seen.
const LONGEST_WORD: usize = 400;

/// An element's attributes, its text, and its children that hold nothing but text, from a length on.
fn settings<'e>(element: &'e Element<'_>, shortest: usize) -> impl Iterator<Item = (&'e str, &'e str)> {
    let attributes = element.attributes().map(|(name, value)| (name.rsplit(':').next().unwrap_or(name), value));
    let leaves = element.children.iter().filter(|child| is_leaf(child)).map(|child| (child.name, &*child.text));
    let own = element.children.is_empty().then_some(("value", &*element.text));
    attributes
        .chain(own)
        .chain(leaves)
        .filter(move |(_, value)| value.len() >= shortest)
        .map(|(name, value)| (name, value.trim()))
        .filter(move |(_, value)| value.len() >= shortest)
}

fn is_leaf(element: &Element<'_>) -> bool {
    element.children.is_empty() && element.attributes().next().is_none()
}

type Judged<'i, 'e> = &'i mut dyn Iterator<Item = (&'e str, &'e str, bool)>;

/// Visits each element's settings, each with whether it stands where a secret does: under a telling name, or as a
/// value of something that has one.
fn walk<'e>(element: &'e Element<'_>, in_secret: bool, shortest: usize, visit: &mut impl FnMut(&str, Judged<'_, 'e>)) {
    let all = || settings(element, shortest);
    let names_it = |key: &str| key.ends_with("ame") || key.ends_with("AME") || ["code", "id"].contains(&key);
    let in_secret = in_secret
        || is_secret_name(element.name)
        || settings(element, 1).any(|(key, value)| (names_it(key) && is_secret_name(value)) || key == "Sensitive");
    let holds_value = |key: &str| {
        let key = key.to_lowercase();
        !key.contains("field") && ["value", "nullif", "attribute", "expression"].iter().any(|word| key.contains(word))
    };
    let is_secret = |key: &str| is_secret_name(key) || (in_secret && holds_value(key));
    visit(element.name, &mut all().map(|(key, value)| (key, value, is_secret(key) || value.starts_with("Encrypted "))));
    element.children.iter().filter(|child| !is_leaf(child)).for_each(|child| walk(child, in_secret, shortest, visit));
}

/// Tells the redactor the secrets of a whole document, so that it knows them wherever else they stand.
pub fn teach(root: &Element<'_>, redactor: &Redactor) {
    walk(root, false, 6, &mut |_, settings| {
        let secrets = settings.filter(|(_, value, is_secret)| *is_secret && !value.contains("${"));
        secrets.for_each(|(_, value, _)| _ = redactor.learn(value));
    });
}

pub fn lines(element: &Element<'_>, redactor: &Redactor) -> Vec<String> {
    let mut lines = Vec::new();
    walk(element, false, 1, &mut |name, settings| {
        let shown = |(key, value, is_secret): (&str, &str, bool)| match value {
            _ if is_secret => format!("{key}: <secret>"),
            _ if value.split_whitespace().any(|word| word.len() > LONGEST_WORD) => format!("{key}: (not shown)"),
            _ => format!("{key}: {}", redactor.redact(value)),
        };
        let settings: Vec<String> = settings.map(shown).collect();
        if !settings.is_empty() {
            lines.push(format!("{name} - {}", settings.join(", ")));
        }
    });
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_under_or_beside_a_telling_name_are_masked() {
        let text = "<step><sql>SELECT 1</sql><password>a</password><p><name>API_KEY</name><value>b</value></p></step>";
        assert_eq!(
            lines(&crate::xml::parse(text).unwrap(), &Redactor::default()),
            ["step - sql: SELECT 1, password: <secret>", "p - name: API_KEY, value: <secret>"]
        );
    }
}
