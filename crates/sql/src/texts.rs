//! The functions on text.

use decant_ir::Dialect::{H2, MySql, Oracle, Postgres, Redshift, SqlServer, Sqlite, Vertica};

use crate::Allowed;
use crate::functions::{beyond, list};
use crate::translator::{Kind, Level, Sql, Translator, commas};

impl Translator<'_> {
    pub fn text_function(&mut self, name: &str, value: &Sql, rest: &[Sql]) -> Allowed<Sql> {
        let count = |value: &Sql| value.text.parse::<u32>().ok();
        let text = self.text(value);
        let length = |function: &str| Ok(Sql::atom(format!("{function}({})", text.clone()?), Kind::Int));
        let call = match (name, rest, self.dialect) {
            ("length", [], MySql) => return length("octet_length"),
            ("length" | "char_length" | "character_length", [], _) => return length("length"),
            ("len", [], SqlServer) => return Ok(Sql::atom(format!("length(rtrim({}))", text?), Kind::Int)),
            ("upper" | "lower", [], _) => format!("{name}_case({})", text?),
            ("trim" | "ltrim" | "rtrim", [], _) => format!("{name}({})", text?),
            ("left" | "right", [n], Postgres | Redshift | MySql | SqlServer | Vertica | H2) if count(n).is_some() => {
                format!("{name}({}, {})", text?, n.text)
            }
            ("substr" | "substring", [from, ..], _)
                if rest.len() < 3 && count(from) > Some(0) && rest.iter().all(|n| count(n).is_some()) =>
            {
                format!("substring({}, {})", text?, list(rest))
            }
            ("substr" | "substring", [from, length @ ..], Postgres | MySql | Oracle | SqlServer)
                if length.len() < 2 && rest.iter().all(|n| n.kind == Kind::Int) =>
            {
                self.substring(&text?, from, length.first())
            }
            ("strpos", [part], Postgres | Redshift) | ("instr", [part], Oracle | Sqlite | Vertica) => {
                return Ok(Sql::atom(format!("instr({}, {})", text?, self.text(part)?), Kind::Int));
            }
            ("btrim", [], Postgres | Redshift | Vertica) => format!("trim({})", text?),
            ("btrim", [letters], Postgres | Redshift | Vertica) => format!("btrim({}, {})", text?, self.text(letters)?),
            ("ltrim" | "rtrim", [letters], Postgres | Oracle | Sqlite) if letters.kind == Kind::Literal => {
                format!(
                    "trim({} {} FROM {})",
                    if name == "ltrim" { "LEADING" } else { "TRAILING" },
                    letters.text,
                    text?
                )
            }
            ("ucase" | "lcase", [], MySql | H2) => {
                format!("{}_case({})", if name == "ucase" { "upper" } else { "lower" }, text?)
            }
            ("md5", [], Postgres | Redshift | MySql | Vertica) | ("reverse", [], Postgres | MySql | SqlServer) => {
                format!("{name}({})", text?)
            }
            ("chr", [], Postgres | Redshift | Oracle | Vertica) | ("char", [], SqlServer)
                if count(value).is_some_and(|code| (1..128).contains(&code)) =>
            {
                format!("chr({})", value.text)
            }
            ("split_part", [separator, n], Postgres | Redshift | Vertica)
            | ("substring_index", [separator, n], MySql)
                if n.kind == Kind::Int =>
            {
                format!("{name}({}, {}, {})", text?, self.text(separator)?, n.text)
            }
            ("concat_ws", [_, ..], Postgres | MySql) if value.kind == Kind::Literal => {
                format!("concat_ws({}, {})", text?, commas(rest, |value| self.text(value))?)
            }
            ("translate", [from, to], Postgres | Redshift) => {
                format!("translate({}, {}, {})", text?, self.text(from)?, self.text(to)?)
            }
            // Its search ignores case, which only matters to letters.
            ("replace", [old, new], SqlServer)
                if old.kind == Kind::Literal && !old.text.contains(char::is_alphabetic) =>
            {
                format!("replace({}, {}, {})", text?, old.text, self.text(new)?)
            }
            ("replace", [old, new], Postgres | Redshift | MySql | Sqlite | Vertica | H2) => {
                format!("replace({}, {}, {})", text?, self.text(old)?, self.text(new)?)
            }
            ("replace", [old, new], Oracle) if old.text.starts_with('\'') => {
                format!("replace({}, {}, coalesce({}, ''))", text?, old.text, self.text(new)?)
            }
            ("lpad" | "rpad", [n, pad], Postgres | MySql | Oracle)
                if count(n).is_some() && pad.text.starts_with('\'') && pad.text != "''" =>
            {
                format!("{name}({}, {})", text?, list(rest))
            }
            _ => return beyond(name),
        };
        Ok(self.made_text(call))
    }

    /// From any position, which each product reads in its own way when it is not positive.
    fn substring(&self, text: &str, from: &Sql, length: Option<&Sql>) -> String {
        let (from, length) = (from.at(Level::Atom), length.map(|length| length.at(Level::Atom)));
        let rest = length.as_ref().map(|length| format!(", {length}")).unwrap_or_default();
        match (self.dialect, length) {
            (MySql, _) => {
                format!("if({from} = 0 OR {from} < -length({text}), left({text}, 0), substring({text}, {from}{rest}))")
            }
            (Oracle, _) => format!("if({from} < -length({text}), NULL, substring({text}, {from}{rest}))"),
            (_, None) => format!("substring({text}, if({from} < 1, 1, {from}))"),
            (_, Some(length)) => {
                format!("substring({text}, if({from} < 1, 1, {from}), {length} + least({from} - 1, 0))")
            }
        }
    }
}
