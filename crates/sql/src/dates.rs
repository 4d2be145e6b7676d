//! Functions of dates, and the arithmetic on them.

use decant_ir::Dialect::{H2, MySql, Oracle, Postgres, Redshift, SqlServer, Vertica};
use sqlparser::ast::{DataType, Expr, Interval, Value};

use crate::functions::constant;
use crate::tokens::listed;
use crate::translator::{Kind, Level, Sql, Translator, quoted};
use crate::{Allowed, refuse};

/// The units of time, each with its short forms.
const UNITS: [&str; 8] = [
    "year years yy yyyy",
    "quarter qq q",
    "month months mm m",
    "week wk ww",
    "day days dd d",
    "hour hours hh",
    "minute minutes mi n",
    "second ss s",
];

pub fn unit(word: &str) -> Option<&'static str> {
    UNITS.iter().find(|forms| listed(word, forms)).and_then(|forms| forms.split(' ').next())
}

fn int(text: String) -> Sql {
    Sql::atom(text, Kind::Int)
}

fn instant(text: String) -> Sql {
    Sql::atom(text, Kind::Timestamp)
}

/// Keeps the time of day.
fn month_end(date: &str) -> String {
    format!("timestampadd(DAY, datediff(last_day({date}), {date}), {date})")
}

impl Translator<'_> {
    /// A part of a date.
    pub fn field(&mut self, part: &str, date: &Expr) -> Allowed<Sql> {
        let date = self.expr(date)?.text;
        Ok(match (&*part.to_lowercase(), unit(part), self.dialect) {
            _ if self.core_only() => return refuse("this part of a date"),
            (_, Some(unit @ ("year" | "quarter" | "month" | "day" | "hour" | "minute")), _)
            | (_, Some(unit @ "second"), MySql | SqlServer) => int(format!("{unit}({date})")),
            ("week", _, Postgres) | ("iso_week" | "isowk", _, SqlServer) => int(format!("weekofyear({date})")),
            ("doy", _, Postgres | Redshift) | ("dayofyear" | "dy", _, SqlServer) => int(format!("dayofyear({date})")),
            ("dow", _, Postgres | Redshift) => int(format!("(dayofweek({date}) - 1)")),
            ("isodow", _, Postgres) => int(format!("(weekday({date}) + 1)")),
            _ => return refuse("this part of a date"),
        })
    }

    /// A number of units that is known to be whole, or that fails if it is not.
    pub fn count(&mut self, count: &Expr) -> Allowed<String> {
        match self.expr(count)? {
            count if count.kind == Kind::Int => Ok(count.at(Level::Atom)),
            count if matches!(count.kind, Kind::Unknown | Kind::Number) => Ok(format!("only_integer({})", count.text)),
            _ => refuse("a count that is not an integer"),
        }
    }

    /// A date plus or minus an interval of one unit.
    pub fn shifted(&mut self, date: &Expr, back: bool, interval: &Interval) -> Allowed<Sql> {
        if let (MySql, Some(unit), None) = (self.dialect, &interval.leading_field, &interval.last_field)
            && let Some(unit) = self::unit(&unit.to_string())
            && !matches!(&*interval.value, Expr::Value(value) if !matches!(value.value, Value::Placeholder(_)))
        {
            let (date, count, sign) = (self.expr(date)?, self.count(&interval.value)?, if back { "-" } else { "" });
            return Ok(Sql::atom(format!("timestampadd({unit}, {sign}{count}, {})", date.text), Kind::Timestamp));
        }
        let written = match (&*interval.value, &interval.leading_field, &interval.last_field) {
            (Expr::Value(value), unit, None) if !self.core_only() => {
                let count = value.value.clone().into_string().unwrap_or_else(|| value.to_string());
                format!("{count} {}", unit.as_ref().map(ToString::to_string).unwrap_or_default()).to_uppercase()
            }
            _ => String::new(),
        };
        let (count, unit) = match written.split_whitespace().collect::<Vec<_>>()[..] {
            [count, unit] if let Ok(count) = count.parse::<i32>() => (i64::from(count), unit.trim_end_matches('S')),
            _ => return refuse("this form of interval"),
        };
        // Oracle fails where a month lacks the day.
        let units =
            if self.dialect == Oracle { "day hour minute second" } else { "year month week day hour minute second" };
        if !listed(unit, units) {
            return refuse("this form of interval");
        }
        let date = self.expr(date)?;
        let count = if back { -count } else { count };
        if self.dialect == MySql && listed(unit, "year month week day") && !date.kind.is_text() {
            // A date stays a date.
            let text = format!("{} + INTERVAL {count} {unit}", date.at(Level::Sum));
            return Ok(Sql { text, kind: date.kind, level: Level::Sum });
        }
        Ok(Sql::atom(format!("timestampadd({unit}, {count}, {})", date.text), Kind::Timestamp))
    }

    /// `None` for any other function.
    pub fn date_function(&mut self, name: &str, operands: &[&Expr]) -> Allowed<Option<Sql>> {
        let word = |operand: &Expr| if let Expr::Identifier(word) = operand { unit(&word.value) } else { None };
        Ok(Some(match (name, operands, self.dialect) {
            ("weekday" | "dayofweek" | "dayofyear" | "dayofmonth" | "weekofyear" | "second", [date], MySql) => {
                int(format!("{name}({})", self.expr(date)?.text))
            }
            ("monthname" | "dayname", [date], MySql) => {
                let (date, mask) = (self.expr(date)?.text, if name == "dayname" { "EEEE" } else { "MMMM" });
                self.made_text(format!("date_format({date}, '{mask}')"))
            }
            ("last_day", [date], MySql | Redshift | Vertica) | ("eomonth", [date], SqlServer) => {
                Sql::atom(format!("last_day({})", self.expr(date)?.text), Kind::Date)
            }
            ("last_day", [date], Oracle) => instant(month_end(&self.expr(date)?.text)),
            ("to_days", [date], MySql) => int(format!("(unix_date(date({})) + 719528)", self.expr(date)?.text)),
            ("unix_timestamp", [date], MySql) => int(format!("unix_seconds(timestamp({}))", self.expr(date)?.text)),
            ("from_unixtime", [seconds], MySql) => instant(format!("timestamp_seconds({})", self.expr(seconds)?.text)),
            ("str_to_date", [text, mask], MySql) | ("to_timestamp", [text, mask], Postgres | Oracle) => {
                let (text, mask) = (self.expr(text)?, self.full_mask(mask)?);
                let text = format!("nullif({}, '')", self.text(&text)?);
                // These read a field of one digit, where a separator ends it.
                let mask = if mask.contains("MMdd") || mask.contains("ddMM") {
                    mask
                } else {
                    mask.replace("MM", "M").replace("dd", "d")
                };
                if self.dialect == MySql && !mask.contains('H') {
                    Sql::atom(format!("to_date({text}, {mask})"), Kind::Date)
                } else {
                    instant(format!("to_timestamp({text}, {mask})"))
                }
            }
            ("dateadd", [unit, count, date], SqlServer) | ("timestampadd", [unit, count, date], MySql)
                if let Some(unit) =
                    word(unit).filter(|_| !matches!(date, Expr::Value(_)) || constant(date).is_some()) =>
            {
                instant(format!("timestampadd({unit}, {}, {})", self.count(count)?, self.expr(date)?.text))
            }
            // It counts the boundaries that are crossed.
            ("datediff", [unit, from, to], SqlServer) if let Some(unit) = word(unit).filter(|unit| *unit != "week") => {
                let [from, to] = [self.expr(from)?, self.expr(to)?];
                if from.kind.is_number() || to.kind.is_number() {
                    return refuse("a number as a date");
                }
                int(format!(
                    "timestampdiff({unit}, date_trunc('{unit}', {}), date_trunc('{unit}', {}))",
                    from.text, to.text
                ))
            }
            // The last day of a month stays the last.
            ("add_months", [date, count], Oracle) => {
                let date = self.expr(date)?.text;
                let moved = format!("timestampadd(MONTH, {}, {date})", self.count(count)?);
                instant(format!("if(date({date}) = last_day({date}), {}, {moved})", month_end(&moved)))
            }
            ("trunc", [date, mask], Oracle) if let Some(mask) = constant(mask) => {
                let units = [
                    ("yyyy yy y year", "year"),
                    ("q", "quarter"),
                    ("mm mon month", "month"),
                    ("dd ddd", "day"),
                    ("hh hh24", "hour"),
                    ("mi", "minute"),
                ];
                let Some((_, unit)) = units.iter().find(|(masks, _)| listed(&mask, masks)) else {
                    return refuse("this part of a date");
                };
                instant(format!("date_trunc('{unit}', {})", self.expr(date)?.text))
            }
            ("formatdatetime", [date, mask], H2)
                if let Some(mask) =
                    constant(mask).filter(|mask| mask.chars().all(|letter| "yMdHms-/.: ".contains(letter))) =>
            {
                Sql::atom(format!("date_format({}, {})", self.expr(date)?.text, quoted(&mask)), Kind::Text)
            }
            _ => return Ok(None),
        }))
    }

    /// SQL Server's `CONVERT` between dates and text.
    pub fn styled(&mut self, value: &Expr, to: &DataType, style: &Expr) -> Allowed<Sql> {
        let masks = [
            ("20 120", "yyyy-MM-dd HH:mm:ss"),
            ("23", "yyyy-MM-dd"),
            ("101", "MM/dd/yyyy"),
            ("103", "dd/MM/yyyy"),
            ("104", "dd.MM.yyyy"),
            ("111", "yyyy/MM/dd"),
            ("112", "yyyyMMdd"),
        ];
        let Some((styles, mask)) = masks.iter().find(|(styles, _)| listed(&style.to_string(), styles)) else {
            return refuse("this style of CONVERT");
        };
        let value = self.expr(value)?;
        match value.kind {
            Kind::Literal if ["20 120", "23"].contains(styles) => self.cast(value, to),
            // Other values would ignore the style.
            Kind::Date | Kind::Timestamp | Kind::Unknown if to.to_string().to_lowercase().contains("varchar") => {
                self.cast(Sql::atom(format!("date_format(only_time({}), '{mask}')", value.text), Kind::Literal), to)
            }
            _ => refuse("this style of CONVERT"),
        }
    }
}
