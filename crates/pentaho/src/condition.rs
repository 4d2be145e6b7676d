//! The conditions of Filter Rows and Join Rows. They are always true or false.

use decant_ir::{Comparison, Expr, Prim, Type};

use crate::convert::{is_null, replaced};
use crate::meta::{Meta, type_named};
use crate::rows::{Field, Rows, Value, same_name};
use crate::settings::Settings;
use crate::step::Step;
use crate::{Result, unsupported};

impl Step<'_> {
    /// Siblings fold from left to right, without precedence.
    pub fn condition(&self, condition: Settings<'_>, rows: &mut Rows) -> Result<Expr> {
        let mut whole: Option<Expr> = None;
        let parts = condition.all("conditions/condition");
        for part in &parts {
            let (operator, next) = (part.get("operator"), self.condition(*part, rows)?);
            whole = Some(match (whole, operator) {
                (None, _) => next,
                (Some(before), "AND") => before.and(next),
                (Some(before), "OR") => before.or(next),
                (Some(before), "AND NOT") => before.and(next.negated()),
                (Some(before), "OR NOT") => before.or(next.negated()),
                (Some(before), "XOR") => before.compare(Comparison::Ne, next),
                (Some(before), _) => before,
            });
        }
        let holds = whole.map_or_else(|| self.test(condition, rows), Ok)?;
        condition.skip(&["leftvalue", "function", "rightvalue", "value"]);
        Ok(if condition.flag("negated") { holds.negated() } else { holds })
    }

    fn constant(&self, constant: Settings<'_>) -> Result<Value> {
        let ty = type_named(constant.get("type"))?.unwrap_or(Type::Text);
        if constant.flag("isnull") || constant.get("text").is_empty() {
            return Ok(Value::plain(Expr::null(ty)));
        }
        // A number is saved without its mask, and a date in the default one.
        let text = Value { expr: self.text(constant.get("text")), meta: Meta::default() };
        let text = if ty.is_number() { text.with(text.expr.clone().apply(Prim::Trim, Type::Text)) } else { text };
        Ok(Value {
            expr: self.convert(&text, ty, "constant")?,
            meta: Meta { mask: constant.get("mask"), ..Meta::default() },
        })
    }

    fn test(&self, test: Settings<'_>, rows: &mut Rows) -> Result<Expr> {
        let function = test.get("function");
        let Some(name) = test.given("leftvalue") else { return Ok(Expr::bool(function == "TRUE")) };
        // Filter Rows makes a field forget a descending sort, which would turn the comparison round.
        let forgets = |field: &&mut Field| self.get("type") == "FilterRows" && same_name(&field.column.name, name);
        rows.fields.iter_mut().filter(forgets).for_each(|field| field.meta.descending = false);
        let left = self.value(rows, name)?;
        match function {
            "TRUE" => return Ok(Expr::bool(true)),
            "IS NULL" => return Ok(is_null(&left.expr)),
            "IS NOT NULL" => return Ok(is_null(&left.expr).negated()),
            _ => {}
        }
        let right = match (test.child("value"), test.given("rightvalue")) {
            (_, Some(name)) => self.value(rows, name)?,
            (Some(constant), None) => self.constant(constant)?,
            (None, None) => Value::plain(Expr::null(Type::Text)),
        };
        if let Some(comparison) =
            Comparison::from_symbol(&function.replace("<>", "!=")).or((function == "=").then_some(Comparison::Eq))
        {
            let holds = self.compared(&left, comparison, &right)?;
            let spares_null = self.reading.project.is_old && matches!(comparison, Comparison::Lt | Comparison::Le);
            return Ok(if spares_null { is_null(&left.expr).negated().and(holds) } else { holds });
        }
        let (text, part) = (self.string(&left)?, self.string(&right)?);
        let of = |prim, part| Expr::prim(prim, [text.clone(), part], Type::Bool);
        let holds = match function {
            "CONTAINS" => of(Prim::Contains, part),
            "STARTS WITH" => of(Prim::StartsWith, part),
            "ENDS WITH" => of(Prim::EndsWith, part),
            "REGEXP" => is_null(&text).negated().and(of(Prim::Matches, part)),
            "LIKE" => {
                let replace =
                    |text, (old, new)| Expr::prim(Prim::Replace, [text, Expr::text(old), Expr::text(new)], Type::Text);
                is_null(&text)
                    .negated()
                    .and(of(Prim::Matches, [("%", ".*"), ("?", ".")].into_iter().fold(part, replace)))
            }
            "IN LIST" => match part.as_text() {
                Some(list) => {
                    let items = list.replace("\\;", "\0");
                    let items =
                        items.split(';').map(|item| format!(r"\Q{}\E", item.replace('\0', ";").replace('\\', "")));
                    of(Prim::Matches, Expr::text(items.collect::<Vec<_>>().join("|")))
                }
                None => of(
                    Prim::Matches,
                    Expr::concat([Expr::text(r"\Q"), replaced(part, ";", r"\\E|\\Q"), Expr::text(r"\E")]),
                ),
            },
            _ => return Err(unsupported(format_args!("the test {function}"))),
        };
        Ok(holds.or_else(Expr::bool(false)))
    }

    /// Null equals null, and is less than all else. After a descending sort, less means greater.
    pub fn compared(&self, left: &Value, comparison: Comparison, right: &Value) -> Result<Expr> {
        use Comparison::*;
        let (own, its) = self.comparable(left, right)?;
        let absent = [
            own.clone().is_null(),
            if right.expr.value().is_some() { is_null(&right.expr) } else { its.clone().is_null() },
        ];
        if matches!(comparison, Eq | Ne) {
            // Beside a value, it makes no difference that empty text is null.
            let bare = |key: Expr| match key.as_prim(Prim::Key) {
                Some([value, case]) if absent[1].as_bool() == Some(false) && case.as_bool() == Some(false) => {
                    value.clone()
                }
                _ => key,
            };
            let (own, its) = (bare(own), bare(its));
            let equal = match own.ty() {
                Type::BigDecimal => own.compare(Eq, its).or_else(absent[0].clone().and(absent[1].clone())),
                _ => own.same(its),
            };
            return Ok(if comparison == Eq { equal } else { equal.negated() });
        }
        let is_less = matches!(comparison, Lt | Le) != left.meta.descending;
        let [low, high] = if is_less { absent } else { [absent[1].clone(), absent[0].clone()] };
        let (comparison, by_nulls) = match (is_less, matches!(comparison, Le | Ge)) {
            (_, true) => (if is_less { Le } else { Ge }, low),
            (_, false) => (if is_less { Lt } else { Gt }, low.and(high.negated())),
        };
        Ok(own.compare(comparison, its).or_else(by_nulls))
    }
}
