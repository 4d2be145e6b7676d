//! What a column of a schema becomes in a table.

use decant_ir::{Col, Dialect, Stored, TableColumn, Type};

use crate::Result;
use crate::model::Column;
use crate::rows::column_type;

/// What Studio proposes for a column that names no type of the database.
fn usual(ty: Type, dialect: Dialect) -> &'static str {
    match (ty, dialect) {
        (Type::Text, Dialect::Oracle) => "VARCHAR2",
        (Type::Timestamp, Dialect::Oracle) => "DATE",
        (Type::Timestamp, Dialect::MySql | Dialect::SqlServer) => "DATETIME",
        (Type::Timestamp, _) => "TIMESTAMP",
        (Type::Bool, Dialect::MySql | Dialect::SqlServer) => "BIT",
        (Type::Bool, _) => "BOOLEAN",
        (Type::Int8 | Type::Int16, _) => "SMALLINT",
        (Type::Int32, _) => "INTEGER",
        (Type::Int64, Dialect::Oracle) => "NUMBER",
        (Type::Int64, _) => "BIGINT",
        (Type::Float32, Dialect::MySql) => "FLOAT",
        (Type::Float32, _) => "REAL",
        (Type::Float64, _) => "DOUBLE PRECISION",
        (Type::BigDecimal, _) => "DECIMAL",
        (Type::Bytes, Dialect::Postgres) => "BYTEA",
        (Type::Bytes, _) => "BLOB",
        _ => "VARCHAR",
    }
}

fn decimal(column: &Column<'_>, dialect: Dialect, ty: Type) -> Stored {
    let fixed = |precision: i32, scale: i32| {
        Stored::Plain(Type::Decimal { precision: precision.max(scale).min(38) as u8, scale: scale.min(38) as u8 })
    };
    match (column.length.filter(|length| (1..=38).contains(length)), dialect) {
        (Some(length), _) if dialect != Dialect::Sqlite => fixed(length, column.precision.unwrap_or(0)),
        (None, Dialect::MySql) if column.length.unwrap_or(0) == 0 => fixed(10, 0),
        (None, Dialect::SqlServer) => fixed(18, 0),
        // A number without limits holds what it is given.
        _ if ty.is_integer() => Stored::Plain(Type::Int64),
        _ if ty.is_float() => Stored::Plain(Type::Float64),
        _ => Stored::Plain(Type::WIDE_DECIMAL),
    }
}

/// The column with every role at its default: it is inserted and updated, and is a key if its schema says so.
pub fn table_column(column: &Column<'_>, source: Option<Col>, dialect: Dialect) -> Result<TableColumn> {
    let ty = column_type(column.ty()?);
    let named = Some(column.stored_type).filter(|name| !name.is_empty() && !name.starts_with("id_"));
    let name = named.unwrap_or_else(|| usual(ty, dialect)).to_uppercase();
    let length = column.length.and_then(|length| u32::try_from(length).ok()).filter(|length| *length > 0);
    let (stored, size) = match name.split(' ').next().unwrap_or_default() {
        text @ ("VARCHAR" | "VARCHAR2" | "NVARCHAR" | "NVARCHAR2" | "CHAR" | "NCHAR" | "BPCHAR") => {
            let length = length.filter(|length| *length < 1 << 20 && dialect != Dialect::Sqlite);
            let bounded = length.map(|length| Stored::Text { length, padded: !text.contains("VAR") });
            (bounded.unwrap_or(Stored::Plain(Type::Text)), length.map(|length| format!("({length})")))
        }
        "DEC" | "DECIMAL" | "NUMERIC" | "NUMBER" => {
            let size = length.map(|length| format!("({length},{})", column.precision.unwrap_or(0)));
            (decimal(column, dialect, ty), size)
        }
        "MONEY" => (
            Stored::Plain(Type::Decimal { precision: 19, scale: if dialect == Dialect::SqlServer { 4 } else { 2 } }),
            None,
        ),
        "DATE" if !matches!(dialect, Dialect::Oracle | Dialect::Sqlite) => (Stored::Date, None),
        "INT" | "INTEGER" if matches!(dialect, Dialect::Oracle | Dialect::Sqlite) || name.contains("UNSIGNED") => {
            (Stored::Plain(Type::Int64), None)
        }
        "INT" | "INTEGER" | "INT4" | "SERIAL" => (Stored::Plain(Type::Int32), None),
        "BIGINT" | "INT8" | "BIGSERIAL" => (Stored::Plain(Type::Int64), None),
        "FLOAT8" | "DOUBLE" => (Stored::Plain(Type::Float64), None),
        "FLOAT" if dialect != Dialect::MySql => (Stored::Plain(Type::Float64), None),
        "FLOAT4" | "FLOAT" => (Stored::Plain(Type::Float32), None),
        "TEXT" | "LONGTEXT" | "CLOB" => (Stored::Plain(Type::Text), None),
        _ if ty == Type::BigDecimal => (Stored::Plain(Type::WIDE_DECIMAL), None),
        _ => (Stored::Plain(ty), None),
    };
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || " _".contains(letter);
    Ok(TableColumn {
        places: None,
        name: column.stored_name.into(),
        sql: None,
        stored,
        native: name.replace(|letter| !is_plain(letter), "") + &size.unwrap_or_default(),
        primary: column.key,
        required: !column.nullable,
        generated: false,
        key: column.key,
        null_matches: false,
        insert: source.is_some(),
        update: source.is_some(),
        source,
    })
}
