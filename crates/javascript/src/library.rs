//! The conversions and built-in functions that are too long to write in place. None of them fails a row.

use std::sync::{Arc, LazyLock};

use decant_ir::{Expr, Function, Ids, MathFunction, Module, Prim, Stmt, Type};

use crate::terms::{Terms, cases, first_of, nan, number};

/// A module of named functions, which are defined by their expressions.
pub struct Library {
    module: Module,
}

/// Names the values within a function.
#[derive(Default)]
pub struct Lets {
    ids: Ids,
    body: Vec<Stmt>,
}

impl Lets {
    pub fn name(&mut self, name: &str, value: Expr) -> Expr {
        let local = self.ids.column_for(name, &value);
        self.body.push(Stmt::Assign(local.clone(), value));
        local.expr()
    }
}

impl Library {
    pub fn new(name: &str, description: &str) -> Library {
        Library { module: Module { name: name.into(), description: description.to_owned(), functions: Vec::new() } }
    }

    pub fn define<const N: usize>(
        &mut self,
        name: &str,
        parameters: [(&str, Type); N],
        define: impl FnOnce(&mut Lets, &Library, [Expr; N]) -> Expr,
    ) {
        let mut lets = Lets::default();
        let parameters = parameters.map(|(name, ty)| lets.ids.column(name, ty, true));
        let result = define(&mut lets, self, parameters.each_ref().map(Expr::column));
        let (module, ty) = (self.module.name.clone(), result.ty());
        lets.body.push(Stmt::Return(result));
        let function = Function::new(module, name.into(), parameters.into(), ty, lets.body, &lets.ids);
        self.module.functions.push(Arc::new(function));
    }

    pub fn call<const N: usize>(&self, name: &str, arguments: [&Expr; N]) -> Expr {
        let function = self.module.functions.iter().find(|function| &*function.name == name);
        let function = function.expect("only functions that are defined are called");
        Function::call(function, arguments.map(Expr::clone).into(), &self.module.name)
    }

    /// For a function that gives null only when an argument is null.
    pub fn total<const N: usize>(&self, name: &str, arguments: [&Expr; N]) -> Expr {
        let call = self.call(name, arguments);
        if arguments.iter().any(|argument| argument.nullable()) { call } else { call.known_present() }
    }

    pub fn module(&self) -> Arc<Module> {
        let Module { name, description, functions } = &self.module;
        Arc::new(Module { name: name.clone(), description: description.clone(), functions: functions.clone() })
    }
}

/// What JavaScript takes for white space, as it stands between the brackets of a regular expression.
pub(crate) const SPACE: &str = r"\t-\r \u00a0\u1680\u180e\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff";
const DECIMAL: &str = r"[+-]?(?:Infinity|(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)";

pub static JS: LazyLock<Library> = LazyLock::new(|| {
    let mut js = Library::new("javascript", "JavaScript's conversions and built-in functions.");
    conversions(&mut js);
    texts(&mut js);
    js
});

const TEXT: (&str, Type) = ("text", Type::Text);
const ANY: (&str, Type) = ("value", Type::Unknown);
const NUMBER: (&str, Type) = ("number", Type::Float64);

fn conversions(js: &mut Library) {
    js.define("trim", [TEXT], |_, _, [text]| text.replacing(&*format!(r"\A[{SPACE}]+|[{SPACE}]+\z"), ""));
    js.define("number", [TEXT], |lets, js, [text]| {
        let bare = lets.name("bare", js.call("trim", [&text]));
        let hex = bare.group(r"\A0[xX]([0-9a-fA-F]+)\z", 1).with(Prim::ParseHex, [], Type::Int32).float();
        let known = [(bare.equals(""), number(0.0)), (bare.matches(DECIMAL), bare.parsed(Type::Float64))];
        cases(known, hex.or_use(nan()).only_if(text.present()))
    });
    js.define("as_text", [ANY], |_, _, [value]| {
        let of = |ty| value.clone().convert(ty);
        let number = of(Type::Float64).edited(Prim::ShortestText, []);
        first_of([of(Type::Text), number, of(Type::Bool).into_text(), of(Type::Timestamp).into_text()], Type::Text)
    });
    js.define("as_number", [ANY], |_, js, [value]| {
        let of = |ty| value.clone().convert(ty);
        let truth = cases([(of(Type::Bool), number(1.0)), (of(Type::Bool).not(), number(0.0))], nan());
        first_of(
            [of(Type::Float64), js.call("number", [&of(Type::Text)]), truth.only_if(value.present())],
            Type::Float64,
        )
    });
    js.define("is_textual", [ANY], |_, _, [value]| {
        value.clone().convert(Type::Text).present().or(value.convert(Type::Timestamp).present())
    });
    js.define("parse_float", [TEXT], |_, js, [text]| {
        js.call("trim", [&text]).group(&*format!(r"\A{DECIMAL}"), 0).parsed(Type::Float64).or_use(nan())
    });
    js.define("parse_decimal", [TEXT], |_, js, [text]| {
        js.call("trim", [&text]).group(r"\A[+-]?\d+", 0).parsed(Type::Float64).or_use(nan())
    });
    // Without a base, a leading 0 means octal and 0x hexadecimal.
    js.define("parse_int", [TEXT], |lets, js, [text]| {
        let bare = lets.name("bare", js.call("trim", [&text]));
        let in_base = |pattern, base| bare.group(pattern, 1).with(Prim::ParseDigits, [Expr::int(base)], Type::Int64);
        let prefixed = in_base(r"\A[+-]?0[xX]([0-9a-fA-F]*)", 16).only_if(bare.matches("(?s)[+-]?0[xX].*"));
        let octal = in_base(r"\A[+-]?(0[0-7]*)(?![xX])", 8);
        let sign = Expr::choose(bare.matches("(?s)-.*"), number(-1.0), number(1.0));
        let other = prefixed.or_use(octal).float().times(sign).or_use(nan());
        Expr::choose(bare.matches(r"(?s)[+-]?0[\dxX].*"), other, js.call("parse_decimal", [&bare]))
    });
    js.define("round", [NUMBER], |lets, _, [value]| {
        let below = lets.name("below", value.plus(0.5).math(MathFunction::Floor));
        Expr::choose(value.math(MathFunction::Abs).below(4.5e15), below, value)
    });
    js.define("int32", [NUMBER], |_, _, [value]| value.modulo(4_294_967_296.0).long().convert(Type::Int32));
    // The month counts from 0, and every part may overflow into the next.
    let parts = [("year", Type::Int32), ("month", Type::Int32), ("day", Type::Int32)];
    js.define("day", parts, |_, _, [year, month, day]| {
        Expr::text("1970")
            .date("yyyy")
            .plus_months(year.float().minus(1970).times(12).plus(month.float()).int())
            .plus_days(day.minus(1))
    });
}

fn texts(js: &mut Library) {
    let (begin, end) = (("begin", Type::Int32), ("end", Type::Int32));
    let from_end = |at: &Expr, size: &Expr| Expr::choose(at.below(0), size.plus(at).greatest(0), at.least(size));
    js.define("substring", [TEXT, begin, end], |lets, _, [text, begin, end]| {
        let size = lets.name("size", text.length());
        let first = lets.name("first", begin.greatest(0).least(&size));
        let last = lets.name("last", end.greatest(0).least(&size));
        text.piece(first.least(&last), first.greatest(&last))
    });
    js.define("slice", [TEXT, begin, end], |lets, _, [text, begin, end]| {
        let size = lets.name("size", text.length());
        let first = lets.name("first", from_end(&begin, &size));
        text.piece(&first, from_end(&end, &size).greatest(&first))
    });
    js.define("substr", [TEXT, begin, ("count", Type::Int32)], |lets, _, [text, begin, count]| {
        let size = lets.name("size", text.length());
        let first = lets.name("first", from_end(&begin, &size));
        text.piece(&first, first.plus(count.greatest(0).least(size.minus(&first))))
    });
    js.define("quoted", [TEXT], |_, _, [text]| text.replacing(r"[\\.\[\]{}()*+?^$|]", r"\\$0"));
    // Replaces the first place where `old` stands. `$&` in `new` is `old`, and `$$` a dollar sign.
    js.define("replace", [TEXT, ("old", Type::Text), ("new", Type::Text)], |lets, _, [text, old, new]| {
        let at = lets.name("at", text.index_of(&old, 0));
        let before = lets.name("before", text.piece(0, &at));
        let after = lets.name("after", text.edited(Prim::SubstringFrom, [at.plus(old.length())]));
        let (mark, dollar) = (Expr::text("\u{ffff}"), Expr::text("$"));
        let signs = [("$$", &mark), ("$&", &old), ("$`", &before), ("$'", &after), ("\u{ffff}", &dollar)];
        let filled = signs
            .into_iter()
            .fold(new.clone(), |new, (sign, value)| new.edited(Prim::Replace, [Expr::text(sign), value.clone()]));
        let new = Expr::choose(new.with(Prim::Contains, [dollar], Type::Bool), filled, new);
        Expr::choose(at.below(0), text, Expr::concat([before, new, after]))
    });
}
