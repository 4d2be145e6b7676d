//! The functions on the allow-list.

use decant_ir::Dialect::{H2, MySql, Oracle, Postgres, Redshift, SqlServer, Sqlite, Vertica};
use sqlparser::ast::*;

use crate::expr::number;
use crate::tokens::listed;
use crate::translator::{Kind, Level, Sql, Translator, commas, parts, quoted};
use crate::{Allowed, holes, masks, refuse};

impl Translator<'_> {
    pub fn function(&mut self, call: &Function) -> Allowed<Sql> {
        let name = parts(&call.name)?.join(".").to_lowercase();
        let Function {
            uses_odbc_syntax: false,
            parameters: FunctionArguments::None,
            filter: None,
            null_treatment: None,
            ..
        } = call
        else {
            return beyond(&name);
        };
        let (arguments, distinct) = match &call.args {
            FunctionArguments::None => return self.clock(&name, false).map_or_else(|| beyond(&name), Ok),
            FunctionArguments::List(list) if list.clauses.is_empty() && call.within_group.is_empty() => {
                (&list.args[..], list.duplicate_treatment == Some(DuplicateTreatment::Distinct))
            }
            _ => return beyond(&name),
        };
        let mut operands = Vec::new();
        for argument in arguments {
            match argument {
                FunctionArg::Unnamed(FunctionArgExpr::Expr(operand)) => operands.push(operand),
                FunctionArg::Unnamed(FunctionArgExpr::Wildcard) if name == "count" && arguments.len() == 1 => {}
                _ => return beyond(&name),
            }
        }
        if call.over.is_some() || listed(&name, "count sum min max avg") {
            return self.aggregate(&name, &operands, distinct, call.over.as_ref());
        }
        if !distinct && let Some(date) = self.date_function(&name, &operands)? {
            return Ok(date);
        }
        match (&*name, &operands[..], self.dialect) {
            _ if distinct => beyond(&name),
            (_, [], _) => self.clock(&name, true).map_or_else(|| beyond(&name), Ok),
            ("date_add" | "date_sub", [date, Expr::Interval(by)], MySql) => self.shifted(date, name == "date_sub", by),
            ("adddate" | "subdate", [date, Expr::Interval(by)], MySql) => self.shifted(date, name == "subdate", by),
            ("if", [test, yes, no], MySql) | ("iif", [test, yes, no], SqlServer | Sqlite) => {
                let (test, choices) = (self.condition(test)?, vec![self.expr(yes)?, self.expr(no)?]);
                let choices = self.choices(choices);
                Ok(Sql::atom(format!("if({}, {})", test.text, list(&choices)), self.common_kind(&choices)?))
            }
            ("date_part", [unit, date], Postgres | Vertica) if let Some(unit) = constant(unit) => {
                Ok(Sql::atom(format!("double({})", self.field(&unit, date)?.text), Kind::Float))
            }
            ("datepart", [Expr::Identifier(unit), date], SqlServer) => self.field(&unit.value, date),
            ("year" | "month" | "day", [date], MySql | SqlServer | H2 | Vertica)
            | ("hour" | "minute" | "quarter", [date], MySql) => self.field(&name, date),
            ("date_trunc", [unit, date], Postgres | Redshift)
                if let Some(unit) =
                    constant(unit).filter(|u| listed(u, "year quarter month week day hour minute second")) =>
            {
                Ok(Sql::atom(format!("date_trunc({}, {})", quoted(&unit), self.expr(date)?.text), Kind::Timestamp))
            }
            ("timestampdiff", [Expr::Identifier(unit), from, to], MySql)
                if listed(&unit.value, "year month week day hour minute second") =>
            {
                let (unit, from, to) = (unit.value.to_uppercase(), self.expr(from)?.text, self.expr(to)?.text);
                Ok(Sql::atom(format!("timestampdiff({unit}, {from}, {to})"), Kind::Int))
            }
            // Only its digits, or hashes if they are more than the mask has.
            ("to_char", [value, mask], Postgres)
                if let Some(width) = constant(mask)
                    .and_then(|mask| {
                        Some(mask.strip_prefix("FM").filter(|nines| nines.bytes().all(|digit| digit == b'9'))?.len())
                    })
                    .filter(|width| (1..=18).contains(width)) =>
            {
                let (value, hashes) = (self.count(value)?, "#".repeat(width));
                Ok(Sql::atom(
                    format!(
                        "if(abs({value}) >= 1{}, concat(if({value} < 0, '-', ''), '{hashes}'), string({value}))",
                        "0".repeat(width)
                    ),
                    Kind::Text,
                ))
            }
            ("to_char", [date, mask], Postgres | Redshift | Oracle | Vertica)
            | ("date_format", [date, mask], MySql) => {
                let (date, mask) = (self.expr(date)?, self.mask(mask)?);
                Ok(Sql::atom(format!("date_format({}, {mask})", date.text), Kind::Text))
            }
            ("to_date", [text, mask], Postgres | Redshift | Oracle | Vertica) => {
                let (text, mask) = (self.expr(text)?, self.full_mask(mask)?);
                let (function, kind) =
                    if self.dialect == Oracle { ("to_timestamp", Kind::Timestamp) } else { ("to_date", Kind::Date) };
                Ok(Sql::atom(format!("{function}({}, {mask})", self.text(&text)?), kind))
            }
            _ => {
                let values = operands.iter().map(|operand| self.expr(operand)).collect::<Allowed<Vec<_>>>()?;
                self.scalar(&name, &values)
            }
        }
    }

    /// The present time, where the name asks for it with or without parentheses.
    pub fn clock(&self, name: &str, called: bool) -> Option<Sql> {
        let now = || Sql::atom("current_timestamp()", Kind::Timestamp);
        let second = || Sql::atom("date_trunc('second', current_timestamp())", Kind::Timestamp);
        match (&*name.to_lowercase(), called, self.dialect) {
            ("current_timestamp" | "current_date", _, Sqlite) => None,
            ("sysdate" | "current_date", false, Oracle) | ("now" | "sysdate", true, MySql) => Some(second()),
            ("current_timestamp" | "localtimestamp", _, MySql) | ("getdate", true, Redshift) => Some(second()),
            ("current_timestamp" | "localtimestamp", ..) | ("systimestamp", false, Oracle) => Some(now()),
            ("now", true, Postgres | Redshift | H2 | Vertica)
            | ("getdate" | "sysdatetime", true, SqlServer | Vertica) => Some(now()),
            ("sysdate", false, Redshift) => Some(now()),
            ("current_date", ..) | ("curdate", true, MySql) => Some(Sql::atom("current_date()", Kind::Date)),
            _ => None,
        }
    }

    fn mask(&self, mask: &Expr) -> Allowed<String> {
        let pattern = constant(mask).and_then(|mask| masks::pattern(self.dialect, &mask));
        pattern.map_or_else(|| refuse("this format mask"), |pattern| Ok(quoted(&pattern)))
    }

    /// A mask to read dates by. The database would complete a shorter one from today, or by its own rule for centuries.
    pub fn full_mask(&self, mask: &Expr) -> Allowed<String> {
        match self.mask(mask)? {
            mask if ["yyyy", "M", "d"].iter().all(|field| mask.contains(field)) && !mask.contains('h') => Ok(mask),
            _ => refuse("a date mask without a full date"),
        }
    }

    fn aggregate(&mut self, name: &str, operands: &[&Expr], distinct: bool, over: Option<&WindowType>) -> Allowed<Sql> {
        let outside = self.usage.columns.len();
        let values = operands.iter().map(|operand| self.expr(operand).map(|value| self.collated(value)));
        let values = values.collect::<Allowed<Vec<_>>>()?;
        let (inner, kind) = match (name, &values[..]) {
            ("count", []) => ("*".into(), Kind::Int),
            ("count", [value]) => (value.text.clone(), Kind::Int),
            ("min" | "max" | "lag" | "lead", [value]) => (value.text.clone(), value.kind),
            ("row_number" | "rank" | "dense_rank", []) => (String::new(), Kind::Int),
            ("sum", [value]) if value.kind == Kind::Bool => (format!("int({})", value.text), Kind::Number),
            // The sum of PostgreSQL's bigints is a decimal.
            ("sum", [value]) => {
                (value.text.clone(), if value.kind == Kind::Float { Kind::Float } else { Kind::Number })
            }
            ("avg", [value]) if value.kind == Kind::Float || self.dialect == Sqlite => {
                (format!("double({})", value.text), Kind::Float)
            }
            // Both keep four more places than a decimal has. This makes an integer a decimal and leaves a double.
            ("avg", [value]) if self.dialect == MySql => (format!("{} * 1BD", value.at(Level::Product)), Kind::Number),
            ("avg", _) => return refuse("an average that is not known to be of floats"),
            _ => return beyond(name),
        };
        let mut text = format!("{name}({}{inner})", if distinct { "DISTINCT " } else { "" });
        match over {
            None => {
                self.usage.aggregates = true;
                self.usage.columns.truncate(outside);
            }
            Some(WindowType::WindowSpec(WindowSpec {
                window_name: None,
                partition_by,
                order_by,
                window_frame: None,
            })) if !distinct && (!order_by.is_empty() || listed(name, "count sum min max avg")) => {
                let keys = [
                    ("PARTITION BY", commas(partition_by, |key| self.value(key))?),
                    ("ORDER BY", self.order(order_by)?),
                ];
                let clauses = keys.iter().filter(|(_, keys)| !keys.is_empty()).map(|(by, keys)| format!("{by} {keys}"));
                text += &format!(" OVER ({})", clauses.collect::<Vec<_>>().join(" "));
            }
            Some(_) => return refuse("this form of window"),
        }
        Ok(Sql::atom(text, kind))
    }

    fn scalar(&mut self, name: &str, values: &[Sql]) -> Allowed<Sql> {
        match (name, values, self.dialect) {
            // The first value decides the type.
            ("nvl", [first, second], Oracle) if first.kind.is_text() && second.kind == Kind::Int => {
                Ok(Sql::atom(format!("coalesce({}, {})", first.text, self.text(second)?), Kind::Text))
            }
            ("coalesce", ..)
            | ("nvl", [_, _], Oracle | Redshift | H2 | Vertica)
            | ("ifnull", [_, _], MySql | Sqlite | H2 | Vertica)
            | ("isnull", [_, _], SqlServer) => {
                let values = self.choices(values.to_vec());
                Ok(Sql::atom(format!("coalesce({})", list(&values)), self.common_kind(&values)?))
            }
            // Spark's `nullif` loses track of collations.
            ("nullif", [value, other], _) if self.collates() => {
                let (left, right) = (self.collated(value.clone()).at(Level::Sum), other.at(Level::Sum));
                Ok(Sql::atom(format!("if({left} = {right}, NULL, {})", value.text), value.kind))
            }
            ("nullif", [value, _], _) => Ok(Sql::atom(format!("nullif({})", list(values)), value.kind)),
            _ if self.core_only() => beyond(name),
            ("isnull", [value], MySql) => Ok(Sql::test(format!("{} IS NULL", value.at(Level::Sum)))),
            ("decode", [_, _, _, ..], Oracle) => {
                let mut results: Vec<Sql> = values.iter().skip(2).step_by(2).cloned().collect();
                results.extend(values.last().filter(|_| values.len().is_multiple_of(2)).cloned());
                Ok(Sql::atom(format!("decode({})", list(values)), self.common_kind(&results)?))
            }
            ("greatest" | "least", [_, _, ..], Postgres) => {
                Ok(Sql::atom(format!("{name}({})", list(values)), self.common_kind(values)?))
            }
            ("greatest" | "least", [_, _, ..], MySql | Oracle) => {
                let present: Vec<String> =
                    values.iter().map(|value| format!("{} IS NOT NULL", value.at(Level::Sum))).collect();
                Ok(Sql::atom(
                    format!("if({}, {name}({}), NULL)", present.join(" AND "), list(values)),
                    self.common_kind(values)?,
                ))
            }
            ("nvl2", [_, _, _], Oracle | Redshift) => {
                Ok(Sql::atom(format!("nvl2({})", list(values)), self.common_kind(&values[1..])?))
            }
            ("ceil" | "ceiling", [value], _) => Ok(Sql::atom(format!("ceil({})", value.text), Kind::Number)),
            ("to_number", [value], Oracle) => {
                Ok(Sql::atom(format!("CAST(as_number({}) AS DECIMAL(38,18))", value.text), Kind::Decimal))
            }
            // A float's tie goes to the even neighbour.
            ("round", [value, places], MySql) if places.text.parse::<u8>().is_ok() => {
                let text = format!(
                    "if(typeof({0}) IN ('double', 'float'), bround({0}, {1}), round({0}, {1}))",
                    value.text, places.text
                );
                Ok(Sql::atom(text, Kind::Number))
            }
            ("abs", [value], _) => Ok(Sql::atom(format!("abs({})", value.text), number(value.clone()).kind)),
            ("mod", [left, right], Postgres | MySql) => {
                self.arithmetic(left.clone(), &BinaryOperator::Modulo, right.clone())
            }
            ("round", [value], Postgres | MySql | Oracle) => {
                Ok(Sql::atom(format!("whole({})", value.text), number(value.clone()).kind))
            }
            // PostgreSQL has this form for decimals only, and Oracle's numbers are decimals.
            ("round", [value, places], Postgres | Oracle) if places.text.parse::<u8>().is_ok() => {
                Ok(Sql::atom(format!("round({}, {})", value.text, places.text), Kind::Number))
            }
            ("date", [value], MySql) if value.text.len() == 8 && value.text.parse::<u32>().is_ok() => {
                Ok(Sql::atom(format!("to_date('{}', 'yyyyMMdd')", value.text), Kind::Date))
            }
            ("date", [value], _) if value.kind.is_number() => refuse("a number as a date"),
            ("date", [value], Postgres | MySql | Vertica) => Ok(Sql::atom(format!("date({})", value.text), Kind::Date)),
            ("trunc", [value], Oracle) if value.kind.is_time() => {
                Ok(Sql::atom(format!("date_trunc('day', {})", value.text), Kind::Timestamp))
            }
            ("datediff", [_, _], MySql) => Ok(Sql::atom(format!("datediff({})", list(values)), Kind::Int)),
            ("concat", _, Postgres | Oracle | SqlServer | H2) => self.concat(values, true),
            ("concat", _, MySql | Redshift | Vertica) => self.concat(values, false),
            ("to_char", [value], Oracle) => Ok(Sql::atom(self.text(value)?, Kind::Text)),
            (_, [value, rest @ ..], _) => self.text_function(name, value, rest),
            _ => beyond(name),
        }
    }

    /// The functions that have keywords between their operands.
    pub fn keyword_function(&mut self, expr: &Expr) -> Allowed<Sql> {
        let (name, operands): (_, Vec<&Expr>) = match expr {
            Expr::Extract { field, expr, .. } => {
                let field = self.field(&field.to_string(), expr)?;
                // A decimal in PostgreSQL, so that a division of it is not whole.
                return Ok(Sql { kind: Kind::Number, ..field });
            }
            Expr::Substring { expr, substring_from: Some(from), substring_for, .. } => {
                ("substring", [&**expr, from].into_iter().chain(substring_for.as_deref()).collect())
            }
            Expr::Trim { trim_where: None, trim_what: None, expr, trim_characters: None } => ("trim", vec![expr]),
            Expr::Floor { expr: value, field: CeilFloorKind::DateTimeField(DateTimeField::NoDateTime) } => {
                ("floor", vec![value])
            }
            Expr::Ceil { expr: value, field: CeilFloorKind::DateTimeField(DateTimeField::NoDateTime) } => {
                ("ceil", vec![value])
            }
            Expr::Position { expr, r#in } if self.is_postgres() => ("strpos", vec![r#in, expr]),
            Expr::RLike { .. } | Expr::SimilarTo { .. } => return refuse("a regular expression"),
            Expr::Interval(_) => return refuse("this form of interval"),
            Expr::Collate { .. } => return refuse("COLLATE"),
            _ => return refuse("an expression that is not on the allow-list"),
        };
        let values = operands.iter().map(|operand| self.expr(operand)).collect::<Allowed<Vec<_>>>()?;
        match &values[..] {
            [value] if name == "floor" => Ok(Sql::atom(format!("floor({})", value.text), Kind::Number)),
            _ => self.scalar(name, &values),
        }
    }

    /// A value as text without a collation.
    pub fn text(&self, value: &Sql) -> Allowed<String> {
        match value.kind {
            _ if value.kind == Kind::Literal || (value.kind == Kind::Text && !self.collates()) => {
                Ok(value.text.clone())
            }
            Kind::Text => Ok(match value.text.strip_prefix("collated(") {
                Some(rest) => rest.strip_suffix(')').unwrap_or(rest).to_owned(),
                None => format!("uncollated({})", value.text),
            }),
            Kind::Bool | Kind::Float | Kind::Timestamp => refuse("a float, a time or a condition as text"),
            _ => Ok(format!("as_text({})", value.text)),
        }
    }

    /// The result of a function, which in Oracle is null where it would be empty.
    pub fn made_text(&self, call: String) -> Sql {
        self.collated(Sql::atom(if self.dialect == Oracle { format!("nullif({call}, '')") } else { call }, Kind::Text))
    }

    pub fn concat(&self, values: &[Sql], skips_nulls: bool) -> Allowed<Sql> {
        let texts = commas(values, |value| self.text(value))?;
        Ok(self.made_text(if skips_nulls { format!("concat_ws('', {texts})") } else { format!("concat({texts})") }))
    }
}

pub fn list(values: &[Sql]) -> String {
    values.iter().map(|value| value.text.as_str()).collect::<Vec<_>>().join(", ")
}

/// The text of a literal without holes.
pub fn constant(expr: &Expr) -> Option<String> {
    let Expr::Value(value) = expr else { return None };
    value.value.clone().into_string().filter(|text| !holes::within(text))
}

pub fn beyond<T>(function: &str) -> Allowed<T> {
    refuse(format!("the function {}", holes::replace(function, |_| "*".into())))
}
