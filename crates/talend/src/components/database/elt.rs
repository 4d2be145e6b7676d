//! The ELT components, which together make one `INSERT ... SELECT` that the database runs.

use decant_ir::{Command, CommandKind, Stmt};
use decant_source::xml::Element;

use super::connection::{dialect, login_as};
use crate::model::LinkKind;
use crate::step::Step;
use crate::{Result, invalid, unsupported};

/// Only a name that is written out is sure to be the one by which the map knows the table.
fn name<'a>(step: &Step<'_, 'a>, setting: &str) -> Result<&'a str> {
    let written = step.settings.raw(setting).trim();
    let inner = written.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).filter(|inner| !inner.contains('"'));
    inner.or(written.is_empty().then_some("")).ok_or_else(|| unsupported("a computed name of a table or schema"))
}

pub fn input(step: &mut Step<'_, '_>) -> Result<()> {
    step.settings.ignore(&["MAPPING"]);
    name(step, "ELT_TABLE_NAME").and(name(step, "ELT_SCHEMA_NAME")).map(|_| ())
}

pub fn map(step: &mut Step<'_, '_>) -> Result<()> {
    step.settings.ignore(&["MAP", "LINK_STYLE", "PREVIEW", "USE_HINT_OPTIONS", "HINT_OPTIONS"]);
    login_as(step, dialect(step)?, "CONNECTION").map(|_| ())
}

/// The `FROM` clause. Conditions that are no part of a join are added to `filters`.
fn tables(data: &Element<'_>, filters: &mut Vec<String>) -> Result<String> {
    let mut text = String::new();
    for table in data.all("InputTables") {
        let alias = table.attribute("alias").filter(|alias| !alias.is_empty());
        let mut joins = Vec::new();
        for entry in table.all("DBMapperTableEntries").filter(|entry| !entry.get("operator").is_empty()) {
            let owner = alias.unwrap_or(table.get("tableName"));
            let condition =
                format!("{owner}.{} {} {}", entry.get("name"), entry.get("operator"), entry.get("expression").trim());
            if entry.is_true("join") { &mut joins } else { &mut *filters }.push(condition);
        }
        let named = format!("{} {}", table.get("tableName"), alias.unwrap_or_default());
        text += &match (table.get("joinType"), joins.is_empty()) {
            ("NO_JOIN" | "", true) if text.is_empty() => named,
            ("NO_JOIN" | "", true) => format!(", {named}"),
            ("CROSS_JOIN", true) => format!("\nCROSS JOIN {named}"),
            (kind @ ("INNER_JOIN" | "LEFT_OUTER_JOIN" | "RIGHT_OUTER_JOIN" | "FULL_OUTER_JOIN"), false) => {
                format!("\n{} {named} ON {}", kind.replace('_', " "), joins.join(" AND "))
            }
            (kind, _) => return Err(unsupported(format_args!("the join {kind} with these conditions"))),
        };
    }
    Ok(text)
}

fn select(data: &Element<'_>, output: &Element<'_>) -> Result<String> {
    let mut filters = Vec::new();
    let from = tables(data, &mut filters)?;
    let values: Vec<&str> = output.all("DBMapperTableEntries").map(|entry| entry.get("expression").trim()).collect();
    if values.contains(&"") {
        return Err(unsupported("a column without an expression"));
    }
    let is_clause =
        |text: &&str| ["GROUP BY", "ORDER BY", "HAVING"].iter().any(|word| text.to_uppercase().starts_with(word));
    let written =
        output.all("FilterEntries").map(|entry| entry.get("expression").trim()).filter(|text| !text.is_empty());
    let (clauses, conditions): (Vec<&str>, Vec<&str>) = written.partition(is_clause);
    filters.extend(conditions.into_iter().map(str::to_owned));
    let filter = if filters.is_empty() { String::new() } else { format!("\nWHERE {}", filters.join(" AND ")) };
    Ok(format!("SELECT {}\nFROM {from}{filter} {}", values.join(", "), clauses.join(" ")))
}

pub fn output(step: &mut Step<'_, '_>) -> Result<()> {
    let (settings, graph) = (&step.settings, &step.job.graph);
    settings.ignore(&["MAPPING", "WHERE_CLAUSE", "DIFFERENT_TABLE_NAME", "ELT_TABLE_NAME", "ELT_SCHEMA_NAME"]);
    settings.ignore(&["MERGE_UPDATE_WHERE_STRING", "MERGE_UPDATE_DELETE_WHERE_STRING", "MERGE_INSERT_WHERE_STRING"]);
    settings.ignore(&["SCHEMA_UPDATE", "SCHEMA_INSERT"]);
    if settings.raw("DATA_ACTION") != "INSERT" || settings.get("TABLE_ACTION").is_some_and(|action| action != "NONE") {
        return Err(unsupported("an action other than an insert"));
    }
    let link = step.node.incoming.iter().map(|index| &graph.links[*index]).find(|link| link.kind == LinkKind::Table);
    let link = link.ok_or_else(|| invalid("no map leads to it"))?;
    let data =
        graph.nodes[link.source].element.child("nodeData").ok_or_else(|| unsupported("a map in an old format"))?;
    let mapped = data.all("OutputTables").find(|table| table.get("name") == link.element.get("metaname"));
    let query = select(data, mapped.ok_or_else(|| invalid("its map has no output for it"))?)?;
    if query.contains("context.") || query.contains(['"', '\\']) {
        return Err(unsupported("Java inside the map's SQL"));
    }
    let own = name(step, "ELT_TABLE_NAME")?;
    let table = if settings.is_on("USE_DIFFERENT_TABLE") { name(step, "DIFFERENT_TABLE_NAME")? } else { link.label };
    let schema = name(step, "ELT_SCHEMA_NAME")?;
    if !settings.is_on("USE_DIFFERENT_TABLE") && !own.is_empty() && !own.eq_ignore_ascii_case(table) {
        return Err(unsupported("a table whose name differs from that of its link"));
    }
    let columns: Vec<&str> =
        step.node.schema().iter().map(|column| column.stored_name).filter(|name| !name.is_empty()).collect();
    let table = if schema.is_empty() || table.contains('.') { table.to_owned() } else { format!("{schema}.{table}") };
    let text = step.job.redactor.value(&format!("INSERT INTO {table} ({})\n{query}", columns.join(", ")));
    let login = login_as(&mut Step::new(step.job, link.source), dialect(step)?, "CONNECTION")?;
    let (component, kind) =
        (step.node.name.clone(), CommandKind::Execute { text, parameters: Vec::new(), strict: true });
    step.title(3, format!("load {table}"));
    step.after([Stmt::Origin(component.clone()), Stmt::Database(Command { component, connection: login.id, kind })]);
    Ok(())
}
