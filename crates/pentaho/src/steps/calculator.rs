//! The Calculator. An operation is done in the type of its first field.

use decant_ir::{Arith, Comparison, Expr, MathFunction, Prim, Type};

use super::Converter;
use crate::convert::{integer, only_if, replaced};
use crate::meta::{Meta, size, type_named};
use crate::rows::Value;
use crate::step::Step;
use crate::{Result, invalid, library, unsupported};

pub const CONVERTERS: &[Converter] = &[Converter {
    kinds: &["Calculator"],
    convert,
    cosmetic: &["failIfNoFile", "field_b", "field_c"],
    doc: "Arithmetic, rounding, dates and text. Not the functions on files, phonetics, XML or hex.",
}];

fn convert(step: &Step<'_>) -> Result<()> {
    let mut edit = step.edit(step.input()?);
    let mut temporary = Vec::new();
    for line in step.all("calculation") {
        let (name, function) = (line.get("field_name"), line.get("calc_type"));
        let meta = Meta {
            mask: line.get("conversion_mask"),
            point: line.get("decimal_symbol"),
            grouping: line.get("grouping_symbol"),
            currency: line.get("currency_symbol"),
            nanoseconds: line.get("value_type") == "Timestamp",
            ..Meta::default()
        };
        let wanted = type_named(line.get("value_type"))?;
        let result = if function == "CONSTANT" {
            Value { expr: step.text(line.get("field_a")), meta: meta.clone() }
        } else {
            let names = ["field_a", "field_b", "field_c"].map(|path| line.get(path));
            let fields = names
                .iter()
                .take_while(|name| !name.is_empty())
                .map(|name| edit.get(name))
                .collect::<Result<Vec<_>>>()?;
            let expr = Calculation { step, name, fields: &fields, wanted }.result(function)?;
            let source = fields.first().filter(|first| first.expr == expr).and_then(|first| first.meta.source);
            Value { expr: edit.local(name, expr), meta: Meta { source, ..meta.clone() } }
        };
        let expr = match wanted.filter(|ty| *ty != result.expr.ty()) {
            Some(ty) => step.convert(&result, ty, name)?,
            None => result.expr,
        };
        edit.add(
            name,
            Value {
                expr,
                meta: Meta { length: size(line, "value_length"), precision: size(line, "value_precision"), ..meta },
            },
        );
        temporary.extend(line.flag("remove").then(|| edit.fields.len() - 1).map(|last| edit.fields[last].0.clone()));
    }
    edit.fields.retain(|(name, _)| !temporary.contains(name));
    step.give(edit.finish())
}

struct Calculation<'c, 'a> {
    step: &'c Step<'a>,
    name: &'c str,
    fields: &'c [Value],
    wanted: Option<Type>,
}

impl Calculation<'_, '_> {
    fn field(&self, index: usize) -> Result<&Value> {
        self.fields.get(index).ok_or_else(|| invalid(format_args!("the calculation of `{}` lacks a field", self.name)))
    }

    fn get(&self, index: usize, ty: Type) -> Result<Expr> {
        self.step.convert(self.field(index)?, ty, self.name)
    }

    fn call(&self, function: &str, arguments: impl IntoIterator<Item = Expr>) -> Result<Expr> {
        library::call(function, arguments, &self.step.origin(self.name))
    }

    /// In the type of the left.
    fn operation(&self, left: &Value, operator: Arith, right: &Value) -> Result<Value> {
        let step = self.step;
        let numeric =
            self.wanted.filter(|ty| ty.is_number() && (operator != Arith::Add || right.expr.ty().is_number()));
        numeric.into_iter().for_each(|ty| [left, right].into_iter().for_each(|side| step.expects(side, ty)));
        let (own, its) = match (left.expr.ty(), operator) {
            (Type::Text, Arith::Add) => return Ok(left.with(Expr::concat([step.string(left)?, step.string(right)?]))),
            (Type::Timestamp, Arith::Add | Arith::Subtract) => {
                (step.convert(left, Type::Int64, self.name)?, step.convert(right, Type::Int64, self.name)?)
            }
            (ty, _) if ty.is_number() || ty == Type::Unknown => {
                (left.expr.clone(), step.convert_like(right, left, self.name)?)
            }
            (ty, _) => {
                return Err(invalid(format_args!("`{}` is arithmetic on a {}", self.name, crate::meta::type_name(ty))));
            }
        };
        let present = own.clone().is_null().negated().and(its.clone().is_null().negated());
        let result = match (own.ty(), operator) {
            (Type::BigDecimal, Arith::Divide) => Expr::prim(Prim::DivideDigits, [own, its], Type::BigDecimal),
            _ => own.arith(operator, its),
        };
        let can_fail = matches!(operator, Arith::Divide | Arith::Remainder) && result.ty() != Type::Float64;
        Ok(left.with(if can_fail { only_if(present, result.required(&step.origin(self.name))) } else { result }))
    }

    fn chain(&self, first: &Value, rest: &[(Arith, &Value)]) -> Result<Value> {
        rest.iter().try_fold(first.clone(), |left, (operator, right)| self.operation(&left, *operator, right))
    }

    /// A function of floats, with the result in the type of the first field.
    fn numeric(&self, function: impl Fn(Expr) -> Expr) -> Result<Expr> {
        let result = Value::plain(function(self.get(0, Type::Float64)?));
        self.step.convert_like(&result, self.field(0)?, self.name)
    }

    fn rounded(&self, places: Expr, mode: &str) -> Result<Expr> {
        let value = self.field(0)?.expr.clone();
        if value.ty() != Type::BigDecimal {
            return self
                .numeric(|value| Expr::prim(Prim::RoundTo, [value, places.clone(), Expr::text(mode)], Type::Float64));
        }
        let rescaled =
            |mode| Expr::prim(Prim::Rescale, [value.clone(), places.clone(), Expr::text(mode)], Type::BigDecimal);
        let is_negative = value.clone().compare(Comparison::Lt, integer(0).convert(Type::BigDecimal));
        Ok(if mode == "HALF_UP" {
            rescaled(mode)
        } else {
            Expr::choose(is_negative, rescaled("HALF_DOWN"), rescaled("HALF_UP"))
        })
    }

    fn result(&self, function: &str) -> Result<Expr> {
        use Arith::*;
        let (a, b, c) = (self.field(0)?, || self.field(1), || self.field(2));
        let hundred = Value::plain(integer(100));
        let places = || Ok(self.step.convert(&b()?.with(b()?.fixed()), Type::Int64, self.name)?.convert(Type::Int32));
        let math = |function| self.numeric(|value| value.apply(Prim::Math(function), Type::Float64));
        let text = || self.get(0, Type::Text);
        Ok(match function {
            "COPY_FIELD" => a.expr.clone(),
            "ADD" => self.operation(a, Add, b()?)?.expr,
            "SUBTRACT" => self.operation(a, Subtract, b()?)?.expr,
            "MULTIPLY" => self.operation(a, Multiply, b()?)?.expr,
            "DIVIDE" => self.operation(a, Divide, b()?)?.expr,
            "REMAINDER" => self.operation(a, Remainder, b()?)?.expr,
            "SQUARE" => self.operation(a, Multiply, a)?.expr,
            "ADD3" => self.chain(a, &[(Add, b()?), (Add, c()?)])?.expr,
            "PERCENT_1" => self.chain(a, &[(Multiply, &hundred), (Divide, b()?)])?.expr,
            "PERCENT_2" | "PERCENT_3" => {
                let share = self.chain(a, &[(Multiply, b()?), (Divide, &hundred)])?;
                self.operation(a, if function == "PERCENT_2" { Subtract } else { Add }, &share)?.expr
            }
            "COMBINATION_1" => self.operation(a, Add, &self.operation(b()?, Multiply, c()?)?)?.expr,
            "SQUARE_ROOT" => math(MathFunction::Sqrt)?,
            "CEIL" => math(MathFunction::Ceil)?,
            "FLOOR" => math(MathFunction::Floor)?,
            "ABS" if [Type::Int64, Type::BigDecimal].contains(&a.expr.ty()) => {
                let zero = integer(0).convert(a.expr.ty());
                Expr::choose(
                    a.expr.clone().compare(Comparison::Lt, zero.clone()),
                    zero.arith(Subtract, a.expr.clone()),
                    a.expr.clone(),
                )
            }
            "ABS" => math(MathFunction::Abs)?,
            "ROUND_1" => self.rounded(Expr::int(0), "HALF_CEILING")?,
            "ROUND_2" => self.rounded(places()?, "HALF_CEILING")?,
            "ROUND_STD_1" => self.rounded(Expr::int(0), "HALF_UP")?,
            "ROUND_STD_2" => self.rounded(places()?, "HALF_UP")?,
            "NVL" => a.expr.clone().or_else(self.step.convert_like(b()?, a, self.name)?),
            "STRING_LEN" => text()?.apply(Prim::Length, Type::Int32).or_else(Expr::int(0)).convert(Type::Int64),
            "UPPER_CASE" => text()?.apply(Prim::Upper, Type::Text),
            "LOWER_CASE" => text()?.apply(Prim::Lower, Type::Text),
            "INIT_CAP" => self.call("initCap", [text()?])?,
            "GET_ONLY_DIGITS" => replaced(text()?, r"\P{Nd}", ""),
            "REMOVE_DIGITS" => replaced(text()?, r"\p{Nd}", ""),
            "REMOVE_CR" => replaced(text()?, r"\r", ""),
            "REMOVE_LF" => replaced(text()?, r"\n", ""),
            "REMOVE_CRLF" => replaced(text()?, r"[\r\n]", ""),
            "REMOVE_TAB" => replaced(text()?, r"\t", ""),
            "LEVENSHTEIN_DISTANCE" | "DAMERAU_LEVENSHTEIN" => self.call(
                "editDistance",
                [text()?, self.get(1, Type::Text)?, Expr::bool(function != "LEVENSHTEIN_DISTANCE")],
            )?,
            _ => self.of_dates(function)?,
        })
    }

    fn of_dates(&self, function: &str) -> Result<Expr> {
        let date = || self.get(0, Type::Timestamp);
        let part =
            |date: Expr, part| Expr::prim(Prim::DatePart, [date, Expr::text(part)], Type::Int32).convert(Type::Int64);
        let millis = |date: Expr| date.apply(Prim::EpochMillis, Type::Int64);
        let count = || self.get(1, Type::Int64);
        let later = |unit: i64| {
            Ok(millis(date()?)
                .arith(Arith::Add, count()?.arith(Arith::Multiply, integer(unit)))
                .apply(Prim::FromEpochMillis, Type::Timestamp))
        };
        let between = |unit: i64| {
            Ok(self
                .call("clockMillisBetween", [date()?, self.get(1, Type::Timestamp)?])?
                .arith(Arith::Divide, integer(unit)))
        };
        let thursday = || self.call("thursdayOfWeek", [date()?]);
        Ok(match function {
            "YEAR_OF_DATE" => part(date()?, "year"),
            "MONTH_OF_DATE" => part(date()?, "month"),
            "DAY_OF_YEAR" => part(date()?, "day_of_year"),
            "DAY_OF_MONTH" => part(date()?, "day"),
            "DAY_OF_WEEK" => part(date()?, "weekday"),
            "WEEK_OF_YEAR" => part(date()?, "week"),
            "HOUR_OF_DAY" => part(date()?, "hour"),
            "MINUTE_OF_HOUR" => part(date()?, "minute"),
            "SECOND_OF_MINUTE" => part(date()?, "second"),
            "QUARTER_OF_DATE" => part(date()?, "month").arith(Arith::Add, integer(2)).arith(Arith::Divide, integer(3)),
            "YEAR_OF_DATE_ISO8601" => part(thursday()?, "year"),
            "WEEK_OF_YEAR_ISO8601" => {
                part(thursday()?, "day_of_year").arith(Arith::Add, integer(6)).arith(Arith::Divide, integer(7))
            }
            "ADD_DAYS" => {
                let added = Expr::prim(Prim::AddDays, [date()?, count()?.convert(Type::Int32)], Type::Timestamp);
                added.required(&self.step.origin(self.name))
            }
            "ADD_MONTHS" => Expr::prim(Prim::AddMonths, [date()?, count()?.convert(Type::Int32)], Type::Timestamp),
            "ADD_HOURS" => later(3_600_000)?,
            "ADD_MINUTES" => later(60_000)?,
            "ADD_SECONDS" => later(1000)?,
            "DATE_DIFF" => between(86_400_000)?,
            "DATE_DIFF_HR" => between(3_600_000)?,
            "DATE_DIFF_MN" => between(60_000)?,
            "DATE_DIFF_SEC" => between(1000)?,
            "DATE_DIFF_MSEC" => between(1)?,
            "DATE_WORKING_DIFF" => self.call("workingDays", [date()?, self.get(1, Type::Timestamp)?])?,
            "REMOVE_TIME_FROM_DATE" => self.call("startOfDay", [date()?])?,
            _ => return Err(unsupported(format_args!("the calculation {function}"))),
        })
    }
}
