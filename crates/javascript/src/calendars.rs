//! Java's `Calendar`, `Locale` and `DateFormat`, for American English.

use decant_ir::{Expr, Type};
use decant_java::JType;

use crate::terms::Terms;
use crate::{Compiler, Js, Kind, Result, Value, unsupported};

const LOCALES: [&str; 2] = ["java.util.Locale.US", "java.util.Locale.ENGLISH"];
/// In the order of `DateFormat.FULL` to `SHORT`.
const STYLES: [(&str, &str); 4] =
    [("FULL", "EEEE, MMMM d, yyyy"), ("LONG", "MMMM d, yyyy"), ("MEDIUM", "MMM d, yyyy"), ("SHORT", "M/d/yy")];
/// Each field's name and number, and its name as a part of a date.
const FIELDS: [(&str, i32, &str); 11] = [
    ("YEAR", 1, "year"),
    ("MONTH", 2, "month"),
    ("WEEK_OF_YEAR", 3, "week"),
    ("WEEK_OF_MONTH", 4, "week_of_month"),
    ("DATE", 5, "day"),
    ("DAY_OF_MONTH", 5, "day"),
    ("DAY_OF_YEAR", 6, "day_of_year"),
    ("DAY_OF_WEEK", 7, "weekday"),
    ("HOUR_OF_DAY", 11, "hour"),
    ("MINUTE", 12, "minute"),
    ("SECOND", 13, "second"),
];
const WEEKDAYS: [&str; 7] = ["SUNDAY", "MONDAY", "TUESDAY", "WEDNESDAY", "THURSDAY", "FRIDAY", "SATURDAY"];

/// The arguments without the locale at their end, if that is the one which all else assumes.
pub(crate) fn without_locale(arguments: &[Js]) -> &[Js] {
    match arguments {
        [rest @ .., Js::Path(path)] if LOCALES.contains(&path.trim_start_matches("Packages.")) => rest,
        _ => arguments,
    }
}

pub(crate) fn constant(class: &str, name: &str) -> Option<Value> {
    let number = match class {
        "DateFormat" | "SimpleDateFormat" => STYLES.iter().position(|(style, _)| *style == name)? as i32,
        "Calendar" | "GregorianCalendar" => match WEEKDAYS.iter().position(|day| *day == name) {
            Some(index) => index as i32 + 1,
            None => FIELDS.iter().find(|(field, ..)| *field == name)?.1,
        },
        _ => return None,
    };
    Some(Value::of_number(Expr::int(number)))
}

fn part(field: &Value) -> Result<&'static str> {
    let number = field.int()?.as_int();
    let found = FIELDS.iter().find(|(_, known, _)| Some(i64::from(*known)) == number);
    found.map(|(.., part)| *part).ok_or_else(|| unsupported("a computed or rare field of a `Calendar`"))
}

/// The methods that read a calendar.
pub(crate) fn method(this: &Expr, name: &str, given: &[Value]) -> Result<Option<Value>> {
    Ok(Some(match (name, given) {
        ("getTime", []) => Value::new(Kind::JAVA_DATE, this.clone()),
        ("getTimeInMillis", []) => Value::of_number(this.millis()),
        ("getFirstDayOfWeek", []) => Value::of_number(Expr::int(1)),
        ("get", [field]) => Value::of_number(this.part(part(field)?).minus(i32::from(part(field)? == "month"))),
        _ => return Ok(None),
    }))
}

impl Compiler<'_> {
    /// What a constructor or a static method gives. `name` is empty for a constructor.
    pub(crate) fn calendar_object(&mut self, class: &str, name: &str, arguments: &[Js]) -> Result<Option<Js>> {
        Ok(Some(match (class, name, without_locale(arguments)) {
            ("GregorianCalendar", "", []) | ("Calendar" | "GregorianCalendar", "getInstance", []) => {
                Value::new(Kind::Calendar, Self::now()).into()
            }
            ("Locale", "", parts) => {
                let parts = self.plains(parts)?.into_iter().map(|part| Self::constant(&part, "locale"));
                match parts.collect::<Result<Vec<_>>>()?.join("_").to_lowercase().as_str() {
                    "en" | "en_us" => Js::Path(LOCALES[0].to_owned()),
                    other => return Err(unsupported(format_args!("the locale `{other}`"))),
                }
            }
            ("DateFormat", "getDateInstance", style @ ([] | [_])) => {
                let style = self.plains(style)?.first().map_or(Ok(Expr::int(2)), Value::int)?.as_int();
                let style = style.and_then(|style| STYLES.get(usize::try_from(style).ok()?));
                let (_, mask) = style.ok_or_else(|| unsupported("a computed style of date"))?;
                Value::new(Kind::Java(JType::DateFormat), Expr::text(*mask)).into()
            }
            _ => return Ok(None),
        }))
    }

    /// What a method leaves of the calendar or format that it changes.
    pub(crate) fn changed_object(&mut self, this: &Value, name: &str, arguments: &[Js]) -> Result<Option<Value>> {
        if let (Some(_), "applyPattern") = (this.only(Kind::Java(JType::DateFormat)), name) {
            return self.java_new("java.text.SimpleDateFormat", arguments).map(Some);
        }
        let Some(this) = this.only(Kind::Calendar) else { return Ok(None) };
        let date = match (name, self.plains(arguments)?.as_slice()) {
            ("setTime", [date]) => self.required(date.date()),
            ("setTimeInMillis", [millis]) => millis.number()?.long().instant(),
            ("add", [field, count]) => {
                let count = count.int()?;
                let seconds = |each: i32| this.millis().float().plus(count.float().times(each * 1000));
                match part(field)? {
                    "year" => this.plus_months(count.times(12)),
                    "month" => this.plus_months(&count),
                    "week" | "week_of_month" => this.plus_days(count.times(7)),
                    "hour" => seconds(3600).convert(Type::Int64).instant(),
                    "minute" => seconds(60).convert(Type::Int64).instant(),
                    "second" => seconds(1).convert(Type::Int64).instant(),
                    _ => this.plus_days(&count),
                }
            }
            _ => return Ok(None),
        };
        Ok(Some(Value::new(Kind::Calendar, date)))
    }
}
