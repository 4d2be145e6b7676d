//! Steps that choose which rows go on, and where to.

use decant_ir::{Comparison, Expr, Grouping, Merge, OpKind, Prim, Type, Windowed};

use super::Converter;
use crate::convert::{integer, is_null};
use crate::meta::{Meta, type_named};
use crate::rows::{Rows, Value};
use crate::step::{Edit, Step};
use crate::{Result, unsupported};

pub const CONVERTERS: &[Converter] = &[
    Converter {
        kinds: &["FilterRows"],
        convert: filter,
        cosmetic: &[],
        doc: "Null is less than any value from Kettle 10 on.",
    },
    Converter { kinds: &["SwitchCase"], convert: switch, cosmetic: &[], doc: "" },
    Converter { kinds: &["BlockingStep"], convert: block, cosmetic: &["directory", "prefix", "compress"], doc: "" },
    Converter { kinds: &["DetectLastRow"], convert: mark_last, cosmetic: &[], doc: "" },
    Converter { kinds: &["DetectEmptyStream"], convert: detect_empty, cosmetic: &[], doc: "" },
    Converter { kinds: &["SampleRows"], convert: sample, cosmetic: &[], doc: "" },
    Converter {
        kinds: &["ReservoirSampling"],
        convert: reservoir,
        cosmetic: &[],
        doc: "It draws the rows that Kettle draws.",
    },
];

impl Step<'_> {
    /// The step that this setting names, if a hop leads to it.
    pub fn target(&self, name: &str) -> Option<&'static str> {
        self.targets.iter().copied().find(|target| crate::rows::same_name(target, name))
    }
}

fn filter(step: &Step<'_>) -> Result<()> {
    let mut rows = step.input()?;
    let holds = step
        .child("compare/condition")
        .map_or(Ok(Expr::bool(true)), |condition| step.condition(condition, &mut rows))?;
    let targets = ["send_true_to", "send_false_to"].map(|path| step.target(step.get(path)));
    let mut edit = step.edit(rows);
    if targets == [None, None] {
        return step.give(edit.only(holds));
    }
    let holds = if targets.contains(&None) { holds } else { edit.local("holds", holds) };
    let (targets, conditions): (Vec<&str>, Vec<Expr>) = targets
        .into_iter()
        .zip([holds.clone(), holds.negated()])
        .filter_map(|(target, when)| Some((target?, when)))
        .unzip();
    give_each(step, edit, targets, conditions)
}

fn give_each(step: &Step<'_>, mut edit: Edit<'_, '_>, targets: Vec<&'static str>, conditions: Vec<Expr>) -> Result<()> {
    let names: Vec<String> = targets.iter().map(|target| format!("for {target}")).collect();
    edit.names = if names.len() > 1 { names } else { Vec::new() };
    targets.into_iter().zip(edit.route(conditions)).for_each(|(target, rows)| step.give_to(target, rows));
    Ok(())
}

fn switch(step: &Step<'_>) -> Result<()> {
    let mut edit = step.edit(step.input()?);
    let (name, contains) = (step.get("fieldname"), step.flag("use_contains"));
    let ty = type_named(step.get("case_value_type"))?.filter(|_| !contains).unwrap_or(Type::Text);
    let meta = Meta {
        mask: step.get("case_value_format"),
        point: step.get("case_value_decimal"),
        grouping: step.get("case_value_group"),
        ..Meta::default()
    };
    let value = step.convert(&edit.get(name)?, ty, name)?;
    let value = Value::plain(edit.local(name, value));
    let mut routes: Vec<(&'static str, Expr)> = Vec::new();
    let mut add =
        |target: Option<&'static str>, when: Expr| match routes.iter_mut().find(|(known, _)| Some(*known) == target) {
            Some((_, earlier)) => *earlier = earlier.clone().or(when),
            None => routes.extend(target.map(|target| (target, when))),
        };
    let mut matched = Expr::bool(false);
    for case in step.all("cases/case") {
        let when = match case.given("value").map(|text| step.text(text)) {
            None => is_null(&value.expr),
            // The first case that the text contains wins.
            Some(part) if contains => Expr::prim(Prim::Contains, [value.expr.clone(), part], Type::Bool)
                .or_else(Expr::bool(false))
                .and(matched.clone().negated()),
            Some(expr) => step.compared(&value, Comparison::Eq, &Value { expr, meta: meta.clone() })?,
        };
        let when = if contains { edit.local("matches", when) } else { when };
        matched = matched.or(when.clone());
        add(step.target(case.get("target_step")), when);
    }
    add(step.target(step.get("default_target_step")), matched.negated());
    let (targets, conditions): (Vec<&str>, Vec<Expr>) = routes.into_iter().unzip();
    if targets.is_empty() { Ok(()) } else { give_each(step, edit, targets, conditions) }
}

fn block(step: &Step<'_>) -> Result<()> {
    let rows = step.input()?;
    if step.flag("pass_all_rows") {
        return step.give(rows);
    }
    let (edit, later) =
        step.windowed(&rows, Vec::new(), Grouping::Sorted, vec![Windowed::Shifted(Expr::bool(true), 1)]);
    step.give(edit.only(later[0].clone().is_null()))
}

fn mark_last(step: &Step<'_>) -> Result<()> {
    let (mut edit, later) =
        step.windowed(&step.input()?, Vec::new(), Grouping::Sorted, vec![Windowed::Shifted(Expr::bool(true), 1)]);
    edit.add(step.get("resultfieldname"), Value::plain(later[0].clone().is_null()));
    step.give(edit.finish())
}

impl Step<'_> {
    /// The rows, or one of nulls if there are none. The last field says whether there were any.
    pub fn or_null_row(&self, rows: &Rows) -> Rows {
        let one = self.constant_rows(Vec::new(), vec![Vec::new()], Expr::int(1));
        let fields: Vec<_> = rows
            .fields
            .iter()
            .map(|field| self.new_field(&field.column.name, field.column.ty, field.meta.clone()))
            .collect();
        let found = ["has_seed", "has_row"].map(|name| self.new_field(name, Type::Bool, Meta::default()));
        let take = fields.iter().map(|field| field.column.clone()).zip(rows.columns()).collect();
        let result =
            Rows { open: rows.open.clone(), ..self.new_rows(fields.into_iter().chain([found[1].clone()]).collect()) };
        let merge = Merge {
            keys: Vec::new(),
            sorts: true,
            pairwise: false,
            outer: [true, false],
            take,
            take_rest: rows.open.is_some(),
            found: Some(found.map(|field| field.column)),
        };
        self.emit(OpKind::Merge(merge), &[&one, rows], &[&result]);
        result
    }
}

fn detect_empty(step: &Step<'_>) -> Result<()> {
    let mut edit = step.edit(step.or_null_row(&step.input()?));
    let has_row = edit.fields.pop().map_or_else(|| Expr::bool(false), |(_, found)| found.expr);
    step.give(edit.only(has_row.negated()))
}

fn sample(step: &Step<'_>) -> Result<()> {
    let (rows, place) = step.numbered(&step.input()?);
    let mut edit = step.edit(rows);
    edit.fields.pop();
    let range = |part: &str| {
        let (first, last) = part.split_once("..").unwrap_or((part, part));
        let [first, last] = [first, last]
            .map(|bound| bound.trim().parse().map_err(|_| unsupported("a range of lines that is not written out")));
        Ok(place
            .clone()
            .compare(Comparison::Ge, integer(first?))
            .and(place.clone().compare(Comparison::Le, integer(last?))))
    };
    let wanted = Expr::any_of(step.get("linesrange").split(',').map(range).collect::<Result<Vec<_>>>()?);
    step.given("linenumfield").into_iter().for_each(|name| edit.add(name, Value::plain(place.clone())));
    step.give(edit.only(wanted))
}

fn reservoir(step: &Step<'_>) -> Result<()> {
    let rows = step.input()?;
    let [size, seed] =
        ["reservoir_sampling/sample_size", "reservoir_sampling/seed"].map(|path| step.whole_number(step.get(path), 0));
    let drawn = Rows { sorted: Vec::new(), ..step.continued(&rows, []) };
    step.emit(OpKind::Sample { size, seed }, &[&rows], &[&drawn]);
    step.give(drawn)
}
