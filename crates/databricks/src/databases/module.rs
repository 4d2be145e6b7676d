//! The project's list of its databases, as Python and as entries for `decant.toml`.

use std::fmt::Write as _;

use decant_ir::Dialect;

use super::{Database, Databases, Placement, dialect_name};
use crate::python::{self, Lines, Py};

impl Database {
    fn definition(table: &decant_sql::Table) -> Py {
        let column = |column: &decant_sql::Column| {
            let ty = column.length.map_or_else(|| column.spark_type.clone(), |length| format!("varchar({length})"));
            let primary = table.key.iter().any(|key| key.eq_ignore_ascii_case(&column.name));
            let flags = [("primary", primary), ("required", !column.nullable), ("generated", column.generated)];
            let flags = flags.into_iter().filter(|(_, on)| *on).map(|(name, _)| Py::keyword(name, Py::bool(true)));
            let default = column.default.iter().map(|default| Py::keyword("default", Py::text(default)));
            Py::call("TableColumn", [Py::text(&column.name), Py::text(&ty)].into_iter().chain(flags).chain(default))
        };
        let unique = Py::list(table.unique.iter().map(|names| Py::list(names.iter().map(|name| Py::text(name)))));
        let unique = (!table.unique.is_empty()).then(|| Py::keyword("unique", unique));
        Py::call("TableDefinition", [Py::list(table.columns.iter().map(column))].into_iter().chain(unique))
    }

    fn spelt(&self) -> Py {
        let ([host, port, name, user], is_service) = &self.origin;
        let texts =
            |texts: Vec<&String>| (!texts.is_empty()).then(|| Py::list(texts.into_iter().map(|text| Py::text(text))));
        let port = if port.parse::<u16>().is_ok() { port } else { "" };
        let login = [host, port, user].map(Py::text).into_iter();
        let login = Py::call("Login", login.chain(is_service.then(|| Py::keyword("is_service", Py::bool(true)))));
        let definitions = self.definitions.iter().flat_map(|table| {
            let qualified = table.name.schema.as_ref().map(|schema| format!("{schema}.{}", table.name.name));
            let shared = self.definitions.iter().filter(|other| other.name.name == table.name.name).count() > 1;
            let name = qualified.filter(|_| shared).unwrap_or_else(|| table.name.name.clone());
            [(name.to_lowercase(), Database::definition(table))]
        });
        let options = [
            ("name", Some(Py::text(name))),
            ("schema", self.settings.schema.as_deref().map(Py::text)),
            ("write_hosts", texts(self.settings.write_hosts.iter().collect())),
            (
                "partitions",
                Some(&self.settings.partitions)
                    .filter(|all| !all.is_empty())
                    .map(|all| Py::dict(all.iter().map(|(column, parts)| (column.to_lowercase(), Py::number(parts))))),
            ),
            ("origin", Some(login)),
            ("tables", texts(self.tables.values().collect())),
            ("definitions", (!self.definitions.is_empty()).then(|| Py::dict(definitions))),
        ];
        let options = options.into_iter().filter_map(|(name, value)| Some(Py::keyword(name, value?)));
        let first = [self.key.as_str(), &dialect_name(self.dialect), self.placement.name()].map(Py::text);
        Py::call("Database", first.into_iter().chain(options))
    }
}

impl Databases {
    pub(crate) fn module(&self) -> Result<String, String> {
        let mut code = Lines::default();
        code.docstring("The databases that the jobs use. `decant convert` writes this from `decant.toml`.");
        let declared = self.all.iter().any(|database| !database.definitions.is_empty());
        code.line(format_args!(
            "from .runtime import Database, Login{}",
            if declared { ", TableColumn, TableDefinition" } else { "" }
        ));
        self.all.iter().for_each(|database| code.assign(&database.constant, &database.spelt()));
        code.assign("ALL", &Py::list(self.all.iter().map(|database| Py::atom(&database.constant))));
        python::formatted(&code.text)
    }

    /// The Python drivers with which jobs reach outside databases, and the lakehouse gets its first rows.
    pub(crate) fn drivers(&self) -> Vec<&'static str> {
        let driver = |database: &Database| match database.dialect {
            Dialect::Postgres | Dialect::Redshift => Some("psycopg[binary]"),
            Dialect::MySql => Some("PyMySQL"),
            Dialect::SqlServer => Some("pymssql"),
            Dialect::Oracle => Some("oracledb"),
            Dialect::Db2 => Some("ibm-db"),
            Dialect::Teradata => Some("teradatasql"),
            Dialect::Snowflake => Some("snowflake-connector-python"),
            Dialect::Vertica => Some("vertica-python"),
            Dialect::Sqlite | Dialect::H2 | Dialect::Other => None,
        };
        self.all.iter().filter_map(driver).collect::<std::collections::BTreeSet<_>>().into_iter().collect()
    }

    /// What to add to `decant.toml`, so that no later conversion moves a database by itself.
    pub fn new_entries(&self) -> String {
        let quoted = |text: &str| serde_json::Value::from(text).to_string();
        let mut text = String::new();
        for database in self.all.iter().filter(|database| !database.is_recorded) {
            let (source, placement) = (quoted(&database.settings.source), database.placement.name());
            _ = writeln!(text, "\n[databases.{}]\nsource = {source}\nplacement = \"{placement}\"", database.key);
            database.settings.schema.iter().for_each(|schema| _ = writeln!(text, "schema = {}", quoted(schema)));
            if database.written && database.placement == Placement::Outside {
                text += "# Jobs change it only on the hosts that are listed here.\nwrite_hosts = []\n";
            }
        }
        text
    }
}
