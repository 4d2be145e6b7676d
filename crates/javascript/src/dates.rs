//! JavaScript's own dates.

use decant_ir::{Expr, MathFunction, Prim};

use crate::library::JS;
use crate::terms::Terms;
use crate::{Compiler, Kind, Result, Value, unsupported};

pub(crate) fn iso(date: &Expr) -> Expr {
    date.edited(Prim::FormatDate, [Expr::text("yyyy-MM-dd'T'HH:mm:ss.SSS'Z'"), Expr::text("UTC")])
}

/// What the clock shows at the start of the date's day.
fn midnight(date: &Expr) -> Expr {
    date.clock().over(86_400_000).math(MathFunction::Floor).times(86_400_000)
}

/// The methods that read a date.
pub(crate) fn method(this: &Expr, name: &str) -> Option<Value> {
    Some(Value::of_number(match name {
        "toISOString" | "toJSON" => return Some(Value::of_text(iso(this))),
        "getTime" | "valueOf" => this.millis(),
        "getFullYear" => this.part("year"),
        "getYear" => this.part("year").minus(1900),
        "getMonth" => this.part("month").minus(1),
        "getDate" => this.part("day"),
        "getDay" => this.part("weekday").minus(1),
        "getHours" => this.part("hour"),
        "getMinutes" => this.part("minute"),
        "getSeconds" => this.part("second"),
        "getMilliseconds" => this.formatted("S").parsed(decant_ir::Type::Int32).known_present(),
        _ => return None,
    }))
}

impl Compiler<'_> {
    /// The date that a method such as `setHours` leaves.
    pub(crate) fn changed_date(&mut self, this: &Expr, name: &str, given: Vec<Value>) -> Result<Option<Value>> {
        const PARTS: [&str; 7] = ["FullYear", "Month", "Date", "Hours", "Minutes", "Seconds", "Milliseconds"];
        let first = PARTS.iter().position(|part| name.strip_prefix("set") == Some(part));
        let Some(first) =
            first.filter(|first| (1..=if *first < 3 { 3 - first } else { 7 - first }).contains(&given.len()))
        else {
            return if name == "setTime" && given.len() == 1 { self.new_date(given).map(Some) } else { Ok(None) };
        };
        // The parts of the day and those of the time are set apart, and the others stay.
        let (units, time) = ([3_600_000, 60_000, 1000, 1], this.clock().minus(midnight(this)));
        let mut parts: Vec<Value> = PARTS.iter().filter_map(|part| method(this, &format!("get{part}"))).collect();
        let millis = if first < 3 {
            parts.splice(first..first + given.len(), given);
            parts.truncate(3);
            self.new_date(parts)?.date().clock().plus(time)
        } else {
            let mut millis = this.clock();
            for (index, new) in (first..).zip(&given) {
                let change = new.number()?.int().float().minus(parts[index].number()?);
                millis = millis.plus(change.times(units[index - 3]));
            }
            millis
        };
        Ok(Some(Value::new(Kind::Date, millis.on_clock())))
    }

    /// `new Date(...)`. One that would be invalid fails the row.
    pub(crate) fn new_date(&mut self, arguments: Vec<Value>) -> Result<Value> {
        let arguments: Vec<Value> = arguments.into_iter().map(|argument| self.held(argument)).collect();
        let origin = self.origin.clone();
        let valid = |number: Expr| match number.as_whole() {
            Some(_) => number,
            None => number.only_if(number.is_nan().negated()).required(&origin),
        };
        let date = match arguments.as_slice() {
            [] => Self::now(),
            [only] if only.part(Kind::Text).is_some() => return Err(unsupported("`new Date` on a text")),
            [only] if only.parts.iter().all(|(kind, _)| *kind == Kind::Date) => valid(only.number()?).long().instant(),
            // A Java date is read from its text, which has no milliseconds.
            [only] => {
                let java = only.date().millis();
                let whole = java.minus(java.modulo(1000).plus(1000).modulo(1000));
                whole.or_use(valid(only.number()?).long()).instant()
            }
            parts => {
                let part = |index: usize, default| {
                    parts.get(index).map_or(Ok(Expr::int(default)), |part| Ok(valid(part.number()?).int()))
                };
                let year: Expr = part(0, 0)?;
                let year = Expr::choose(year.at_least(0).and(year.below(100)), year.plus(1900), year);
                let day = JS.total("day", [&year, &part(1, 0)?, &part(2, 1)?]);
                let day = self.held(Value::new(Kind::Date, day)).date();
                let mut millis = day.clock();
                for (index, unit) in
                    [(3, 3_600_000), (4, 60_000), (5, 1000), (6, 1)].into_iter().take(parts.len().saturating_sub(3))
                {
                    millis = millis.plus(part(index, 0)?.float().times(unit));
                }
                if parts.len() <= 3 { day } else { millis.on_clock() }
            }
        };
        Ok(Value::new(Kind::Date, date))
    }
}
