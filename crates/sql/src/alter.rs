//! Changes to a table's definition. The runtime takes each apart again, so each has one fixed shape.

use sqlparser::tokenizer::Token;

use crate::tokens::Cursor;
use crate::translator::{Translator, commas, name};
use crate::{Allowed, Table, TableName, ddl, holes, refuse};

const BEYOND: &str = "this form of ALTER TABLE";

impl Translator<'_> {
    /// From after `ALTER TABLE`.
    pub fn alter(&mut self, mut cursor: Cursor) -> Allowed<Vec<String>> {
        cursor.any("only");
        let Some(parts) = cursor.name() else { return refuse(BEYOND) };
        if cursor.0.iter().any(|token| holes::within(&token.to_string()))
            && !cursor.0.iter().any(|token| crate::tokens::is(token, "references"))
        {
            return refuse("a variable in a table's definition");
        }
        let changes = cursor.items().into_iter().map(|change| self.change(change)).collect::<Allowed<Vec<_>>>()?;
        changes.concat().iter().map(|change| Ok(format!("ALTER TABLE {} {change}", self.written(&parts)?))).collect()
    }

    /// From after `CREATE UNIQUE`.
    pub fn unique_index(&mut self, mut cursor: Cursor) -> Allowed<Vec<String>> {
        let table = cursor.seek("on").then(|| cursor.name()).flatten();
        let columns = ddl::key_columns(&mut cursor).filter(|_| !cursor.seek("where"));
        match table.zip(columns) {
            Some((table, columns)) => Ok(vec![format!("ALTER TABLE {} {}", self.written(&table)?, unique(&columns)?)]),
            None => refuse("a unique index on an expression or on some rows"),
        }
    }

    fn change(&self, mut change: Cursor) -> Allowed<Vec<String>> {
        let _ = change.all("with check") || change.all("with nocheck");
        let is_upkeep =
            ["owner to", "disable keys", "enable keys", "drop index", "drop foreign key", "drop constraint"];
        // A key that is dropped by its name goes on being enforced, so rows that break it fail.
        if is_upkeep.into_iter().any(|words| change.all(words)) {
            return Ok(Vec::new());
        }
        if change.any("add") {
            change.any("column");
            return self.added(change);
        }
        let drops = change.any("drop");
        if !(drops || change.any("rename")) || change.at("to as primary key index partition if") {
            return refuse(BEYOND);
        }
        change.any("column");
        let (old, new) = (change.word(), change.any("to").then(|| change.word()).flatten());
        match (old, new) {
            _ if !change.0.is_empty() => refuse(BEYOND),
            (Some(old), None) if drops => Ok(vec![format!("DROP COLUMN {}", name(old)?)]),
            (Some(old), Some(new)) if !drops => Ok(vec![format!("RENAME COLUMN {} TO {}", name(old)?, name(new)?)]),
            _ => refuse(BEYOND),
        }
    }

    /// Columns and constraints.
    fn added(&self, mut added: Cursor) -> Allowed<Vec<String>> {
        let is_placed = added.0.iter().any(|token| crate::tokens::is(token, "first after if"));
        let nameless = TableName { schema: None, name: String::new() };
        let mut table =
            Table { name: nameless, columns: Vec::new(), key: Vec::new(), unique: Vec::new(), pins: Vec::new() };
        let items = if added.0.first() == Some(&Token::LParen) { added.list() } else { Some(vec![added]) };
        let is_read = items
            .is_some_and(|items| items.into_iter().all(|item| ddl::element(self.dialect, item, &mut table).is_some()));
        if let Some(pin) = table.pins.first() {
            return refuse(pin);
        }
        if !is_read
            || is_placed
            || table.columns.iter().any(|column| column.default.is_some() || !(column.nullable || column.generated))
        {
            return refuse(BEYOND);
        }
        let columns = table.columns.iter().map(|column| {
            let verb = if column.generated { "ADD NUMBERED" } else { "ADD COLUMN" };
            Ok(format!("{verb} {} {}", name(&column.name)?, column.spark_type.to_uppercase()))
        });
        let keys = [&table.key].into_iter().filter(|key| !key.is_empty()).chain(&table.unique);
        columns.chain(keys.map(|key| unique(key))).collect()
    }
}

fn unique(columns: &[String]) -> Allowed<String> {
    Ok(format!("ADD UNIQUE ({})", commas(columns, |column| name(column))?))
}
