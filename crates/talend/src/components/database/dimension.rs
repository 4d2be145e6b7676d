//! tDBSCD.

use decant_ir::{DateSyntax, Dimension, Expr, OpKind, Prim, TableColumn, Type, WriteMode};

use super::connection::login;
use super::output::{preparation, target};
use super::types::table_column;
use crate::model::Column;
use crate::rows::Rows;
use crate::step::Step;
use crate::{Result, invalid, unsupported};

/// The columns of the table that the component writes, as they are asked for.
struct Layout<'r, 'a> {
    schema: Vec<Column<'a>>,
    input: &'r Rows<'a>,
    dialect: decant_ir::Dialect,
    columns: Vec<(&'a str, TableColumn)>,
}

impl Layout<'_, '_> {
    /// Gives the column's index. It is filled by the input's column `source`, or else by the load itself.
    fn add(&mut self, name: &str, source: Option<&str>) -> Result<usize> {
        if let Some(index) = self.columns.iter().position(|(known, _)| *known == name) {
            return Ok(index);
        }
        let declared = self.schema.iter().find(|column| column.name == name);
        let declared = declared.ok_or_else(|| invalid(format_args!("its schema has no column `{name}`")))?;
        let source = source.map(|source| self.input.member(source)).transpose()?.map(|member| member.column.clone());
        let column = table_column(declared, source, self.dialect)?;
        self.columns.push((declared.name, TableColumn { key: false, insert: true, update: true, ..column }));
        Ok(self.columns.len() - 1)
    }

    fn listed(&mut self, step: &Step<'_, '_>, table: &str, option: &str) -> Result<Vec<usize>> {
        let rows = step.settings.table(table);
        let names = rows.iter().map(|row| row.get("NAME")).filter(|_| step.settings.is_on_by_default(option));
        names.map(|name| self.add(name, Some(name))).collect()
    }
}

fn versions(step: &mut Step<'_, '_>, layout: &mut Layout<'_, '_>, dimension: &mut Dimension) -> Result<()> {
    let settings = &step.settings;
    let mut own = |setting: &str, option: &str| {
        settings.is_on(option).then(|| layout.add(settings.raw(setting), None)).transpose()
    };
    (dimension.start, dimension.end) = (own("L2_STARTDATE_FIELD", "USE_L2")?, own("L2_ENDDATE_FIELD", "USE_L2")?);
    dimension.active = own("L2_ACTIVE_FIELD", "USE_L2_ACTIVE")?;
    dimension.version = own("L2_VERSION_FIELD", "USE_L2_VERSION")?;
    if settings.raw("L2_STARTDATE_VALUE") == "INPUT_FIELD" {
        dimension.changed_at = Some(layout.input.member(settings.raw("L2_STARTDATE_INPUT_FIELD"))?.column.clone());
    }
    if settings.raw("L2_ENDDATE_VALUE") == "FIXED_VALUE" {
        let [year, time] =
            ["L2_ENDDATE_FIXED_VALUE", "L2_ENDDATE_TIME_DETAILS"].map(|name| settings.raw(name).trim_matches('"'));
        if year.parse::<u16>().is_err() {
            return Err(unsupported("a computed year for the end of current versions"));
        }
        let text = format!("{year}-01-01 {}", if time.is_empty() { "12:00:00" } else { time });
        let arguments = [text.as_str(), "yyyy-MM-dd HH:mm:ss", DateSyntax::Prefix.name()].map(Expr::text);
        let arguments: Vec<Expr> = arguments.into_iter().chain([Expr::bool(true)]).collect();
        dimension.open_end = Some(Expr::prim(Prim::ParseDate, arguments, Type::Timestamp));
    }
    Ok(())
}

pub fn convert(step: &mut Step<'_, '_>) -> Result<()> {
    let (login, input) = (login(step)?, step.input()?);
    let mut layout = Layout { schema: step.node.schema(), input: &input, dialect: login.dialect, columns: Vec::new() };
    let mut dimension = Dimension { only_current: step.settings.is_on("ONLY_UPDATE_ACTIVE"), ..Dimension::default() };
    let surrogate = step.settings.raw("SURROGATE_KEY");
    match step.settings.raw("SK_CREATION") {
        "TABLE_MAX" => dimension.surrogate = Some(layout.add(surrogate, None)?),
        "INPUT_FIELD" => _ = layout.add(surrogate, Some(step.settings.raw("SK_INPUT_FIELD")))?,
        "AUTO_INCREMENT" => {
            let index = layout.add(surrogate, None)?;
            layout.columns[index].1.generated = true;
        }
        other => return Err(unsupported(format_args!("a surrogate key from {other}"))),
    }
    let keys = layout.listed(step, "SOURCE_KEYS", "")?;
    if keys.is_empty() {
        return Err(invalid("it has no source key"));
    }
    for index in keys {
        let column = &mut layout.columns[index].1;
        (column.key, column.null_matches) = (true, step.settings.is_on("SOURCE_KEY_INC_NULL"));
    }
    layout.listed(step, "L0_FIELDS", "USE_L0")?;
    dimension.overwrite = layout.listed(step, "L1_FIELDS", "USE_L1")?;
    dimension.versioned = layout.listed(step, "L2_FIELDS", "USE_L2")?;
    if step.settings.is_on("USE_L2") {
        versions(step, &mut layout, &mut dimension)?;
    }
    for row in step.settings.table("L3_FIELDS").iter().filter(|_| step.settings.is_on("USE_L3")) {
        let current = layout.add(row.get("CURRENT_VALUE"), Some(row.get("CURRENT_VALUE")))?;
        dimension.previous.push((current, layout.add(row.get("PREV_VALUE"), None)?));
    }
    if dimension.end.is_some() && !dimension.previous.is_empty() {
        return Err(unsupported("types 2 and 3 together"));
    }
    let unused: Vec<&str> =
        step.settings.left_over().into_iter().filter(|name| name.contains("L2_") || name.starts_with("SK_")).collect();
    step.settings.ignore(&unused);
    step.settings.ignore(&["USE_SAVE_MEM_MODE", "DEBUG", "MAP"]);

    let prepare = preparation(step, "TABLE_ACTION")?;
    let mut write = target(step, login, layout.columns.into_iter().map(|(_, column)| column).collect(), prepare)?;
    (write.mode, write.strict) = (WriteMode::Dimension(Box::new(dimension)), step.settings.is_on("DIE_ON_ERROR"));
    step.emit(OpKind::WriteTable(write), [input.port.clone()], []);
    Ok(())
}
