//! Databases, and what jobs do in them.

use serde::Serialize;

/// The product, which decides what its SQL means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Dialect {
    Postgres,
    /// Also MariaDB.
    MySql,
    SqlServer,
    Oracle,
    Db2,
    Teradata,
    Snowflake,
    Redshift,
    Sqlite,
    /// Any other that has a JDBC driver.
    Other,
}
