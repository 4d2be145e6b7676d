//! `JSON.parse` and `JSON.stringify`.

use decant_ir::{Expr, MathFunction, Prim, Type};

use crate::terms::Terms;
use crate::{Compiler, Js, Kind, Result, Value, unsupported};

/// See [`Prim::Json`].
pub(crate) fn ask(json: &Expr, question: &str, key: Expr) -> Expr {
    json.edited(Prim::Json, [Expr::text(question), key])
}

/// The kinds that a tagged value can have.
pub(crate) fn untagged(tagged: &Expr) -> [(Kind, Expr); 4] {
    let is = |tag: &str| tagged.with(Prim::StartsWith, [Expr::text(tag)], Type::Bool);
    let content = |tag| tagged.edited(Prim::SubstringFrom, [Expr::int(1)]).only_if(is(tag));
    [
        (Kind::Text, content("s")),
        (Kind::Number, content("n").parsed(Type::Float64)),
        (Kind::Bool, tagged.equals("btrue").only_if(is("b"))),
        (Kind::Json, tagged.only_if(is("j"))),
    ]
}

impl Compiler<'_> {
    /// The value that [`Prim::Json`] gave behind a tag.
    pub(crate) fn parsed_json(&mut self, tagged: Expr) -> Value {
        let tagged = self.copied(&Value::of_text(tagged), "member").part_or_null(Kind::Text);
        let parts = [(Kind::Parsed, tagged.only_if(tagged.differs("0")))];
        Value { nullable: true, undefined: tagged.absent(), ..Value::one_of(parts) }
    }

    /// Null for `undefined`, which JSON leaves out.
    pub(crate) fn stringified(&mut self, js: &Js, depth: usize) -> Result<Expr> {
        let Js::Object { key, is_array } = js else {
            let value = self.plain(js)?;
            let value = self.held(value).resolved();
            let is_field = value.parts.len() > 1;
            let text = value.merged(Type::Text, |kind, expr| match kind {
                Kind::Text | Kind::List => Ok(expr.edited(Prim::ToJson, [])),
                Kind::Bool => Ok(expr.clone().into_text()),
                Kind::Json => Ok(ask(expr, "json", Expr::text(""))),
                Kind::Number if expr.as_whole().is_some() => Value::of_number(expr.clone()).text_or_null(),
                Kind::Number => {
                    let infinite = expr.math(MathFunction::Abs).equals(f64::INFINITY).or(expr.is_nan());
                    Ok(Expr::choose(infinite, Expr::text("null"), expr.edited(Prim::ShortestText, [])))
                }
                Kind::Date => Ok(crate::dates::iso(expr).edited(Prim::ToJson, [])),
                // Rhino cannot write a Java object.
                Kind::JAVA_DATE if is_field => Ok(Expr::null(Type::Text).failing_if(expr.present(), &self.origin)),
                _ => Err(unsupported("`JSON.stringify` of a Java object")),
            })?;
            return Ok(text.or_use(Expr::text("null").only_if(value.is_undefined().negated())));
        };
        if depth > 32 {
            return Err(crate::invalid("an object that holds itself cannot be written as JSON"));
        }
        let mut entries = Vec::new();
        for (property, item) in self.keys(key)?.iter().zip(self.items(key)?) {
            let text = self.stringified(&item, depth + 1)?;
            let name = Expr::text(property.as_str()).edited(Prim::ToJson, []);
            entries.push(match is_array {
                true => Expr::concat([Expr::text(","), text.or_use("null")]),
                false => Expr::concat([Expr::text(","), name, Expr::text(":"), text]).or_use(""),
            });
        }
        let (open, close) = if *is_array { ("[", "]") } else { ("{", "}") };
        let all = Expr::concat(entries);
        let mut parts = all.as_prim(Prim::Concat).map_or_else(|| vec![all.clone()], <[Expr]>::to_vec);
        match parts[0].as_text() {
            Some(first) => parts[0] = Expr::text(first.strip_prefix(',').unwrap_or(first)),
            None => parts = vec![all.replacing(r"\A,", "")],
        }
        Ok(Expr::concat([Expr::text(open), Expr::concat(parts), Expr::text(close)]))
    }
}
