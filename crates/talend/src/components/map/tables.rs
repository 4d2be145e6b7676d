//! The tables of a tMap, in the present format and in that of release 4.1 and earlier.

use decant_source::xml::{self, Element};

use crate::model::Node;
use crate::{Result, invalid};

#[derive(Default)]
pub struct Tables {
    pub inputs: Vec<Table>,
    pub variables: Vec<Table>,
    pub outputs: Vec<Table>,
}

pub struct Table {
    pub name: String,
    pub entries: Vec<Entry>,
    pub filter: Option<String>,
    pub matching: String,
    pub reloaded: bool,
    /// The job variables that are set before each reload.
    pub variables: Vec<Entry>,
    pub inner_join: bool,
    pub on_disk: bool,
    pub reject: bool,
    pub reject_inner_join: bool,
    pub error_reject: bool,
    /// The output that this is a second mapping into.
    pub joined_to: String,
}

pub struct Entry {
    pub name: String,
    pub expression: String,
    pub type_id: String,
    pub nullable: bool,
}

/// Old files spell `innerJoin` as `inner-join`, and hold some values in elements.
fn property<'e>(element: &'e Element<'_>, name: &str) -> &'e str {
    if !element.name.contains('-') {
        return element.get(name);
    }
    let hyphenated = |letter: char| letter.is_uppercase().then_some('-').into_iter().chain(letter.to_lowercase());
    let old: String = name.chars().flat_map(hyphenated).collect();
    element.attribute(&old).unwrap_or_else(|| element.child_text(&old))
}

fn table(element: &Element<'_>) -> Table {
    let (get, is) = (|name| property(element, name), |name| property(element, name) == "true");
    let entry = |entry: &Element<'_>| Entry {
        name: property(entry, "name").to_owned(),
        expression: property(entry, "expression").trim().to_owned(),
        type_id: property(entry, "type").to_owned(),
        nullable: entry.is_true("nullable"),
    };
    let entries = element
        .children
        .iter()
        .filter(|child| ["mapperTableEntries", "metadata-table-entries", "table-entries"].contains(&child.name));
    Table {
        name: get("name").to_owned(),
        entries: entries.map(entry).collect(),
        filter: Some(get("expressionFilter").trim().to_owned())
            .filter(|filter| !filter.is_empty() && is("activateExpressionFilter")),
        matching: get("matchingMode").to_owned(),
        reloaded: get("lookupMode").contains("RELOAD"),
        variables: element.children.iter().filter(|child| child.name.starts_with("global")).map(entry).collect(),
        inner_join: is("innerJoin"),
        on_disk: is("persistent"),
        reject: is("reject"),
        reject_inner_join: is("rejectInnerJoin"),
        error_reject: is("isErrorRejectTable") || get("name") == "ErrorReject",
        joined_to: get("isJoinTableOf").to_owned(),
    }
}

impl Tables {
    pub fn of(node: &Node<'_>) -> Result<Tables> {
        let read = |data: &Element<'_>, names: [&str; 3]| {
            let [inputs, variables, outputs] = names.map(|name| data.all(name).map(table).collect());
            Tables { inputs, variables, outputs }
        };
        match (node.element.child("nodeData"), node.element.attribute("stringData")) {
            (Some(data), _) => Ok(read(data, ["inputTables", "varTables", "outputTables"])),
            (None, Some(text)) => {
                Ok(read(&xml::parse(text).map_err(invalid)?, ["input-tables", "vars-tables", "output-tables"]))
            }
            (None, None) => Ok(Tables::default()),
        }
    }
}

/// A tMap's filters and expressions, for the person who completes its placeholder.
pub fn mapping_shown(node: &Node<'_>) -> Vec<String> {
    let tables = Tables::of(node).unwrap_or_default();
    let mut lines = Vec::new();
    for table in tables.inputs.iter().chain(&tables.variables).chain(&tables.outputs) {
        lines.extend(table.filter.iter().map(|filter| format!("{} where {filter}", table.name)));
        let mapped = table.entries.iter().filter(|entry| !entry.expression.is_empty());
        lines.extend(mapped.map(|entry| format!("{}.{} = {}", table.name, entry.name, entry.expression)));
    }
    lines
}
