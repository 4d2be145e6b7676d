//! Names that are valid, readable and unique.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use super::imports::is_importable;

/// Python's keywords, the names that the generated code needs, and those that Windows keeps for devices.
const RESERVED: &str = "and as assert async await break class continue def del elif else except finally for from global \
                        if import in is lambda nonlocal not or pass raise return try while with yield match type \
                        bool bytes float int isinstance len list object print str \
                        job row run error on_failure script l aux con nul prn";

/// The members of the runtime's `Parameters`.
const MEMBERS: [&str; 15] = [
    "assign", "fill", "give", "held", "hold", "inherit", "kind", "kinds", "load", "offer", "plain", "share", "text",
    "value", "variable",
];

const LONGEST: usize = 60;

/// `LoadOrders 2` becomes `load_orders_2`. Letters outside ASCII are dropped, but for the Latin ones with accents.
pub fn snake(name: &str) -> String {
    const ACCENTED: &str = "àáâãäåçèéêëìíîïñòóôõöøùúûüýÿ";
    const PLAIN: &str = "aaaaaaceeeeiiiinoooooouuuuyy";
    let letters: Vec<char> = name.chars().collect();
    let mut spelt = String::new();
    for (index, letter) in letters.iter().enumerate() {
        let before = index.checked_sub(1).map(|index| letters[index]);
        let ends_run =
            before.is_some_and(char::is_uppercase) && letters.get(index + 1).is_some_and(|next| next.is_lowercase());
        if letter.is_uppercase() && (before.is_some_and(char::is_lowercase) || ends_run) {
            spelt.push('_');
        }
        if letter.is_ascii() {
            spelt.push(if letter.is_ascii_alphanumeric() { letter.to_ascii_lowercase() } else { '_' });
            continue;
        }
        let lower = letter.to_lowercase().next().unwrap_or('_');
        let plain = ACCENTED
            .chars()
            .zip(PLAIN.chars())
            .find(|(accented, _)| *accented == lower)
            .map_or(lower, |(_, plain)| plain);
        spelt.push(if plain.is_ascii_alphanumeric() { plain } else { '_' });
    }
    let mut name = spelt.split(['_']).filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_");
    name.truncate(LONGEST);
    match name.chars().next() {
        None => "unnamed".to_owned(),
        Some(first) if first.is_ascii_digit() => format!("n{name}"),
        Some(_) => name,
    }
}

/// The names that are in use in one scope.
#[derive(Clone, Default)]
pub struct Namer(BTreeSet<String>);

impl Namer {
    /// The name in snake case, and not a word that Python or the generated code needs.
    pub fn spelling(wanted: &str) -> String {
        let name = snake(wanted);
        static WORDS: LazyLock<BTreeSet<&str>> = LazyLock::new(|| RESERVED.split(' ').collect());
        if WORDS.contains(&*name) || is_importable(&name) { format!("{name}_") } else { name }
    }

    /// `name`, then `name_2`, `name_3` and so on.
    pub fn candidates(name: String) -> impl Iterator<Item = String> {
        let stem = name.trim_end_matches('_').to_owned();
        [name].into_iter().chain((2..).map(move |number| format!("{stem}_{number}")))
    }

    pub fn fresh(&mut self, wanted: &str) -> String {
        Namer::candidates(Namer::spelling(wanted)).find(|name| self.take(name)).unwrap_or_default()
    }

    /// The same for a parameter, which must not hide a member of its class.
    pub fn attribute(&mut self, wanted: &str) -> String {
        let name = Namer::spelling(wanted);
        let name = if MEMBERS.contains(&name.as_str()) { format!("{name}_") } else { name };
        Namer::candidates(name).find(|name| self.take(name)).unwrap_or_default()
    }

    /// Gives whether the name was free.
    pub fn take(&mut self, name: &str) -> bool {
        self.0.insert(name.to_owned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_valid_and_distinct() {
        let mut namer = Namer::default();
        let names = ["LoadXMLOrders", "load xml-orders", "class", "2024", "Créé", "../..", "count"]
            .map(|name| namer.fresh(name));
        assert_eq!(names, ["load_xml_orders", "load_xml_orders_2", "class_", "n2024", "cree", "unnamed", "count_"]);
    }
}
