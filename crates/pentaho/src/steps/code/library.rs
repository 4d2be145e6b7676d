//! What Kettle's added script functions and its formulas need beyond a primitive or two. None of it fails a row.

use std::sync::LazyLock;

use decant_ir::{Expr, MathFunction, Prim, Type};
use decant_javascript::library::Library;
use decant_javascript::terms::{Terms, cases, first_of};

/// The characters of Java's `Character.isWhitespace`.
pub const WHITESPACE: &str = r"[\t-\r\x1c- \u1680\u2000-\u2006\u2008-\u200a\u2028\u2029\u205f\u3000]";

const TEXT: (&str, Type) = ("text", Type::Text);
const ANY: (&str, Type) = ("value", Type::Unknown);
const DATE: (&str, Type) = ("date", Type::Timestamp);

pub static KETTLE: LazyLock<Library> = LazyLock::new(|| {
    let mut library = Library::new("kettle_scripts", "The functions of Kettle's scripts and formulas.");
    texts(&mut library);
    dates(&mut library);
    formulas(&mut library);
    super::script::compatible::define_getters(&mut library);
    library
});

/// A number at the start of the text, as Java's `DecimalFormat` reads it.
pub fn leading_number(text: &Expr, mask: &str, [point, grouping]: [&str; 2]) -> Expr {
    let options = [Expr::text(mask), Expr::text(point), Expr::text(grouping), Expr::bool(true)];
    text.with(Prim::ParseNumber, options, Type::Float64)
}

/// The clock's milliseconds since the day from which libformula counts.
pub fn serial_millis(date: &Expr) -> Expr {
    date.clock().plus(25_567.0 * 86_400_000.0)
}

fn texts(library: &mut Library) {
    let count = ("count", Type::Int32);
    library.define("trim", [TEXT], |_, _, [text]| text.replacing(&*format!(r"\A{WHITESPACE}+|{WHITESPACE}+\z"), ""));
    library.define("right", [TEXT, count], |lets, _, [text, count]| {
        let size = lets.name("size", text.length());
        text.piece(size.minus(count).greatest(0), size)
    });
    // Null where `begin` lies outside the text.
    library.define("substr", [TEXT, ("begin", Type::Int32), count], |_, _, [text, begin, count]| {
        let end = begin.plus(count.greatest(0)).least(text.length());
        text.edited(Prim::Substring, [begin, end])
    });
    // Whole fillers, until the text is at least that long.
    library.define(
        "padding",
        [TEXT, ("filler", Type::Text), ("size", Type::Int32)],
        |lets, _, [text, filler, size]| {
            let width = lets.name("width", filler.length());
            filler.edited(Prim::Repeat, [size.minus(text.length()).plus(&width).minus(1).over(width).greatest(0)])
        },
    );
    library.define("java_text", [ANY], |_, _, [value]| {
        let as_text = |ty| value.clone().convert(ty).into_text();
        let kind = value.edited(Prim::Kind, []);
        let numbers =
            [(kind.equals("integer"), as_text(Type::Int64)), (kind.equals("decimal"), as_text(Type::BigDecimal))];
        cases(numbers, first_of([Type::Text, Type::Float64, Type::Bool, Type::Timestamp].map(as_text), Type::Text))
    });
}

fn dates(library: &mut Library) {
    library.define("add_working_days", [DATE, ("days", Type::Int32)], |lets, _, [date, days]| {
        // From a weekend, days count as from the Friday before it.
        let weekday = lets.name("weekday", date.part("weekday").float().plus(5).modulo(7));
        let reached = lets.name("reached", weekday.least(4).plus(days.float()));
        let weekends = reached.over(5).math(MathFunction::Floor).times(2);
        let later = date.plus_days(reached.plus(weekends).minus(weekday).int());
        Expr::choose(days.at_most(0), date, later)
    });
    let (from, to) = (("early", Type::Timestamp), ("late", Type::Timestamp));
    let months = |from: &Expr, to: &Expr| {
        let count = |date: &Expr| date.part("year").float().times(12).plus(date.part("month").float());
        count(to).minus(count(from)).int()
    };
    library.define("calendar_months", [from, to], |_, _, [from, to]| months(&from, &to));
    // libformula adds one month at a time, so a day that a short month has cut stays cut.
    library.define("whole_months", [from, to], |lets, library, [from, to]| {
        let months = lets.name("months", library.call("calendar_months", [&from, &to]));
        let february = lets.name("february", Expr::int(13).minus(from.part("month")).modulo(12).plus(1));
        let passed = [Expr::int(0), Expr::int(1), Expr::int(2), Expr::int(3), february.plus(12), february];
        let short = passed.map(|count| from.plus_months(count.least(&months)).part("day").above(to.part("day")));
        Expr::choose(Expr::all(short), months.minus(1), months)
    });
    library.define("whole_years", [from, to], |lets, _, [from, to]| {
        let years = lets.name("years", to.part("year").minus(from.part("year")));
        let birthday = from.plus_months(years.least(1).times(12)).formatted("MMdd");
        Expr::choose(birthday.above(to.formatted("MMdd")), years.minus(1), years)
    });
}

fn formulas(library: &mut Library) {
    let ty = Type::BigDecimal;
    // A text without digits counts as 0. One with digits that is no number may be a date, and gives null.
    library.define("formula_number", [TEXT], |_, _, [text]| {
        let is_grouped = text.matches(r"-?\d{1,3}(?:,\d{3})+(?:\.\d+)?");
        let bare =
            Expr::choose(is_grouped, text.edited(Prim::Replace, [Expr::text(","), Expr::text("")]), text.clone());
        Expr::choose(text.matches(r"\D*"), Expr::text("0"), bare).parsed(ty)
    });
    library.define("formula_decimal", [ANY], |_, library, [value]| {
        library.call("formula_number", [&library.call("java_text", [&value])])
    });
    library.define("formula_float", [ANY], |_, _, [value]| {
        let of = |ty| value.clone().convert(ty);
        let date = serial_millis(&of(Type::Timestamp)).over(86_400_000);
        first_of([of(Type::Float64), of(Type::Text).parsed(Type::Float64), date], Type::Float64)
    });
}
