//! Statements. The runtime takes INSERT, UPDATE and DELETE apart again, so each has one fixed shape.

use decant_ir::Dialect;
use sqlparser::ast::*;
use sqlparser::parser::Parser;
use sqlparser::tokenizer::Token;

use crate::tokens::{self, Cursor, is, listed};
use crate::translator::{Translator, commas, name, parts, quoted};
use crate::{Allowed, ddl, holes, refuse};

impl Translator<'_> {
    /// The Spark statements for one statement of the source.
    pub fn statement(&mut self, tokens: &[Token]) -> Allowed<Vec<String>> {
        let mut cursor = Cursor(tokens);
        let texts = if means_nothing(tokens) {
            Vec::new()
        } else if cursor.all("alter table") {
            self.alter(cursor)?
        } else if cursor.all("create unique") {
            self.unique_index(cursor)?
        } else if cursor.all("create table") {
            vec![self.create(cursor)?]
        } else if cursor.at("select with insert update delete truncate")
            || cursor.take(&Token::LParen)
            || cursor.all("drop table")
        {
            self.parsed(&tokens::parse(self.dialect, tokens, Parser::parse_statement)?)?
        } else {
            return refuse(opening(tokens));
        };
        self.check_qualifiers()?;
        Ok(texts)
    }

    fn parsed(&mut self, statement: &Statement) -> Allowed<Vec<String>> {
        match statement {
            Statement::Query(query) => Ok(vec![self.query(query)?]),
            Statement::Insert(insert) => Ok(vec![self.insert(insert)?]),
            Statement::Update(update) => Ok(vec![self.update(update)?]),
            Statement::Delete(delete) => Ok(vec![self.delete(delete)?]),
            Statement::Truncate(Truncate { table_names, partitions: None, if_exists: false, cascade, .. })
                if *cascade != Some(CascadeOption::Cascade) =>
            {
                table_names
                    .iter()
                    .map(|table| Ok(format!("DELETE FROM {}", self.written(&parts(&table.name)?)?)))
                    .collect()
            }
            // CASCADE drops views and constraints, of which the lakehouse has none.
            Statement::Drop { object_type: ObjectType::Table, if_exists, names, temporary: false, .. } => {
                let guard = if *if_exists { "IF EXISTS " } else { "" };
                names.iter().map(|table| Ok(format!("DROP TABLE {guard}{}", self.written(&parts(table)?)?))).collect()
            }
            _ => refuse("TRUNCATE with CASCADE or of a partition"),
        }
    }

    fn insert(&mut self, insert: &Insert) -> Allowed<String> {
        let Insert {
            or: None,
            ignore: false,
            table: TableObject::TableName(table),
            by_name: false,
            overwrite: false,
            source: Some(source),
            partitioned: None,
            overriding: None,
            on: None,
            returning: None,
            output: None,
            replace_into: false,
            multi_table_insert_type: None,
            ..
        } = insert
        else {
            return refuse("an INSERT that handles conflicts or returns rows");
        };
        let target = self.written(&parts(table)?)?;
        let columns = commas(&insert.columns, column)?;
        let columns = if columns.is_empty() { columns } else { format!(" ({columns})") };
        Ok(format!("INSERT INTO {target}{columns}\n{}", self.query(source)?))
    }

    fn update(&mut self, update: &Update) -> Allowed<String> {
        let Update { returning: None, output: None, or: None, limit: None, .. } = update else {
            return refuse("an UPDATE with LIMIT or RETURNING");
        };
        let others = match &update.from {
            Some(UpdateTableFromKind::AfterSet(from) | UpdateTableFromKind::BeforeSet(from)) => &from[..],
            None => &[],
        };
        let (target, called) = if self.dialect == Dialect::SqlServer && !others.is_empty() {
            self.named_target(&update.table.to_string(), others)?
        } else {
            self.target(&update.table, others)?
        };
        let mut assigned = Vec::new();
        let assignments = commas(&update.assignments, |assignment| {
            let AssignmentTarget::ColumnName(assignee) = &assignment.target else {
                return refuse("an assignment to several columns");
            };
            if let [.., owner, _] = parts(assignee)?[..]
                && !name(owner)?.eq_ignore_ascii_case(&called)
            {
                return refuse("a change of a joined table");
            }
            self.usage = Default::default();
            let (assignee, value) = (column(assignee)?, self.expr(&assignment.value)?);
            // MySQL assigns from left to right.
            let sees_new =
                self.usage.columns.iter().any(|used| assigned.contains(used)) || value.text.contains("SELECT");
            if self.dialect == Dialect::MySql && !assigned.is_empty() && sees_new {
                return refuse("an assignment that reads an earlier one");
            }
            assigned.push(assignee.to_lowercase());
            Ok(format!("{assignee} = {}", value.text))
        })?;
        Ok(format!("UPDATE {target}\nSET {assignments}{}", self.filter("WHERE", update.selection.as_ref())?))
    }

    fn delete(&mut self, delete: &Delete) -> Allowed<String> {
        let (FromTable::WithFromKeyword(from) | FromTable::WithoutKeyword(from)) = &delete.from;
        let Delete { returning: None, output: None, limit: None, .. } = delete else {
            return refuse("a DELETE with LIMIT or RETURNING");
        };
        let (target, _) = match (&delete.tables[..], &from[..], &delete.using) {
            ([], [table], None) => self.target(table, &[])?,
            ([], [table], Some(others)) if self.is_postgres() => self.target(table, others)?,
            ([table], from, None) => self.named_target(&table.to_string(), from)?,
            _ => return refuse("a change of a joined table"),
        };
        Ok(format!("DELETE FROM {target}{}", self.filter("WHERE", delete.selection.as_ref())?))
    }

    /// The table that is changed with those that are joined to it, and what the statement calls it.
    fn target(&mut self, first: &TableWithJoins, others: &[TableWithJoins]) -> Allowed<(String, String)> {
        let (table, called) = self.table(&first.relation)?;
        let mut text = format!("{} AS {called}{}", self.written(&table)?, self.joins(&first.joins)?);
        for other in others {
            text += &format!(", {}", self.joined(other)?);
        }
        let drops_rows = text.contains("\nRIGHT JOIN") || text.contains("\nFULL JOIN");
        if drops_rows { refuse("a change through a right or full join") } else { Ok((text, called)) }
    }

    /// The same, where the statement names the first of its tables once more.
    fn named_target(&mut self, named: &str, from: &[TableWithJoins]) -> Allowed<(String, String)> {
        let is_first = |first: &TableWithJoins| match &first.relation {
            TableFactor::Table { name, alias, .. } => alias
                .iter()
                .map(|alias| alias.name.to_string())
                .chain([name.to_string()])
                .any(|own| own.eq_ignore_ascii_case(named)),
            _ => false,
        };
        match from {
            [first, others @ ..] if is_first(first) => self.target(first, others),
            _ => refuse("a change of a joined table"),
        }
    }

    fn create(&mut self, mut cursor: Cursor) -> Allowed<String> {
        let guard = if cursor.all("if not exists") { "IF NOT EXISTS " } else { "" };
        let Some(parts) = cursor.name() else { return refuse(tokens::UNPARSED) };
        let head = format!("CREATE TABLE {guard}{}", self.written(&parts)?);
        if cursor.any("as") {
            let query = tokens::parse(self.dialect, cursor.0, Parser::parse_query)?;
            return Ok(format!("{head} USING DELTA AS\n{}", self.query(&query)?));
        }
        if cursor.0.iter().any(|token| holes::within(&token.to_string())) {
            return refuse("a variable in a table's definition");
        }
        let table = ddl::definition(self.dialect, &parts, &mut cursor);
        let Some(table) = table.filter(|_| !cursor.0.iter().any(|token| is(token, "select insert create"))) else {
            return refuse("this form of CREATE TABLE");
        };
        if let Some(pin) = table.pins.first() {
            return refuse(pin);
        }
        let columns = commas(&table.columns, |column| {
            let kind =
                column.length.map_or_else(|| column.spark_type.to_uppercase(), |length| format!("VARCHAR({length})"));
            Ok(format!("{} {kind}{}", name(&column.name)?, if column.nullable { "" } else { " NOT NULL" }))
        })?;
        let generated: Vec<&str> = table.columns.iter().filter(|c| c.generated).map(|c| c.name.as_str()).collect();
        let defaults: serde_json::Map<_, _> =
            table.columns.iter().filter_map(|c| Some((c.name.clone(), c.default.clone()?.into()))).collect();
        let properties = [
            ("key", table.key.join(",")),
            ("unique", table.unique.iter().map(|columns| columns.join(",")).collect::<Vec<_>>().join(";")),
            ("generated", generated.join(",")),
            (
                "defaults",
                if defaults.is_empty() { String::new() } else { serde_json::Value::from(defaults).to_string() },
            ),
        ];
        let set = properties.iter().filter(|(_, value)| !value.is_empty());
        let properties = commas(set, |(key, value)| Ok(format!("'decant.{key}' = {}", quoted(value))))?;
        // Only with column mapping does Delta allow these in a name.
        let is_odd = table
            .columns
            .iter()
            .any(|column| column.name.contains([' ', ',', ';', '{', '}', '(', ')', '=', '\t', '\n']));
        let mapping = if is_odd { "'delta.columnMapping.mode' = 'name'" } else { "" };
        let properties =
            [&properties, mapping].into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(", ");
        let properties = if properties.is_empty() { properties } else { format!("\nTBLPROPERTIES ({properties})") };
        Ok(format!("{head} ({columns})\nUSING DELTA{properties}"))
    }
}

fn column(column: &ObjectName) -> Allowed<String> {
    name(parts(column)?.last().unwrap_or(&""))
}

/// Whether a statement only tunes the database or the session in a way that no row shows.
fn means_nothing(tokens: &[Token]) -> bool {
    // SQL Server needs no semicolon between statements.
    let goes_on = tokens
        .iter()
        .skip(1)
        .any(|token| is(token, "select insert update delete truncate exec execute drop create alter"));
    let starts = |words| Cursor(tokens).all(words);
    let mut setting = Cursor(tokens);
    let harmless_setting = setting.any("set")
        && !tokens.contains(&Token::Comma)
        && {
            setting.any("session global");
            let is_timeout =
                matches!(setting.0.first(), Some(Token::Word(word)) if word.value.to_lowercase().ends_with("_timeout"));
            is_timeout || setting.at(
            "names nocount foreign_key_checks local_infile client_encoding work_mem sql_safe_updates sql_log_bin unique_checks \
             maintenance_work_mem synchronous_commit client_min_messages default_tablespace max_allowed_packet \
             max_heap_table_size tmp_table_size sort_buffer_size join_buffer_size group_concat_max_len",
        )
        };
    let upkeep = [
        "create index",
        "create nonclustered index",
        "create clustered index",
        "optimize table",
        "update statistics",
        "comment on",
        "create schema",
        "drop index",
        "alter index",
        "compute stats",
        "invalidate metadata",
    ];
    // Impala's, which reloads what it knows of a table's files.
    let mut refreshed = Cursor(tokens);
    let is_reload = refreshed.any("refresh") && refreshed.name().is_some() && refreshed.0.is_empty();
    !goes_on
        && (harmless_setting
            || is_reload
            || upkeep.into_iter().any(starts)
            || Cursor(tokens).at("analyze analyse vacuum reindex"))
}

/// Names a statement by its first keywords.
fn opening(tokens: &[Token]) -> String {
    let verbs = "create alter drop call exec execute begin commit rollback set use merge replace load copy grant revoke \
                 declare do if lock refresh show rename start";
    let nouns =
        "table view procedure function trigger index unique sequence schema database temporary temp materialized";
    let known = |token: &&Token| is(token, verbs) || is(token, nouns);
    let words: Vec<String> =
        tokens.iter().take(2).take_while(known).map(|word| word.to_string().to_uppercase()).collect();
    match tokens.first() {
        Some(Token::Word(word)) if holes::within(&word.value) => "a statement that is built while the job runs".into(),
        _ if words.is_empty() || !listed(&words[0], verbs) => tokens::UNPARSED.into(),
        _ => format!("the statement {}", words.join(" ")),
    }
}
