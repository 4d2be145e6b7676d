//! The table that a step names, and names as Kettle spells them in the SQL that it makes.

use decant_ir::{Dialect, TableColumn, TableWrite};

use super::{Login, connection};
use crate::reading::Part;
use crate::rows::same_name;
use crate::{Result, invalid};

/// Kettle quotes the words that a product reserves. These are the ones that columns are called by.
const RESERVED: &str = "all check column comment condition date default desc end from group index key level limit month \
                        number order rank references row select size table time timestamp to user value values when year";

const WRITERS: [&str; 7] = [
    "TableOutput",
    "InsertUpdate",
    "Update",
    "Delete",
    "SynchronizeAfterMerge",
    "DimensionLookup",
    "CombinationLookup",
];

pub struct Table {
    pub login: Login,
    schema: &'static str,
    name: &'static str,
}

impl Login {
    /// The name in quotes, if Kettle would give it any whatever it is.
    fn forced(self, name: &str) -> String {
        let name = match () {
            () if name.contains("${") => name.to_owned(),
            () if self.attribute("FORCE_IDENTIFIERS_TO_LOWERCASE") == "Y" => name.to_lowercase(),
            () if self.attribute("FORCE_IDENTIFIERS_TO_UPPERCASE") == "Y" => name.to_uppercase(),
            () => name.to_owned(),
        };
        if self.attribute("QUOTE_ALL_FIELDS") == "Y" { self.enclosed(&name) } else { name }
    }

    fn enclosed(self, name: &str) -> String {
        match self.dialect {
            _ if name.is_empty() || name.contains(['"', '`', '[', '.']) => name.to_owned(),
            Dialect::MySql => format!("`{name}`"),
            Dialect::SqlServer => format!("[{name}]"),
            _ => format!("\"{name}\""),
        }
    }

    pub fn quoted(self, name: &str) -> String {
        let name = self.forced(name.trim());
        if RESERVED.split(' ').any(|word| word.eq_ignore_ascii_case(&name)) {
            return self.enclosed(&match self.dialect {
                _ if self.attribute("PRESERVE_RESERVED_WORD_CASE") != "N" => name,
                Dialect::Oracle | Dialect::Db2 | Dialect::H2 | Dialect::Snowflake => name.to_uppercase(),
                _ => name.to_lowercase(),
            });
        }
        let is_plain = !name.starts_with(|first: char| first.is_ascii_digit())
            && name.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
        if is_plain || name.contains("${") || name.contains("%%") { name } else { self.enclosed(&name) }
    }
}

impl Table {
    pub fn new(login: Login, schema: &'static str, name: &'static str) -> Result<Table> {
        let schema = Some(schema.trim()).filter(|schema| !schema.is_empty());
        let preferred = if name.contains('.') { "" } else { login.attribute("PREFERRED_SCHEMA_NAME") };
        match name.trim() {
            "" => Err(invalid("it names no table")),
            name => Ok(Table { login, schema: schema.unwrap_or(preferred), name }),
        }
    }

    /// From a step's usual settings, which stand in the step itself or in its `lookup`.
    pub fn of(part: &Part<'_>) -> Result<Table> {
        let place = part.child("lookup").filter(|lookup| lookup.child("table").is_some()).unwrap_or(part.settings);
        Table::new(connection(part, part.get("connection"))?, place.get("schema"), place.get("table"))
    }

    /// As it stands in SQL, with its variables.
    pub fn spelt(&self) -> String {
        let parts = [self.schema, self.name].into_iter().filter(|part| !part.is_empty());
        parts.map(|part| self.login.quoted(part)).collect::<Vec<_>>().join(".")
    }

    pub fn write(&self, part: &Part<'_>, columns: Vec<TableColumn>) -> TableWrite {
        let [schema, name] = [self.schema, self.name].map(|name| part.expanded(&self.login.forced(name)));
        TableWrite::new(self.login.id, schema, name, columns)
    }
}

/// Flags a step that reads for each row what another step writes meanwhile. `reads` tells a table by its name.
pub fn flag_race(part: &Part<'_>, reads: impl Fn(&str) -> bool) {
    let is_linked = |name: &str| {
        let mut hops = part.document.element.all("order").flat_map(|order| order.all("hop"));
        hops.any(|hop| hop.child_text("enabled") != "N" && hop.child_text("to") == name)
    };
    let writer = part.document.element.all("step").filter(|step| !std::ptr::eq(*step, part.element)).find(|step| {
        let table = step.child("lookup").unwrap_or(step).child_text("table").trim();
        WRITERS.contains(&step.child_text("type"))
            && step.child_text("update") != "N"
            && same_name(step.child_text("connection"), part.element.child_text("connection"))
            && !table.is_empty()
            && reads(table)
            && is_linked(step.child_text("name"))
    });
    if let Some(writer) = writer {
        let message = format!(
            "It reads a table that `{}` writes meanwhile, so what it finds in Kettle depends on timing and commits. Here \
             it sees all changes of the steps before it, and none of the others. Check that this is what is meant.",
            writer.child_text("name")
        );
        part.review("reads-own-writes", &message);
    }
}

impl Table {
    pub fn flag_race(&self, part: &Part<'_>) {
        flag_race(part, |table| same_name(table, self.name));
    }
}
