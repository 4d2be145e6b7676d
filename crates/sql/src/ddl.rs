//! Tables from the scripts that dump tools write.
//!
//! These scripts are full of storage clauses that the parser does not know, so definitions are read from tokens.

use decant_ir::Dialect;
use sqlparser::parser::Parser;
use sqlparser::tokenizer::Token;

use crate::tokens::{self, Cursor, is, listed};
use crate::translator::Translator;
use crate::{Column, Table, TableName, holes, types};

/// The tables that a script creates, with what it adds to them later. Statements that cannot be read are skipped.
pub fn tables(dialect: Option<Dialect>, ddl: &str) -> Vec<Table> {
    let dialect = dialect.unwrap_or_else(|| guess(ddl));
    let mut tables = Vec::new();
    for chunk in chunks(ddl) {
        // A routine's body may not tokenise, and then its first lines are enough.
        let head = || tokens::read(dialect, &chunk.lines().take(3).collect::<Vec<_>>().join("\n"));
        let tokens = tokens::read(dialect, &chunk).or_else(head).unwrap_or_default();
        for statement in tokens::statements(&tokens) {
            apply(dialect, Cursor(statement), &mut tables);
        }
    }
    tables
}

fn guess(ddl: &str) -> Dialect {
    let upper = ddl.to_uppercase();
    let signs = [
        (Dialect::Postgres, &["POSTGRESQL DATABASE DUMP"][..]),
        (Dialect::MySql, &["TABLE `", "EXISTS `", "AUTO_INCREMENT", "ENGINE="]),
        (Dialect::SqlServer, &["TABLE [", "\nGO\n", "\nGO\r", "NVARCHAR("]),
        (Dialect::Oracle, &["VARCHAR2", " NUMBER("]),
        (Dialect::Sqlite, &["AUTOINCREMENT"]),
    ];
    let found = signs.iter().find(|(_, signs)| signs.iter().any(|sign| upper.contains(sign)));
    found.map_or(Dialect::Postgres, |(dialect, _)| *dialect)
}

/// The runs of lines that start with CREATE or ALTER. Rows and client commands lie between them.
fn chunks(ddl: &str) -> Vec<String> {
    let mut chunks: Vec<String> = Vec::new();
    let (mut open, mut in_rows) = (false, false);
    for line in ddl.trim_start_matches('\u{feff}').lines().map(str::trim) {
        if in_rows || (line.starts_with("COPY ") && line.ends_with("stdin;")) {
            in_rows = line != "\\.";
            continue;
        }
        // mysqldump wraps triggers in comments that only MySQL runs.
        let line = line.find("/*!50003 TRIGGER").map_or(line.to_owned(), |at| format!("CREATE{}", &line[at + 8..]));
        let mut words = line.split_whitespace();
        let (first, second) = (words.next().unwrap_or(""), words.next().unwrap_or(""));
        if listed(first, "create") || (listed(first, "alter") && listed(second, "table")) {
            chunks.push(String::new());
            open = true;
        }
        open &= !listed(&line, "go /") && !listed(first, "insert");
        if let Some(chunk) = chunks.last_mut().filter(|_| open) {
            chunk.extend([&line, "\n"]);
            open = !line.ends_with(';');
        }
    }
    chunks
}

fn apply(dialect: Dialect, mut cursor: Cursor, tables: &mut Vec<Table>) -> Option<()> {
    if cursor.all("alter table") {
        while cursor.any("if exists only") {}
        let table = find(tables, &cursor.name()?)?;
        cursor.items().into_iter().for_each(|change| _ = alter(dialect, change, table));
        return Some(());
    }
    cursor.any("create").then_some(())?;
    while cursor.any("or replace alter unlogged editionable constraint") {}
    if cursor.any("table") {
        cursor.all("if not exists");
        let table = definition(dialect, &cursor.name()?, &mut cursor)?;
        tables.retain(|earlier| earlier.name != table.name);
        tables.push(table);
    } else if cursor.any("unique") {
        cursor.seek("on");
        cursor.any("only");
        let table = find(tables, &cursor.name()?)?;
        unique(&mut cursor, table);
    } else if cursor.at("trigger rule definer") && (cursor.any("rule") || cursor.seek("trigger")) {
        let trigger = cursor.name()?.last()?.to_string();
        cursor.seek("on");
        if cursor.any("insert update delete") {
            cursor.any("to");
        }
        find(tables, &cursor.name()?)?.pins.push(format!("the trigger {trigger}"));
    }
    Some(())
}

fn find<'t>(tables: &'t mut [Table], parts: &[&str]) -> Option<&'t mut Table> {
    let TableName { schema, name } = holes::table_name(parts);
    tables.iter_mut().rev().find(|table| {
        let schemas = table.name.schema.as_ref().zip(schema.as_ref());
        table.name.name.eq_ignore_ascii_case(&name) && schemas.is_none_or(|(a, b)| a.eq_ignore_ascii_case(b))
    })
}

/// Takes the list of columns and constraints that follows a table's name.
pub fn definition(dialect: Dialect, name: &[&str], cursor: &mut Cursor) -> Option<Table> {
    let name = holes::table_name(name);
    let mut table = Table { name, columns: Vec::new(), key: Vec::new(), unique: Vec::new(), pins: Vec::new() };
    for item in cursor.list()?.into_iter().filter(|item| !item.0.is_empty()) {
        element(dialect, item, &mut table)?;
    }
    let mut options = *cursor;
    if options.seek("collate") {
        options.take(&Token::Eq);
        collation(dialect, &mut options, &mut table);
    }
    if cursor.0.iter().any(|token| is(token, "inherits")) {
        table.pins.push("table inheritance".into());
    }
    // SQLite numbers the rows in a lone integer key.
    if let (Dialect::Sqlite, [key]) = (dialect, &table.key.clone()[..]) {
        let column = column(&mut table, key)?;
        column.generated |= column.spark_type == "bigint";
    }
    Some(table).filter(|table| !table.columns.is_empty())
}

fn column<'t>(table: &'t mut Table, name: &str) -> Option<&'t mut Column> {
    table.columns.iter_mut().find(|column| column.name.eq_ignore_ascii_case(name))
}

fn alter(dialect: Dialect, mut cursor: Cursor, table: &mut Table) -> Option<()> {
    let _ = cursor.all("with check") || cursor.all("with nocheck");
    if cursor.any("add") {
        cursor.any("column");
        return cursor.list().unwrap_or(vec![cursor]).into_iter().try_for_each(|item| element(dialect, item, table));
    }
    cursor.any("alter modify").then_some(())?;
    cursor.any("column");
    let mut cursor = cursor.list().and_then(|items| items.first().copied()).unwrap_or(cursor);
    let name = cursor.word()?;
    if cursor.any("set add") || cursor.at("not default") {
        options(dialect, cursor, name, table)
    } else {
        typed(dialect, cursor, name, table)
    }
}

/// A column or a constraint.
pub fn element(dialect: Dialect, mut cursor: Cursor, table: &mut Table) -> Option<()> {
    if cursor.any("constraint") && !cursor.at("primary unique foreign check") {
        cursor.word();
    }
    if cursor.all("primary key") {
        let key = key_columns(&mut cursor)?;
        set_key(table, key);
    } else if cursor.any("unique") {
        unique(&mut cursor, table);
    } else if cursor.all("foreign key") {
        cascade(cursor, table);
    } else if cursor.any("check exclude") {
        table.pins.push("a CHECK constraint".into());
    } else if cursor.any("default") {
        let value = cursor.until("for");
        cursor.any("for");
        default(dialect, value, cursor.word()?, table)?;
    } else if cursor.at("like") {
        return None;
    } else if !(matches!(dialect, Dialect::MySql | Dialect::SqlServer) && cursor.at("key index fulltext spatial")) {
        let name = cursor.word()?;
        typed(dialect, cursor, name, table)?;
    }
    Some(())
}

/// Adds or replaces a column.
fn typed(dialect: Dialect, mut cursor: Cursor, name: &str, table: &mut Table) -> Option<()> {
    let mut new = Column {
        name: name.into(),
        spark_type: "string".into(),
        nullable: true,
        default: None,
        generated: false,
        length: None,
    };
    match types::read(dialect, &mut cursor) {
        Some(found) => (new.spark_type, new.length, new.generated) = (found.spark, found.length, found.serial),
        None => table.pins.push(format!("the type of the column {name}")),
    }
    match column(table, name) {
        Some(old) => *old = new,
        None => table.columns.push(new),
    }
    options(dialect, cursor, name, table)
}

fn options(dialect: Dialect, mut cursor: Cursor, name: &str, table: &mut Table) -> Option<()> {
    let ends_default = "not null primary unique references check constraint comment on collate auto_increment enable";
    while !cursor.0.is_empty() {
        if cursor.all("not null") {
            column(table, name)?.nullable = false;
        } else if cursor.all("primary key") {
            set_key(table, vec![name.into()]);
        } else if cursor.any("unique") {
            table.unique.push(vec![name.into()]);
        } else if cursor.all("as identity") || cursor.any("auto_increment autoincrement identity") {
            numbered(&mut cursor, name, table)?;
        } else if cursor.any("default") {
            default(dialect, cursor.until(ends_default), name, table)?;
        } else if cursor.any("references") {
            cascade(cursor, table);
        } else if cursor.any("check") {
            table.pins.push("a CHECK constraint".into());
        } else if cursor.any("collate") {
            collation(dialect, &mut cursor, table);
        } else if cursor.any("as") || (cursor.all("on update") && !cursor.at("no restrict cascade set")) {
            table.pins.push(format!("the computed column {name}"));
        } else if !cursor.all("by default") && !cursor.all("set default") && cursor.list().is_none() {
            cursor.next();
        }
    }
    Some(())
}

/// Marks an identity column. Numbers go on from the highest in the table, in steps of 1.
fn numbered(cursor: &mut Cursor, name: &str, table: &mut Table) -> Option<()> {
    let is_one = |token: Option<&Token>| matches!(token, Some(Token::Number(digits, _)) if digits == "1");
    let usual = cursor.list().unwrap_or_default().into_iter().all(|mut item| {
        let mut start = item;
        match item.0 {
            [only] => is_one(Some(only)),
            _ => {
                (!start.seek("start with") || is_one(start.next()))
                    && (!item.seek("increment by") || is_one(item.next()))
            }
        }
    });
    if !usual {
        table.pins.push(format!("the start or step of the identity column {name}"));
    }
    column(table, name).map(|column| column.generated = true)
}

fn default(dialect: Dialect, value: &[Token], name: &str, table: &mut Table) -> Option<()> {
    let column = column(table, name)?;
    if value.iter().any(|token| is(token, "nextval")) {
        column.generated = true;
        return Some(());
    }
    // The column's own type converts a literal, so PostgreSQL's cast of one says nothing.
    let value = match value {
        [Token::SingleQuotedString(_), Token::DoubleColon, ..] if !value.contains(&Token::StringConcat) => &value[..1],
        [null, ..] if is(null, "null") => return Some(()),
        [Token::SingleQuotedByteStringLiteral(bit)] => &[Token::Number(bit.clone(), false)],
        [clock, Token::LParen, Token::Number(..), Token::RParen] if is(clock, "current_timestamp") => &value[..1],
        _ => value,
    };
    let translated =
        tokens::parse(dialect, value, Parser::parse_expr).and_then(|value| Translator::new(dialect, &[]).expr(&value));
    // Only the runtime's `execute` knows the pseudo-functions, and a default must run anywhere.
    let marked = |text: &str| {
        !text.starts_with('\'')
            && ["_text(", "_case(", "whole(", "as_integer(", "number(", "collated(", "only_", "quotient("]
                .iter()
                .any(|f| text.contains(f))
    };
    match translated {
        Ok(value) if !marked(&value.text) => column.default = Some(value.text),
        _ => table.pins.push(format!("the default of the column {name}")),
    }
    Some(())
}

fn set_key(table: &mut Table, key: Vec<String>) {
    for name in &key {
        if let Some(column) = column(table, name) {
            column.nullable = false;
        }
    }
    table.key = key;
}

/// The columns of the next list, unless one is an expression or a prefix.
pub fn key_columns(cursor: &mut Cursor) -> Option<Vec<String>> {
    while *cursor.0.first()? != Token::LParen {
        cursor.next();
    }
    let name = |mut item: Cursor| item.word().filter(|_| !item.0.contains(&Token::LParen)).map(str::to_owned);
    cursor.list()?.into_iter().map(name).collect()
}

fn unique(cursor: &mut Cursor, table: &mut Table) {
    match key_columns(cursor).filter(|_| !cursor.seek("where")) {
        Some(columns) if columns == table.key || table.unique.contains(&columns) => {}
        Some(columns) => table.unique.push(columns),
        None => table.pins.push("a unique index on an expression or on some rows".into()),
    }
}

fn cascade(cursor: Cursor, table: &mut Table) {
    if cursor.0.windows(2).any(|pair| is(&pair[0], "delete update") && is(&pair[1], "cascade set")) {
        table.pins.push("a foreign key that cascades".into());
    }
}

/// Pins a table whose text compares otherwise than the dialect's default does.
fn collation(dialect: Dialect, cursor: &mut Cursor, table: &mut Table) {
    let name = cursor.name().and_then(|parts| parts.last().map(|name| name.to_lowercase())).unwrap_or_default();
    let usual = match dialect {
        Dialect::MySql => name.ends_with("_ci") && !name.contains("_as_"),
        Dialect::SqlServer => name.ends_with("_ci_as"),
        _ => listed(&name, "default c posix binary using_nls_comp"),
    };
    let pin = format!("the collation {name}");
    if !usual && !table.pins.contains(&pin) {
        table.pins.push(pin);
    }
}
