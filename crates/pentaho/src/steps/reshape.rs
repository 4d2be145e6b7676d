//! Steps that make several rows of one, or one of several.

use decant_ir::{Arith, Comparison, Expr, Grouping, OpKind, Prim, Type, Windowed};

use super::Converter;
use crate::convert::integer;
use crate::meta::Meta;
use crate::rows::{Rows, Value, same_name};
use crate::step::{Edit, Step};
use crate::{Result, invalid};

pub const CONVERTERS: &[Converter] = &[
    Converter { kinds: &["Normaliser"], convert: normalise, cosmetic: &[], doc: "" },
    Converter {
        kinds: &["SplitFieldToRows3", "SplitFieldToRows"],
        convert: split,
        cosmetic: &["rownum_field", "resetrownumber"],
        doc: "",
    },
    Converter {
        kinds: &["CloneRow"],
        convert: clone,
        cosmetic: &["cloneflagfield", "clonenumfield", "nrclonefield", "nrclones"],
        doc: "",
    },
    Converter { kinds: &["Flattener", "Flatterner"], convert: flatten, cosmetic: &[], doc: "" },
];

const TEXTS: Type = Type::List(&Type::Text);

impl<'a> Step<'a> {
    /// A row for each item of a list of texts. Gives an edit of those, the item, and if `ranked` its place from 1.
    pub fn exploded(&self, rows: &Rows, list: Expr, ranked: bool) -> (Edit<'_, 'a>, Expr, Expr) {
        let numbered = ranked.then(|| self.numbered(rows));
        let source = numbered.as_ref().map_or(rows, |(numbered, _)| numbered);
        let item = self.new_field("list_item", Type::Text, Meta::default());
        let items = self.continued(source, [item.clone()]);
        self.emit(OpKind::Explode { list, item: item.column.clone() }, &[source], &[&items]);
        let (mut edit, rank) = match numbered {
            Some((_, place)) => self.windowed(&items, vec![place], Grouping::Sorted, vec![Windowed::Rank]),
            None => (self.edit(items), vec![Expr::int(0)]),
        };
        edit.fields.truncate(rows.fields.len());
        (edit, item.column.expr(), rank[0].clone().convert(Type::Int64))
    }
}

/// The values of each type fill the new fields in the order in which they are listed.
fn normalise(step: &Step<'_>) -> Result<()> {
    let (mut rows, listed) = (step.input()?, step.all("fields/field"));
    let distinct = |path| {
        let all = listed.iter().map(|field| field.get(path));
        all.fold(
            Vec::new(),
            |found: Vec<&str>, next| if found.contains(&next) { found } else { [found, vec![next]].concat() },
        )
    };
    let (labels, names) = (distinct("value"), distinct("norm"));
    let values = listed.iter().map(|field| step.value(&mut rows, field.get("name"))).collect::<Result<Vec<_>>>()?;
    let list = Expr::prim(Prim::MakeList, labels.iter().map(|label| step.text(label)).collect::<Vec<_>>(), TEXTS);
    let (mut edit, label, _) = step.exploded(&rows, list, false);
    edit.fields.retain(|(name, _)| !listed.iter().any(|field| same_name(field.get("name"), name)));
    let length = labels.iter().map(|label| label.encode_utf16().count() as u32).max();
    edit.add(step.get("typefield"), Value { expr: label.clone(), meta: Meta { length, ..Meta::default() } });
    for (index, name) in names.into_iter().enumerate() {
        let model = &values[listed.iter().position(|field| field.get("norm") == name).unwrap_or(0)];
        let mut chosen = Expr::null(model.expr.ty());
        for own in labels.iter().rev() {
            if let Some((_, value)) =
                listed.iter().zip(&values).filter(|(field, _)| field.get("value") == *own).nth(index)
            {
                let value =
                    if value.expr == model.expr { value.expr.clone() } else { step.convert_like(value, model, name)? };
                chosen = Expr::choose(label.clone().compare(Comparison::Eq, step.text(own)), value, chosen);
            }
        }
        edit.add(name, model.with(chosen));
    }
    step.give(edit.finish())
}

fn split(step: &Step<'_>) -> Result<()> {
    let mut rows = step.input()?;
    let text = step.string(&step.value(&mut rows, step.get("splitfield"))?)?.or_else(Expr::text(""));
    let delimiter = step.expand("delimiter");
    let pattern = if step.flag("delimiter_is_regex") {
        delimiter
    } else {
        Expr::concat([Expr::text(r"\Q"), delimiter, Expr::text(r"\E")])
    };
    let (counts, restarts) = (step.flag("rownum"), step.flag("resetrownumber"));
    let (mut edit, item, mut place) =
        step.exploded(&rows, Expr::prim(Prim::Split, [text, pattern, Expr::int(-1)], TEXTS), counts && restarts);
    edit.add(step.get("newfield"), Value::plain(item));
    if counts && !restarts {
        let numbered;
        (numbered, place) = step.numbered(&edit.finish());
        edit = step.edit(numbered);
        edit.fields.pop();
    }
    if counts {
        edit.add(step.get("rownum_field"), Value::plain(place));
    }
    step.give(edit.finish())
}

fn clone(step: &Step<'_>) -> Result<()> {
    let mut rows = step.input()?;
    let copies = match step.given("nrclonefield").filter(|_| step.flag("nrcloneinfield")) {
        Some(name) => step.convert(&step.value(&mut rows, name)?, Type::Int64, name)?.required(&step.origin(name)),
        None => step.whole_number(step.get("nrclones"), 0),
    };
    let commas = Expr::prim(Prim::Repeat, [Expr::text(","), copies.convert(Type::Int32)], Type::Text);
    let (flags, counts) = (step.flag("addcloneflag"), step.flag("addclonenum"));
    let (mut edit, _, place) =
        step.exploded(&rows, Expr::prim(Prim::Split, [commas, Expr::text(","), Expr::int(-1)], TEXTS), flags || counts);
    if flags {
        edit.add(step.get("cloneflagfield"), Value::plain(place.clone().compare(Comparison::Gt, integer(1))));
    }
    if counts {
        edit.add(step.get("clonenumfield"), Value::plain(place.arith(Arith::Subtract, integer(1))));
    }
    step.give(edit.finish())
}

/// Each so many rows give one, with the other fields of the last of them.
fn flatten(step: &Step<'_>) -> Result<()> {
    let (mut rows, targets) = (step.input()?, step.all("fields/field"));
    let value = step.value(&mut rows, step.get("field_name"))?;
    if targets.is_empty() {
        return Err(invalid("it has no target fields"));
    }
    let (numbered, place) = step.numbered(&rows);
    let block = place.arith(Arith::Subtract, integer(1)).arith(Arith::Divide, integer(targets.len() as i64));
    let earlier = (0..targets.len() as i32).map(|back| Windowed::Shifted(value.expr.clone(), -back));
    let (mut edit, found) = step.windowed(
        &numbered,
        vec![block],
        Grouping::Sorted,
        [Windowed::Rank, Windowed::Size].into_iter().chain(earlier).collect(),
    );
    edit.fields.pop();
    edit.remove(step.get("field_name"))?;
    let rank = found[0].clone().convert(Type::Int64);
    for (index, target) in targets.iter().enumerate() {
        let at = |others, (back, value): (usize, &Expr)| {
            Expr::choose(
                rank.clone().compare(Comparison::Eq, integer((index + back + 1) as i64)),
                value.clone(),
                others,
            )
        };
        edit.add(
            target.get("name"),
            value.with(found[2..].iter().enumerate().take(targets.len() - index).fold(Expr::null(value.expr.ty()), at)),
        );
    }
    step.give(edit.only(rank.compare(Comparison::Eq, found[1].clone())))
}
