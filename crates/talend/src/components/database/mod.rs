//! The database components. Each product has its own family of them, such as tMysqlInput, with nearly the same settings.

mod commands;
mod connection;
mod dimension;
mod elt;
mod input;
mod output;
mod types;

use decant_ir::Dialect;

pub use self::connection::secret_for;
use super::{Converter, Role};

pub const CONVERTERS: &[Converter] = &[
    Converter {
        name: "tDBConnection",
        role: Role::Starts,
        convert: connection::open,
        doc: "For PostgreSQL, MySQL, SQL Server, Oracle, DB2, Teradata, Redshift and SQLite, also shared with child jobs. Not: data source aliases, TNS files, key stores, and the newer JDBC and Snowflake components.",
    },
    Converter {
        name: "tDBInput",
        role: Role::Starts,
        convert: input::convert,
        doc: "Any query, with columns bound by position and trimmed. Not: dynamic schemas.",
    },
    Converter {
        name: "tDBOutput",
        role: Role::Rows,
        convert: output::convert,
        doc: "Every action on the table and on the data, field options and rejects. A refused row costs only itself, never its batch. Additional columns, such as one from a sequence, keep the database outside. Not: spatial options, MySQL's own duplicate key clause.",
    },
    Converter {
        name: "tDBOutputBulkExec",
        role: Role::Rows,
        convert: output::bulk,
        doc: "As an insert of the rows. The file in between is not written.",
    },
    Converter {
        name: "tDBRow",
        role: Role::Starts,
        convert: commands::row,
        doc: "Once or for each row, also prepared. Not: record sets, rejects.",
    },
    Converter {
        name: "tDBSP",
        role: Role::Starts,
        convert: commands::procedure,
        doc: "Procedures with input arguments, which keep their database outside. Not: functions, output arguments.",
    },
    Converter { name: "tDBCommit", role: Role::Starts, convert: commands::commit, doc: "Not: closing at each row." },
    Converter { name: "tDBRollback", role: Role::Starts, convert: commands::rollback, doc: "Not: for each row." },
    Converter { name: "tDBClose", role: Role::Starts, convert: commands::close, doc: "In full." },
    Converter {
        name: "tDBSCD",
        role: Role::Rows,
        convert: dimension::convert,
        doc: "Types 0 to 3, with keys from the table's maximum, the database or the rows. Not: types 2 and 3 together, keys from a routine or sequence, rejects.",
    },
    Converter { name: "tELTInput", role: Role::Starts, convert: elt::input, doc: "Not: computed names." },
    Converter {
        name: "tELTMap",
        role: Role::Starts,
        convert: elt::map,
        doc: "Joins, filters and groups. Not: context variables in its SQL.",
    },
    Converter { name: "tELTOutput", role: Role::Starts, convert: elt::output, doc: "Inserts. Not: the other actions." },
    Converter {
        name: "tCreateTable",
        role: Role::Starts,
        convert: output::create,
        doc: "For the products of tDBConnection. Not: temporary tables.",
    },
];

const PRODUCTS: [(&str, Dialect); 12] = [
    ("tPostgresql", Dialect::Postgres),
    ("tGreenplum", Dialect::Postgres),
    ("tMysql", Dialect::MySql),
    ("tAmazonMysql", Dialect::MySql),
    ("tAmazonAurora", Dialect::MySql),
    ("tMSSql", Dialect::SqlServer),
    ("tOracle", Dialect::Oracle),
    ("tAmazonOracle", Dialect::Oracle),
    ("tDB2", Dialect::Db2),
    ("tTeradata", Dialect::Teradata),
    ("tRedshift", Dialect::Redshift),
    ("tSQLite", Dialect::Sqlite),
];

/// The product of a component, and the name of its converter: that of tMysqlInput is tDBInput.
pub fn family(kind: &str) -> Option<(Dialect, &'static str)> {
    PRODUCTS.iter().find_map(|(prefix, dialect)| {
        let elt = kind.strip_prefix("tELT").and_then(|rest| rest.strip_prefix(&prefix[1..]));
        let (general, role) = elt.map(|role| ("tELT", role)).or_else(|| Some(("tDB", kind.strip_prefix(prefix)?)))?;
        let converter = CONVERTERS.iter().find(|converter| converter.name.strip_prefix(general) == Some(role))?;
        Some((*dialect, converter.name))
    })
}
