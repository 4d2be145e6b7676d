//! The functions on dates that Kettle adds to JavaScript.

use decant_ir::{Expr, MathFunction, Prim};
use decant_javascript::terms::Terms;
use decant_javascript::{Compiler, Kind, Value, invalid, unsupported};

use super::scope::Scope;
use crate::Result;
use crate::steps::code::library::KETTLE;

/// The mask of a `SimpleDateFormat` that is given none.
const DEFAULT_MASK: &str = "M/d/yy h:mm a";

/// The mask among the options: a mask, a language and a time zone.
pub fn mask(options: &[Value]) -> Result<Expr> {
    let mask = options.first().map_or(Ok(Expr::text(DEFAULT_MASK)), Value::text_or_null)?;
    if let Some(mask) = mask.as_text() {
        decant_java::check_date_mask(mask).map_err(|_| invalid(format_args!("`{mask}` is no date mask")))?;
    }
    let language = options.get(1).map_or(Ok("en".to_owned()), |code| Compiler::constant(code, "locale"))?;
    let is_local = |mask: &str| {
        mask.contains("MMM") || mask.split('\'').step_by(2).any(|part| part.contains(['E', 'a', 'w', 'W', 'Y']))
    };
    match language.eq_ignore_ascii_case("en") || mask.as_text().is_some_and(|mask| !is_local(mask)) {
        true => Ok(mask),
        false => Err(unsupported(format_args!("names or weeks of the calendar in the locale `{language}`"))),
    }
}

/// The length of a unit in milliseconds.
fn millis_of(unit: &str) -> Option<i32> {
    [("hh", 3_600_000), ("mi", 60_000), ("ss", 1000)]
        .into_iter()
        .find(|(name, _)| *name == unit)
        .map(|(_, millis)| millis)
}

impl Scope<'_, '_> {
    /// Null where the value is absent. Any other value that is no date fails the row.
    fn date(&self, js: &Compiler<'_>, value: &Value) -> Expr {
        let edit = self.edit.borrow();
        let field = edit.fields.iter().find(|(_, field)| Some(&field.expr) == value.part(Kind::Unknown));
        field.into_iter().for_each(|(_, field)| self.step.expects(field, decant_ir::Type::Timestamp));
        match value.parts.iter().all(|(kind, _)| kind.ty() == decant_ir::Type::Timestamp) {
            true => value.date(),
            false => js.required(value.date()).only_if(value.is_absent().negated()),
        }
    }

    pub fn dates(&self, js: &mut Compiler<'_>, name: &str, given: &[Value]) -> Result<Option<Value>> {
        let Some((first, rest)) = given.split_first() else { return Ok(None) };
        let unit = |unit: &Value| Compiler::constant(unit, "unit of time").map(|unit| unit.to_lowercase());
        let undefined = first.is_undefined();
        let passed = |result: Value| Ok(Some(Value::choose(&undefined, &Value::undefined(), &result)));
        if let ("str2date", [] | [_] | [_, _]) = (name, rest) {
            let date = js.required(first.text_or_null()?.date(mask(rest)?));
            return passed(Value::new(Kind::BareDate, date.only_if(first.is_absent().negated())));
        }
        let date = self.date(js, first);
        let number = match (name, rest) {
            ("date2str", options) if options.len() < 4 => {
                let zone = options.get(2).map_or(Ok(Expr::text("")), Value::text)?;
                return passed(Value::of_text(date.edited(Prim::FormatDate, [mask(options)?, zone])));
            }
            ("dateAdd", [given_unit, count]) => {
                let (unit, count) = (unit(given_unit)?, count.number_or_null()?.int());
                let later = match (unit.as_str(), millis_of(&unit)) {
                    (_, Some(millis)) => date.millis().float().plus(count.float().times(millis)).long().instant(),
                    ("y", _) => date.plus_months(count.times(12)),
                    ("m", _) => date.plus_months(count),
                    ("w", _) => date.plus_days(count.times(7)),
                    ("d", _) => date.plus_days(count),
                    ("wd", _) => KETTLE.total("add_working_days", [&date, &count]),
                    _ => date,
                };
                return passed(Value::new(Kind::BareDate, later));
            }
            ("truncDate", [level]) => {
                let floored = |unit: i32| date.clock().over(unit).math(MathFunction::Floor).times(unit);
                let back = |part: &str| floored(86_400_000).minus(date.part(part).float().minus(1).times(86_400_000));
                let millis = match level.int()?.as_int() {
                    Some(level @ 0..=3) => floored([1000, 60_000, 3_600_000, 86_400_000][level as usize]),
                    Some(4) => back("day"),
                    Some(5) => back("day_of_year"),
                    _ => return Err(unsupported("a computed level of `truncDate`")),
                };
                return passed(Value::new(Kind::BareDate, millis.on_clock()));
            }
            ("isWorkingDay", []) => return passed(Value::of_bool(date.part("weekday").modulo(7).above(1))),
            ("year" | "week", []) => date.part(name),
            ("month", []) => date.part(name).minus(1),
            ("quarter", []) => date.part("month").plus(2).over(3),
            ("getDayNumber", [within]) => match unit(within)?.as_str() {
                "m" => date.part("day"),
                "w" => date.part("weekday"),
                "wm" => date.part("day").plus(6).over(7),
                _ => date.part("day_of_year"),
            },
            ("dateDiff", [end, given_unit]) => {
                let (end, unit) = (self.date(js, end), unit(given_unit)?);
                let elapsed = end.clock().minus(date.clock());
                match unit.as_str() {
                    "y" => end.part("year").minus(date.part("year")),
                    "m" => KETTLE.total("calendar_months", [&date, &end]),
                    "w" => elapsed.over(7 * 86_400_000).long(),
                    "wd" => return Err(unsupported("`dateDiff` in working days")),
                    other => elapsed.over(millis_of(other).unwrap_or(86_400_000)).long(),
                }
            }
            _ => return Ok(None),
        };
        passed(Value::of_number(number.float().or_use(f64::NAN)))
    }
}
