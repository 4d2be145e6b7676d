//! Steps that bring the rows of two hops together.

use decant_ir::{Col, Comparison, Expr, Keep, Lookup, Merge, OpKind, SortKey, Type};

use super::Converter;
use crate::convert::{integer, key, number};
use crate::meta::Meta;
use crate::rows::{Field, Open, Rows, Value};
use crate::step::Step;
use crate::{Result, invalid, library, unsupported};

pub const CONVERTERS: &[Converter] = &[
    Converter {
        kinds: &["MergeJoin"],
        convert: merge_join,
        cosmetic: &[],
        doc: "Unless a Sort Rows proves their order, the inputs are checked, and those out of order lose matches as in Kettle.",
    },
    Converter {
        kinds: &["MultiwayMergeJoin"],
        convert: multiway,
        cosmetic: &[],
        doc: "Inner joins, and outer joins of two hops.",
    },
    Converter { kinds: &["MergeRows"], convert: compare_rows, cosmetic: &[], doc: "Only where the fields are known." },
    Converter { kinds: &["JoinRows"], convert: cross_join, cosmetic: &["directory", "prefix"], doc: "" },
    Converter {
        kinds: &["StreamLookup"],
        convert: stream_lookup,
        cosmetic: &["input_sorted", "sorted_list", "integer_pair"],
        doc: "",
    },
    Converter {
        kinds: &["FuzzyMatch"],
        convert: fuzzy_match,
        cosmetic: &["separator"],
        doc: "The closest value by Levenshtein, Damerau-Levenshtein, Jaro or Jaro-Winkler.",
    },
];

impl Step<'_> {
    /// The rows with a copy of each of `taken` from the last reference row whose keys are equal. The very last field
    /// says whether there is one.
    pub fn look_up(&self, rows: &Rows, reference: &Rows, keys: Vec<(Expr, Expr)>, taken: &[Field]) -> (Rows, Expr) {
        let copies = taken
            .iter()
            .map(|field| self.new_field(&format!("found_{}", field.column.name), field.column.ty, field.meta.clone()));
        let found = self.new_field("is_found", Type::Bool, Meta::default());
        let result = self.continued(rows, copies.chain([found.clone()]));
        let take = result
            .columns()
            .into_iter()
            .skip(rows.fields.len())
            .zip(taken.iter().map(|field| field.column.clone()))
            .collect();
        let (always, matched) = (Expr::bool(true), Some(found.column.clone()));
        let lookup = Lookup {
            keys,
            null_keys_match: true,
            when: always.clone(),
            condition: always,
            keep: Keep::Last,
            take,
            matched,
        };
        self.emit(OpKind::Lookup(lookup), &[rows, reference], &[&result]);
        (result, found.column.expr().known_present())
    }

    /// The fields of the left rows, then those of the right.
    fn merged(&self, [left, right]: [&Rows; 2], mut merge: Merge) -> Rows {
        let unfixed = |field: &Field| Field { meta: Meta { constant: None, ..field.meta.clone() }, ..field.clone() };
        let mut rows = self.new_rows(left.fields.iter().map(unfixed).collect());
        for field in &right.fields {
            let copy = self.new_field(&rows.free_name(&field.column.name), field.column.ty, field.meta.clone());
            merge.take.push((copy.column.clone(), field.column.clone()));
            rows.fields.push(copy);
        }
        rows.fields
            .extend(merge.found.iter().flatten().map(|column| Field { column: column.clone(), meta: Meta::default() }));
        let open: Vec<&Open> = [left, right].iter().filter_map(|side| side.open.as_ref()).collect();
        rows.open = (!open.is_empty())
            .then(|| Open { sources: open.iter().flat_map(|open| open.sources.clone()).collect(), gone: Vec::new() });
        merge.take_rest = right.open.is_some();
        // Only rows that the left lacks can be out of its order.
        if merge.sorts && !merge.outer[1] {
            rows.sorted = merge.keys.iter().map(|(key, _)| key.clone()).collect();
        }
        let before_sort = |side: &Rows| Rows {
            id: side.unsorted.filter(|_| merge.sorts && side.sorted.len() == merge.keys.len()).unwrap_or(side.id),
            ..side.clone()
        };
        let sides = [left, right].map(before_sort);
        self.emit(OpKind::Merge(merge), &[&sides[0], &sides[1]], &[&rows]);
        rows
    }

    /// Kettle compares both sides by the metadata of the left.
    fn merge_on(&self, [left, right]: [&mut Rows; 2], names: [Vec<&str>; 2]) -> Result<Merge> {
        if names[0].len() != names[1].len() {
            return Err(invalid("its two lists of keys differ in length"));
        }
        let mut keys: Vec<(SortKey, Expr)> = Vec::new();
        for (own, its) in names[0].iter().zip(&names[1]) {
            let (own, mut its) = (self.value(left, own)?, self.value(right, its)?);
            (its.meta.ignore_case, its.meta.descending) = (own.meta.ignore_case, own.meta.descending);
            self.expects(&own, its.expr.ty());
            self.expects(&its, own.expr.ty());
            if ![own.expr.ty(), its.expr.ty()].contains(&Type::Unknown) {
                its.expr = self.convert_like(&its, &own, "key")?;
            }
            keys.push((self.sort_key(&own)?, self.sort_key(&its)?.key));
        }
        let is_sorted = |index: usize| {
            let (own, its) = &keys[index];
            let agrees = |side: &Rows, key: &Expr| {
                side.sorted.get(index).is_some_and(|sorted| sorted.key == *key && sorted.descending == own.descending)
            };
            agrees(left, &own.key) && agrees(right, its)
        };
        Ok(Merge { sorts: (0..keys.len()).all(is_sorted), keys, ..crossed() })
    }
}

fn crossed() -> Merge {
    Merge {
        keys: Vec::new(),
        sorts: true,
        pairwise: false,
        outer: [false; 2],
        take: Vec::new(),
        take_rest: false,
        found: None,
    }
}

fn texts(step: &Step<'_>, path: &str) -> Vec<&'static str> {
    step.all(path).into_iter().map(|element| element.value()).collect()
}

fn merge_join(step: &Step<'_>) -> Result<()> {
    let (mut left, mut right) = (step.info(step.get("step1"))?, step.info(step.get("step2"))?);
    let merge = step.merge_on([&mut left, &mut right], [texts(step, "keys_1/key"), texts(step, "keys_2/key")])?;
    let kind = step.get("join_type").to_uppercase();
    let outer = ["LEFT", "RIGHT"].map(|side| kind.starts_with(side) || kind.starts_with("FULL"));
    step.give(step.merged([&left, &right], Merge { outer, ..merge }))
}

fn multiway(step: &Step<'_>) -> Result<()> {
    let keys: Vec<Vec<&str>> =
        texts(step, "keys/key").into_iter().map(|names| names.split(',').map(str::trim).collect()).collect();
    let is_outer = step.get("join_type") != "INNER";
    if is_outer && keys.len() > 2 {
        return Err(unsupported("an outer join of more than two hops"));
    }
    step.skip(&["number_input"]);
    let mut rows = step.info(step.get("step0"))?;
    for (index, names) in keys.iter().enumerate().skip(1) {
        let mut other = step.info(step.get(&format!("step{index}")))?;
        let merge = step.merge_on([&mut rows, &mut other], [keys[0].clone(), names.clone()])?;
        rows = step.merged([&rows, &other], Merge { outer: [is_outer; 2], ..merge });
    }
    step.give(rows)
}

fn compare_rows(step: &Step<'_>) -> Result<()> {
    let (mut old, mut new) = (step.info(step.get("reference"))?, step.info(step.get("compare"))?);
    if old.open.is_some() || new.open.is_some() {
        return Err(unsupported("rows whose fields only the run knows"));
    }
    if old.fields.len() != new.fields.len() {
        return Err(invalid("its hops bring rows of different layouts"));
    }
    // The fields of the two line up by position.
    let place = |name: &str| {
        old.fields
            .iter()
            .position(|field| crate::rows::same_name(&field.column.name, name))
            .ok_or_else(|| invalid(format_args!("its rows have no field `{name}`")))
    };
    let [keys, compared] =
        ["keys/key", "values/value"].map(|path| texts(step, path).into_iter().map(place).collect::<Result<Vec<_>>>());
    let (keys, columns) = (keys?, [old.columns(), new.columns()]);
    let names = columns.each_ref().map(|columns| keys.iter().map(|index| &*columns[*index].name).collect());
    let found: [Col; 2] = ["has_old", "has_new"].map(|name| step.column(name, Type::Bool));
    let merge = Merge {
        outer: [true; 2],
        pairwise: true,
        found: Some(found.clone()),
        ..step.merge_on([&mut old, &mut new], names)?
    };
    let mut edit = step.edit(step.merged([&old, &new], merge));
    let (both, [has_old, has_new]) =
        (std::mem::take(&mut edit.fields), found.map(|column| column.expr().known_present()));
    let sides = |index: usize| (&both[index].1, &both[old.fields.len() + index].1);
    for (index, (name, _)) in both.iter().enumerate().take(old.fields.len()) {
        let (own, its) = sides(index);
        edit.add(name, own.with(Expr::choose(has_new.clone(), step.convert_like(its, own, name)?, own.expr.clone())));
    }
    let same = compared?.into_iter().map(sides).map(|(own, its)| step.compared(own, Comparison::Eq, its));
    let tests = [
        (has_new.negated(), "deleted"),
        (has_old.negated(), "new"),
        (Expr::all(same.collect::<Result<Vec<_>>>()?), "identical"),
    ];
    let flag = tests
        .into_iter()
        .rev()
        .fold(Expr::text("changed"), |others, (test, flag)| Expr::choose(test, Expr::text(flag), others));
    edit.add(step.get("flag_field"), Value::plain(flag));
    step.give(edit.finish())
}

fn cross_join(step: &Step<'_>) -> Result<()> {
    let main = step.info(step.get("main")).ok();
    let all = main.into_iter().chain(step.inputs.take().into_iter().map(|(_, rows)| rows));
    let joined = all.reduce(|left, right| step.merged([&left, &right], crossed()));
    let mut rows = joined.map_or_else(|| step.input(), Ok)?;
    let condition = step.child("compare/condition").filter(|condition| {
        condition.given("leftvalue").is_some() || condition.child("conditions/condition").is_some()
    });
    let holds = condition.map_or(Ok(Expr::bool(true)), |condition| step.condition(condition, &mut rows))?;
    step.skip(&["compare"]);
    step.give(step.edit(rows).only(holds))
}

fn stream_lookup(step: &Step<'_>) -> Result<()> {
    let (mut reference, mut rows) = (step.info(step.get("from"))?, step.input()?);
    // Keys that are kept as bytes tell empty text from null.
    let compared = |value: Expr| if step.flag_or("preserve_memory", true) { value } else { key(value, false) };
    let mut keys = Vec::new();
    for pair in step.all("lookup/key") {
        let (own, its) = (step.value(&mut rows, pair.get("name"))?, step.value(&mut reference, pair.get("field"))?);
        step.expects(&its, own.expr.ty());
        let own =
            if its.expr.ty() == Type::Unknown { own.expr } else { step.convert_like(&own, &its, pair.get("name"))? };
        keys.push((compared(own), compared(its.expr)));
    }
    step.skip(&["preserve_memory"]);
    let listed = step.all("lookup/value");
    let taken = listed.iter().map(|value| step.field(&mut reference, value.get("name"))).collect::<Result<Vec<_>>>()?;
    let (looked_up, found) = step.look_up(&rows, &reference, keys, &taken);
    let mut edit = step.edit(looked_up);
    for (field, (_, value)) in listed.iter().zip(edit.fields.split_off(rows.fields.len())) {
        let name = field.given("rename").unwrap_or(field.get("name"));
        let expr = match field.given("default") {
            Some(text) => Expr::choose(
                found.clone(),
                value.expr.clone(),
                step.convert_like(&Value::plain(step.text(text)), &value, name)?,
            ),
            None => value.expr.clone(),
        };
        edit.add(name, value.with(expr));
    }
    step.give(edit.finish())
}

fn fuzzy_match(step: &Step<'_>) -> Result<()> {
    let (mut reference, mut rows) = (step.info(step.get("from"))?, step.input()?);
    let (algorithm, is_exact_case) = (step.get("algorithm"), step.flag("caseSensitive"));
    let is_distance = algorithm.ends_with("levenshtein");
    if !step.flag("closervalue") || !(is_distance || algorithm.starts_with("jaro")) {
        return Err(unsupported(format_args!("{algorithm}, or all matches rather than the closest")));
    }
    let (listed, own) = (step.all("lookup/value"), step.value(&mut rows, step.get("mainstreamfield"))?);
    let names = [step.get("lookupfield")].into_iter().chain(listed.iter().map(|value| value.get("name")));
    let offered = names.map(|name| step.value(&mut reference, name)).collect::<Result<Vec<_>>>()?;
    let mut edit = step.edit(reference);
    (edit.fields, edit.closes) = (Vec::new(), true);
    offered.into_iter().for_each(|value| edit.add("candidate", value));
    let (candidates, (numbered, place)) = (edit.finish(), step.numbered(&rows));

    let mut edit = step.edit(step.merged([&numbered, &candidates], crossed()));
    (edit.fields, edit.closes) = (edit.fields.split_off(numbered.fields.len()), true);
    let texts = [step.string(&edit.fields[0].1)?, step.string(&own)?]
        .map(|text| if is_exact_case && is_distance { text } else { text.apply(decant_ir::Prim::Lower, Type::Text) });
    let bound = |path, default: f64| step.get(path).trim().parse().unwrap_or(default);
    let (score, [least, most]) = if is_distance {
        let distance = library::call(
            "editDistance",
            texts.into_iter().chain([Expr::bool(algorithm != "levenshtein")]),
            &step.name,
        )?;
        (distance, [bound("minimalValue", 0.0), bound("maximalValue", 5.0)].map(|bound| integer(bound as i64)))
    } else {
        let similarity =
            library::call("similarity", texts.into_iter().chain([Expr::bool(algorithm != "jaro")]), &step.name)?;
        (similarity, [bound("minimalValue", 0.0).max(f64::MIN_POSITIVE), bound("maximalValue", 1.0)].map(number))
    };
    let score = edit.local("score", score);
    edit.fields.insert(1, ("score".to_owned(), Value::plain(score.clone())));
    edit.add("place", Value::plain(place.clone()));
    let near = edit.only(score.clone().compare(Comparison::Ge, least).and(score.compare(Comparison::Le, most)));
    let best_first = step.sorted(
        &near,
        vec![SortKey { key: near.fields[1].column.expr(), descending: !is_distance, nulls_first: false }],
    );
    let (last, taken) = (near.fields.len() - 1, step.continued(&near, []));
    let its_place = near.fields[last].column.expr();
    step.emit(
        OpKind::Deduplicate { keys: vec![its_place.clone()], only_second: false },
        &[&best_first],
        &[&taken, &step.continued(&near, [])],
    );

    let mut edit = step.edit(step.look_up(&numbered, &taken, vec![(place, its_place)], &near.fields[..last]).0);
    let found = edit.fields.split_off(rows.fields.len());
    let names = [step.get("outputmatchfield"), step.get("outputvaluefield")]
        .into_iter()
        .chain(listed.iter().map(|value| value.given("rename").unwrap_or(value.get("name"))));
    names
        .zip(found.into_iter().skip(1))
        .filter(|(name, _)| !name.is_empty())
        .for_each(|(name, (_, value))| edit.add(name, value));
    step.give(edit.finish())
}
