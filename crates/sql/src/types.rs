//! Column types.

use decant_ir::Dialect;
use sqlparser::tokenizer::Token;

use crate::tokens::{Cursor, listed};
use crate::translator::Kind;

pub struct SqlType {
    pub spark: String,
    pub kind: Kind,
    pub length: Option<u32>,
    /// Whether the type itself numbers the rows.
    pub serial: bool,
    /// Whether a cast to it does no more than a cast to the Spark type.
    pub castable: bool,
}

/// Takes a type. It is `None` where Spark has no counterpart.
pub fn read(dialect: Dialect, cursor: &mut Cursor) -> Option<SqlType> {
    let name = cursor.name()?.last()?.to_lowercase();
    let varying = cursor.any("varying");
    cursor.any("precision");
    let size = |item: &Cursor| match item.0.first() {
        Some(Token::Number(digits, _)) => digits.parse::<u32>().ok(),
        Some(Token::Mul) => Some(38),
        _ => None,
    };
    let sizes: Vec<u32> = cursor.list().unwrap_or_default().iter().filter_map(size).collect();
    let zoned = cursor.all("with time zone") || cursor.all("with local time zone");
    cursor.all("without time zone");
    let unsigned = cursor.any("unsigned");
    if cursor.0.first() == Some(&Token::LBracket) {
        return None;
    }
    let is = |names| listed(&name, names);
    let plain = |spark: &str, kind| SqlType { spark: spark.into(), kind, length: None, serial: false, castable: true };
    let stored = |spark: &str, kind| SqlType { castable: false, ..plain(spark, kind) };
    let decimal = |precision: u32, scale: u32| plain(&format!("decimal({precision},{scale})"), Kind::Decimal);
    if name == "identity" && dialect == Dialect::H2 {
        return Some(SqlType { serial: true, ..plain("bigint", Kind::Int) });
    }
    let integers = [
        "tinyint",
        "smallint int2 smallserial",
        "int integer int4 mediumint serial",
        "bigint int8 bigserial signed unsigned",
    ];
    if let Some(rank) = integers.iter().position(|names| is(names)) {
        let rank = match dialect {
            Dialect::Oracle => return Some(decimal(38, 0)),
            Dialect::Sqlite | Dialect::Vertica => 3,
            Dialect::MySql if name == "serial" => 3,
            Dialect::SqlServer => rank.max(1),
            _ => rank + usize::from(unsigned),
        };
        let spark = ["tinyint", "smallint", "int", "bigint", "decimal(20,0)"][rank];
        cursor.any("integer");
        return Some(SqlType { serial: name.ends_with("serial"), ..plain(spark, Kind::Int) });
    }
    let single = match dialect {
        Dialect::MySql => is("float"),
        Dialect::Sqlite | Dialect::Oracle | Dialect::Vertica => is("binary_float"),
        _ => is("real float4") || (is("float") && sizes.first().is_some_and(|bits| *bits <= 24)),
    };
    Some(match sizes[..] {
        _ if single => plain("float", Kind::Float),
        _ if is("float double real float8 binary_double") => plain("double", Kind::Float),
        [precision, scale] if is("decimal numeric number dec") && precision <= 38 && scale <= precision => {
            decimal(precision, scale)
        }
        [precision] if is("decimal numeric number dec") && precision <= 38 => decimal(precision, 0),
        [] if is("decimal numeric number dec") => match dialect {
            Dialect::MySql => decimal(10, 0),
            Dialect::SqlServer | Dialect::Redshift => decimal(18, 0),
            Dialect::Snowflake => decimal(38, 0),
            _ => decimal(38, 18),
        },
        [] if is("money smallmoney") && dialect == Dialect::SqlServer => decimal(19, 4),
        [] | [1] if is("boolean bool bit") && !varying => plain("boolean", Kind::Bool),
        _ if is("char character nchar bpchar varchar nvarchar varchar2 nvarchar2") => {
            let pads = is("char character nchar bpchar") && !varying && dialect != Dialect::MySql;
            SqlType { length: sizes.first().copied(), castable: !pads, ..plain("string", Kind::Text) }
        }
        _ if is("text ntext tinytext mediumtext longtext clob nclob string") => plain("string", Kind::Text),
        _ if is("uuid uniqueidentifier json jsonb xml enum time") => stored("string", Kind::Text),
        [] if is("date") && dialect == Dialect::Oracle => plain("timestamp", Kind::Timestamp),
        [] if is("date") => plain("date", Kind::Date),
        _ if is("timestamp rowversion") && dialect == Dialect::SqlServer => return None,
        [] if is("timestamp datetime2") && !zoned => plain("timestamp", Kind::Timestamp),
        _ if is("timestamp timestamptz datetime datetime2 smalldatetime") => stored("timestamp", Kind::Timestamp),
        [] | [4] if is("year") => stored("smallint", Kind::Int),
        _ if is("bytea blob tinyblob mediumblob longblob binary varbinary image raw") => {
            stored("binary", Kind::Unknown)
        }
        _ => return None,
    })
}
