//! tAggregateRow and tAggregateSortedRow.

use decant_ir::{Aggregate, Arith, Col, Comparison, Expr, Grouping, Measure, OpKind, Prim, Reduction, Type};
use decant_java::{JType, Typed};

use super::{Converter, Role};
use crate::model::Column;
use crate::rows::{Member, Rows, blank};
use crate::settings::Row;
use crate::step::Step;
use crate::{Result, unsupported};

pub const CONVERTERS: &[Converter] = &[
    Converter {
        name: "tAggregateRow",
        role: Role::Rows,
        convert: unsorted,
        doc: "count, distinct, sum, avg, min, max, first, last, list and std_dev, with Talend's nulls and financial precision. Groups come in the order of their first rows, not in hash order. Not: list (object), the overflow checks.",
    },
    Converter {
        name: "tAggregateSortedRow",
        role: Role::Rows,
        convert: sorted,
        doc: "Groups of neighbouring rows. As in Talend, the last group is lost when the row count is too high; when it is too low, the job fails.",
    },
];

/// The measures of one component, as they are asked for.
struct Grouped<'t, 's, 'a> {
    step: &'t mut Step<'s, 'a>,
    grouping: Grouping,
    measures: Vec<Measure>,
    financial: bool,
    separator: Expr,
}

impl Grouped<'_, '_, '_> {
    fn measure(&mut self, name: &str, function: Reduction, argument: Expr) -> Expr {
        if let Some(same) =
            self.measures.iter().find(|measure| measure.function == function && measure.argument == argument)
        {
            return same.column.expr();
        }
        let (ty, nullable) = match function {
            Reduction::Count | Reduction::CountDistinct { .. } => (Type::Int64, false),
            Reduction::NullAfterValue => (Type::Bool, false),
            Reduction::Join { .. } => (Type::Text, false),
            Reduction::SampleDeviation => (Type::Float64, true),
            _ => (argument.ty(), argument.nullable()),
        };
        let column = self.step.job.ids.column(name, ty, nullable);
        self.measures.push(Measure { column: column.clone(), function, argument });
        column.expr()
    }

    fn count(&mut self, name: &str, value: &Expr, skip_nulls: bool) -> Expr {
        let counted = if skip_nulls && value.nullable() { value.clone() } else { Expr::int(1) };
        self.measure(name, Reduction::Count, counted)
    }

    /// The operation's result, or `None` where Talend leaves the column blank because the types do not fit.
    fn operation(&mut self, row: &Row<'_>, member: &Member<'_>, output: &Column<'_>) -> Result<Option<Expr>> {
        let (name, value, skip_nulls) = (output.name, member.column.expr(), row.is_on("IGNORE_NULL"));
        let (to, sorted) = (output.ty()?.ir(), self.grouping == Grouping::Adjacent);
        let numbers = value.ty().is_number() && to.is_number();
        let same_type = member.ty.boxed() == output.ty()?.boxed();
        let origin = self.step.origin(name);
        Ok(Some(match row.get("FUNCTION") {
            "count" if to.is_number() || sorted => self.count(name, &value, skip_nulls),
            "distinct" if to.is_number() || sorted => {
                self.measure(name, Reduction::CountDistinct { null_is_a_value: !skip_nulls }, value)
            }
            "first" if same_type || sorted => self.measure(name, Reduction::First { skip_nulls }, value),
            "last" if same_type || sorted => self.measure(name, Reduction::Last { skip_nulls }, value),
            function @ ("min" | "max") if sorted || (same_type && ![Type::Bool, Type::Bytes].contains(&to)) => {
                let extreme =
                    self.measure(name, if function == "min" { Reduction::Min } else { Reduction::Max }, value.clone());
                if sorted || skip_nulls || !value.nullable() {
                    extreme
                } else {
                    // Talend compares each value with the one it has, so only leading nulls do no harm.
                    let fails = self.measure(&format!("{name} met null"), Reduction::NullAfterValue, value);
                    Expr::choose(fails, Expr::null(extreme.ty()).required(&origin), extreme)
                }
            }
            "list" if output.ty()? == JType::String => {
                let text = if skip_nulls { member.value().text_or_null()? } else { member.value().text()? };
                self.measure(name, Reduction::Join { separator: self.separator.clone(), distinct: false }, text)
            }
            "std_dev" if numbers => {
                let value = value.convert(Type::Float64);
                let deviation = self.measure(
                    name,
                    Reduction::SampleDeviation,
                    if skip_nulls { value } else { value.required(&origin) },
                );
                deviation.or_else(Expr::constant(decant_ir::Value::Float(f64::NAN), Type::Float64))
            }
            function @ ("sum" | "avg") if numbers => self.total(function == "avg", value, skip_nulls, output)?,
            function @ ("list_object" | "union") => return Err(unsupported(format_args!("the function {function}"))),
            _ => return Ok(None),
        }))
    }

    fn total(&mut self, average: bool, value: Expr, skip_nulls: bool, output: &Column<'_>) -> Result<Expr> {
        let (from, to, sorted) = (value.ty(), output.ty()?.ir(), self.grouping == Grouping::Adjacent);
        let origin = self.step.origin(output.name);
        let in_decimals = match sorted {
            true => from == Type::BigDecimal,
            false => {
                to == Type::BigDecimal
                    || (self.financial && !from.is_integer() && !to.is_integer())
                    || (average && to == Type::Int64)
            }
        };
        let summand = match from {
            _ if in_decimals && from.is_float() => value.clone().into_text().apply(Prim::Parse, Type::BigDecimal),
            _ if in_decimals => value.clone().convert(Type::BigDecimal),
            _ if average || sorted || to.is_float() => value.clone().convert(Type::Float64),
            _ => value.clone().convert(Type::Int64),
        };
        // A decimal sum reads every value, so a null or a NaN fails it.
        let summand = match (sorted || (!in_decimals && from != Type::BigDecimal), skip_nulls) {
            (true, _) => summand,
            (false, true) => Expr::choose(value.clone().is_null(), Expr::null(summand.ty()), summand.required(&origin)),
            (false, false) => summand.required(&origin),
        };
        let zero = Expr::int(0).convert(summand.ty());
        let mut sum = self.measure(
            &if average { format!("{} sum", output.name) } else { output.name.to_owned() },
            Reduction::Sum,
            summand,
        );
        if let Some(places) =
            output.precision.filter(|places| to == Type::BigDecimal && !sorted && !average && *places > 0)
        {
            sum =
                sum.arith(Arith::Add, Expr::text(format!("0.{}", "0".repeat(places as usize))).apply(Prim::Parse, to));
        }
        if !average {
            return Ok(if sorted || !skip_nulls { sum.or_else(zero) } else { sum });
        }
        let count = self.count(&format!("{} count", output.name), &value, skip_nulls).convert(sum.ty());
        let mean = if in_decimals {
            let places = Expr::int(output.precision.filter(|places| *places != 0).unwrap_or(10));
            Expr::prim(Prim::DivideRounded, [sum, count, places, Expr::text("HALF_UP")], Type::BigDecimal)
        } else {
            sum.arith(Arith::Divide, count)
        };
        Ok(mean.or_else(zero))
    }
}

/// A result in the type of its column, by a cast between numbers and otherwise by way of text.
fn fitted(step: &mut Step<'_, '_>, value: Expr, column: &Column<'_>) -> Result<Expr> {
    let ty = column.ty()?;
    let fitted = match (value.ty(), ty.ir()) {
        (from, to) if from == to || ty == JType::Object => value,
        (from, Type::BigDecimal) if from.is_float() => value.into_text().apply(Prim::Parse, Type::BigDecimal),
        (from, to) if from.is_number() && to.is_number() => value.convert(to),
        (_, Type::Text) => value.into_text().or_else(Expr::text("null")),
        (_, Type::Timestamp | Type::Bytes) => {
            return Err(unsupported(format_args!("a change of type in `{}`", column.name)));
        }
        _ => step.routine(
            "ParserUtils",
            &format!("parseTo_{}", ty.boxed()),
            &[Typed::string(value.into_text().or_else(Expr::text("null")))],
            column.name,
        )?,
    };
    Ok(if ty.is_primitive() { fitted.or_else(blank(ty)) } else { fitted })
}

/// Groups `input`. `keep` may add measures, and gives the condition for a group to come out.
fn aggregate<'a>(
    step: &mut Step<'_, 'a>,
    input: &Rows<'a>,
    grouping: Grouping,
    keep: impl FnOnce(&mut Grouped<'_, '_, 'a>) -> Expr,
) -> Result<()> {
    step.refuse_if_on(&["CHECK_TYPE_OVERFLOW", "CHECK_ULP"])?;
    let (groups, operations) = (step.settings.table("GROUPBYS"), step.settings.table("OPERATIONS"));
    let mut keys: Vec<Col> = Vec::new();
    for row in &groups {
        let column = &input.member(row.get("INPUT_COLUMN"))?.column;
        keys.extend(Some(column.clone()).filter(|column| !keys.contains(column)));
    }
    let (financial, separator) =
        (step.settings.is_on_by_default("USE_FINANCIAL_PRECISION"), step.text("LIST_DELIMITER", "\",\"")?);
    let schema = step.node.schema();
    let mut grouped = Grouped { step, grouping, measures: Vec::new(), financial, separator };
    let mut values = Vec::new();
    for column in schema {
        let names_it = |row: &&Row<'_>| row.get("OUTPUT_COLUMN") == column.name;
        let value = match (groups.iter().find(names_it), operations.iter().rfind(names_it)) {
            (Some(row), _) => Some(input.member(row.get("INPUT_COLUMN"))?.column.expr()),
            (None, Some(row)) => grouped.operation(row, input.member(row.get("INPUT_COLUMN"))?, &column)?,
            (None, None) => None,
        };
        values.push((column, value.map_or(column.ty().map(blank), |value| fitted(grouped.step, value, &column))?));
    }
    let keep = keep(&mut grouped);
    let measures = grouped.measures;
    let columns = keys.iter().chain(measures.iter().map(|measure| &measure.column)).cloned().collect();
    let totals = Rows {
        port: step.port(step.output_name(&format!("{} totals", input.port.name).into()), columns),
        members: Vec::new(),
    };
    step.emit(OpKind::Aggregate(Aggregate { keys, grouping, measures }), [input.port.clone()], [totals.port.clone()]);
    let rows = step.select(&totals, keep, values)?;
    step.count("NB_LINE", &[&rows]);
    step.give(&rows);
    Ok(())
}

fn unsorted(step: &mut Step<'_, '_>) -> Result<()> {
    aggregate(step, &step.input()?, Grouping::Unordered, |_| Expr::bool(true))
}

/// Talend gives a group when the next begins, and the last one only at the row whose number it was told.
fn sorted(step: &mut Step<'_, '_>) -> Result<()> {
    let (input, told) = (step.input()?, step.int("ROW_COUNT", "")?);
    let key = step.origin("rows");
    step.emit(OpKind::Count { key: key.clone() }, [input.port.clone()], []);
    let position = step.job.ids.column("position", Type::Int32, false);
    let numbered = step.following(&input, std::slice::from_ref(&position));
    step.emit(OpKind::Number(position.clone()), [input.port.clone()], [numbered.port.clone()]);
    let too_low = format!("{}: ROW_COUNT is lower than the number of rows", step.node.name).into();
    aggregate(step, &numbered, Grouping::Adjacent, |grouped| {
        let (last, rows) = (
            grouped.measure("last position", Reduction::Max, position.expr()),
            Expr::global(Expr::text(key), Type::Int32).known_present(),
        );
        let comes_out =
            last.compare(Comparison::Lt, rows.clone()).or(rows.clone().compare(Comparison::Eq, told.clone()));
        Expr::choose(rows.compare(Comparison::Gt, told), Expr::null(Type::Bool).required(&too_low), comes_out)
    })
}
