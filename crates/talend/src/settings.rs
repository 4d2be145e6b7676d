//! A component's settings, with a record of those that its converter has used.

use std::cell::Cell;

use decant_source::xml::Element;
use decant_source::{Redactor, is_secret_name};

/// Settings that only the designer, or its statistics, look at.
const COSMETIC: &[&str] = &[
    "ACTIVATE",
    "COMMENT",
    "COMPONENT_NAME",
    "CONNECTION_FORMAT",
    "CURRENT_OS",
    "DUMMY",
    "END_OF_FLOW",
    "FAMILY",
    "HELP",
    "HINT",
    "IREPORT_PATH",
    "JAVA_LIBRARY_PATH",
    "LABEL",
    "LOG",
    "PARALLELIZE_NUMBER",
    "PROPERTY",
    "PROPERTY_TYPE",
    "REPOSITORY_ALLOW_AUTO_SWITCH",
    "SHOW_HINT",
    "START",
    "STARTABLE",
    "SUBJOB_COLOR",
    "SUBJOB_TITLE_COLOR",
    "SUBTREE_START",
    "TRANSLATED_COMPONENT_NAME",
    "TSTATCATCHER_STATS",
    "UNIQUE_NAME",
    "UPDATE_COMPONENTS",
    "VERSION",
    "INFORMATION",
    "SCHEMA_OPT_NUM",
    "QUERYSTORE",
    "GUESS_SCHEMA",
    "NOTE",
];

pub fn value_of<'a>(element: &'a Element<'a>, name: &str) -> Option<&'a str> {
    element
        .all("elementParameter")
        .find(|parameter| parameter.get("name") == name)
        .map(|parameter| parameter.get("value"))
}

struct Setting<'a> {
    name: &'a str,
    element: &'a Element<'a>,
    used: Cell<bool>,
}

pub struct Settings<'a>(Vec<Setting<'a>>);

/// One row of a table setting.
#[derive(Default)]
pub struct Row<'a>(Vec<(&'a str, &'a str)>);

impl<'a> Row<'a> {
    /// Empty when the cell is absent.
    pub fn get(&self, column: &str) -> &'a str {
        self.0.iter().find(|(name, _)| *name == column).map_or("", |(_, value)| value.trim())
    }

    pub fn is_on(&self, column: &str) -> bool {
        self.get(column) == "true"
    }
}

/// The cells lie in one flat list. A row ends where a column comes again.
fn rows<'a>(table: &'a Element<'a>) -> Vec<Row<'a>> {
    let mut rows: Vec<Row<'a>> = Vec::new();
    for cell in table.all("elementValue") {
        let cell = (cell.get("elementRef"), cell.get("value"));
        match rows.last_mut().filter(|row| row.0.iter().all(|(name, _)| *name != cell.0)) {
            Some(row) => row.0.push(cell),
            None => rows.push(Row(vec![cell])),
        }
    }
    rows
}

/// What a secret setting holds, unless that is a reference to a variable.
fn literal_secret(value: &str) -> Option<&str> {
    let value = value.trim();
    let refers = value.contains("context.") || value.contains("globalMap");
    let inner = value.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(value);
    (!refers && !["", "true", "false", "null"].contains(&inner)).then_some(inner)
}

impl Setting<'_> {
    fn value(&self) -> &str {
        self.element.get("value")
    }

    fn is_secret(&self) -> bool {
        let field = self.element.get("field");
        field == "PASSWORD"
            || (is_secret_name(self.name) && !["CHECK", "RADIO", "CLOSED_LIST", "LABEL", "TABLE"].contains(&field))
    }

    /// Whether it is more than its default, and could change what the component does.
    fn matters(&self) -> bool {
        let is_blank = |value: &str| ["", "false", "\"\""].contains(&value.trim());
        let points_back = ["SCHEMA_TYPE", "PROPERTY_TYPE", "ENCODING_TYPE", "QUERYSTORE_TYPE"]
            .iter()
            .any(|end| self.name.ends_with(end));
        let blank = is_blank(self.value()) && self.element.children.iter().all(|cell| is_blank(cell.get("value")));
        !(blank || points_back || self.element.get("field") == "LABEL" || COSMETIC.contains(&self.name))
    }
}

impl<'a> Settings<'a> {
    pub fn of(element: &'a Element<'a>) -> Settings<'a> {
        let setting = |element: &'a Element<'a>| Setting { name: element.get("name"), element, used: Cell::new(false) };
        Settings(element.all("elementParameter").map(setting).collect())
    }

    fn take(&self, name: &str) -> Option<&'a Element<'a>> {
        let setting = self.0.iter().find(|setting| setting.name == name)?;
        setting.used.set(true);
        Some(setting.element)
    }

    /// As written. Empty when the setting is absent.
    pub fn raw(&self, name: &str) -> &'a str {
        self.take(name).map_or("", |element| element.get("value"))
    }

    /// `None` when it is absent or blank.
    pub fn get(&self, name: &str) -> Option<&'a str> {
        Some(self.raw(name).trim()).filter(|value| !value.is_empty())
    }

    pub fn is_on(&self, name: &str) -> bool {
        self.get(name) == Some("true")
    }

    /// For a box that is ticked in files too old to hold it.
    pub fn is_on_by_default(&self, name: &str) -> bool {
        self.get(name) != Some("false")
    }

    pub fn table(&self, name: &str) -> Vec<Row<'a>> {
        self.take(name).map(rows).unwrap_or_default()
    }

    /// Marks settings that cannot change the rows, or that only count under a box which has been read.
    pub fn ignore(&self, names: &[&str]) {
        names.iter().for_each(|name| _ = self.take(name));
    }

    /// The settings that nothing has used, and that are neither at their default nor cosmetic.
    pub fn left_over(&self) -> Vec<&'a str> {
        self.0.iter().filter(|setting| !setting.used.get() && setting.matters()).map(|setting| setting.name).collect()
    }

    /// Every value and cell that could be Java.
    pub fn texts(&self) -> impl Iterator<Item = &'a str> {
        let elements = self.0.iter().flat_map(|setting| [setting.element].into_iter().chain(&setting.element.children));
        elements.map(|element| element.get("value")).filter(|value| value.len() > 5)
    }

    /// Tells the redactor the values that stand where a secret does.
    pub fn teach(&self, redactor: &Redactor) {
        for setting in &self.0 {
            let mut secrets: Vec<&str> = setting.is_secret().then(|| setting.value()).into_iter().collect();
            for Row(cells) in rows(setting.element) {
                // A cell under a telling heading, or beside a key with a telling name.
                let is_key = |(name, value): &(&str, &str)| {
                    ["KEY", "NAME", "SCHEMA_COLUMN", "PARAM_NAME_COLUMN"]
                        .iter()
                        .any(|key| name.to_uppercase().contains(key))
                        && is_secret_name(value)
                };
                let keyed = cells.iter().any(is_key);
                let holds_secret = |(name, _): &&(&str, &str)| {
                    is_secret_name(name) || (keyed && name.to_uppercase().contains("VALUE"))
                };
                secrets.extend(
                    cells.iter().filter(holds_secret).map(|(_, value)| *value).filter(|value| value.starts_with('"')),
                );
            }
            secrets.into_iter().filter_map(literal_secret).for_each(|secret| _ = redactor.learn(secret));
        }
    }

    /// The settings that matter, as a person who completes a placeholder needs them.
    pub fn shown(&self, redactor: &Redactor) -> Vec<String> {
        let visible = |setting: &&Setting<'_>| setting.matters() && setting.element.get("show") != "false";
        let show = |setting: &Setting<'_>| match setting.element.get("field") {
            _ if setting.is_secret() && literal_secret(setting.value()).is_some() => {
                format!("{}: <secret>", setting.name)
            }
            // A dump of Java objects, in which secrets have no fixed place.
            _ if setting.name == "PROPERTIES" && setting.value().starts_with('{') => {
                format!("{}: (not shown)", setting.name)
            }
            "TABLE" => {
                let line = |Row(cells): Row<'_>| {
                    let cells = cells
                        .iter()
                        .filter(|(_, value)| !value.is_empty())
                        .map(|(name, value)| format!("{name}: {value}"));
                    format!("\n  - {}", cells.collect::<Vec<_>>().join(", "))
                };
                format!("{}:{}", setting.name, rows(setting.element).into_iter().map(line).collect::<String>())
            }
            _ => format!("{}: {}", setting.name, setting.value().trim()),
        };
        self.0.iter().filter(visible).map(|setting| redactor.redact(&show(setting))).collect()
    }
}
