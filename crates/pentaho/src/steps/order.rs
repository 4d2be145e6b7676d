//! Steps that put rows in an order, or rely on it.

use decant_ir::{Arith, Comparison, Expr, Grouping, OpKind, SortKey, Type, Window, Windowed};

use super::Converter;
use crate::convert::{integer, key};
use crate::meta::Meta;
use crate::rows::{Rows, Value};
use crate::step::{Edit, Step};
use crate::{Result, unsupported};

pub const CONVERTERS: &[Converter] = &[
    Converter {
        kinds: &["SortRows", "SortedMerge"],
        convert: sort,
        cosmetic: &[
            "directory",
            "prefix",
            "sort_size",
            "free_memory",
            "compress",
            "compress_variable",
            "presorted",
            "collator_strength",
        ],
        doc: "Not with a collator. A sort vanishes where nothing depends on it. The inputs of a merge are taken to be sorted.",
    },
    Converter {
        kinds: &["Append"],
        convert: |step| {
            step.give(step.union(vec![step.info(step.get("head_name"))?, step.info(step.get("tail_name"))?])?)
        },
        cosmetic: &[],
        doc: "",
    },
    Converter {
        kinds: &["Unique", "UniqueRowsByHashSet"],
        convert: unique,
        cosmetic: &["store_values", "count_field", "error_description"],
        doc: "",
    },
    Converter { kinds: &["FieldsChangeSequence"], convert: count_in_runs, cosmetic: &[], doc: "" },
    Converter { kinds: &["AnalyticQuery"], convert: analytic, cosmetic: &[], doc: "" },
];

impl<'a> Step<'a> {
    /// A field as Kettle orders it.
    pub fn sort_key(&self, value: &Value) -> Result<SortKey> {
        let plain = if value.expr.ty() == Type::Text { self.string(value)? } else { value.expr.clone() };
        Ok(SortKey {
            key: key(plain, value.meta.ignore_case),
            descending: value.meta.descending,
            nulls_first: !value.meta.descending,
        })
    }

    /// The keys of the fields that the elements at `path` name.
    pub fn keys(&self, rows: &mut Rows, path: &str) -> Result<Vec<Expr>> {
        self.all(path).iter().map(|field| Ok(self.sort_key(&self.value(rows, field.get("name"))?)?.key)).collect()
    }

    pub fn sorted(&self, rows: &Rows, keys: Vec<SortKey>) -> Rows {
        let sorted = Rows { sorted: keys.clone(), unsorted: Some(rows.id), ..self.continued(rows, []) };
        self.emit(OpKind::Sort(keys), &[rows], &[&sorted]);
        sorted
    }

    /// An edit of the rows, in which the values of the functions can be read.
    pub fn windowed(
        &self,
        rows: &Rows,
        keys: Vec<Expr>,
        grouping: Grouping,
        functions: Vec<Windowed>,
    ) -> (Edit<'_, 'a>, Vec<Expr>) {
        let field = |function: &Windowed| {
            let (name, ty) = match function {
                Windowed::Rank => ("place_in_group", Type::Int32),
                Windowed::Size => ("group_size", Type::Int64),
                Windowed::Group => ("group_id", Type::Int64),
                Windowed::Shifted(value, _) => ("neighbour", value.ty()),
                Windowed::Running(decant_ir::Reduction::Count, _) => ("count_so_far", Type::Int64),
                Windowed::Running(_, value) => ("so_far", value.ty()),
            };
            self.new_field(name, ty, Meta::default())
        };
        let extended = self.continued(rows, functions.iter().map(field));
        let columns = extended.columns().split_off(rows.fields.len());
        let window = Window { keys, grouping, columns: columns.iter().cloned().zip(functions).collect() };
        self.emit(OpKind::Window(window), &[rows], &[&extended]);
        let mut edit = self.edit(extended);
        edit.drop_columns(&columns);
        (edit, columns.iter().map(decant_ir::Col::expr).collect())
    }
}

impl Rows {
    /// How runs of equal keys are found among them.
    pub fn grouping(&self, keys: &[Expr]) -> Grouping {
        let leading: Vec<&Expr> =
            self.sorted.iter().map(|sorted| &sorted.key).take_while(|sorted| keys.contains(sorted)).collect();
        if keys.iter().all(|key| leading.contains(&key)) { Grouping::Sorted } else { Grouping::Adjacent }
    }
}

/// The first row of each key, and the others.
fn deduplicated(step: &Step<'_>, rows: &Rows, keys: Vec<Expr>) -> [Rows; 2] {
    let both = [(); 2].map(|()| step.continued(rows, []));
    step.emit(OpKind::Deduplicate { keys, only_second: false }, &[rows], &[&both[0], &both[1]]);
    both
}

fn sort(step: &Step<'_>) -> Result<()> {
    if step.get("type") == "SortedMerge" && step.inputs.borrow().len() > 1 {
        // Among equal keys, Kettle's first rows come from its last hop. Later ones depend on its search.
        step.inputs.borrow_mut().reverse();
        step.review("row-order", "Rows with equal keys from different hops may come in another order than in Kettle.");
    }
    let mut rows = step.input()?;
    let mut keys = Vec::new();
    for listed in step.all("fields/field") {
        if listed.flag("collator_enabled") {
            return Err(unsupported("a collator"));
        }
        let column = step.field(&mut rows, listed.get("name"))?.column;
        for field in rows.fields.iter_mut().filter(|field| field.column == column) {
            field.meta.descending = !listed.flag("ascending");
            field.meta.ignore_case =
                !listed.flag_or("case_sensitive", step.get("type") == "SortRows" || !field.meta.ignore_case);
            keys.push(step.sort_key(&field.value())?);
        }
    }
    if step.flag("unique_rows") && !keys.is_empty() {
        [rows, _] = deduplicated(step, &rows, keys.iter().map(|key| key.key.clone()).collect());
    }
    step.give(step.sorted(&rows, keys))
}

fn unique(step: &Step<'_>) -> Result<()> {
    let (mut rows, is_global) = (step.input()?, step.get("type") != "Unique");
    let listed = step.all("fields/field");
    for field in &listed {
        let column = step.field(&mut rows, field.get("name"))?.column;
        rows.fields
            .iter_mut()
            .filter(|own| own.column == column)
            .for_each(|own| own.meta.ignore_case = field.flag("case_insensitive"));
    }
    let keys = match (listed.is_empty(), &rows.open) {
        (false, _) => step.keys(&mut rows, "fields/field")?,
        (true, None) => {
            rows.fields.iter().map(|field| Ok(step.sort_key(&field.value())?.key)).collect::<Result<_>>()?
        }
        (true, Some(_)) => return Err(unsupported("whole rows whose fields only the run knows")),
    };
    let (counts, rejects) = (step.flag("count_rows"), step.flag("reject_duplicate_row") && step.error_hop.is_some());
    let grouping = if is_global { Grouping::Sorted } else { rows.grouping(&keys) };
    let [first, repeated] = if grouping == Grouping::Sorted && !counts && !keys.is_empty() {
        deduplicated(step, &rows, keys)
    } else {
        let (mut edit, values) = step.windowed(
            &rows,
            keys,
            grouping,
            [Windowed::Rank].into_iter().chain(counts.then_some(Windowed::Size)).collect(),
        );
        values.get(1).into_iter().for_each(|size| edit.add(step.get("count_field"), Value::plain(size.clone())));
        let is_first = values[0].clone().compare(Comparison::Eq, Expr::int(1));
        let mut both = edit.route(vec![is_first.clone(), is_first.negated()]);
        [both.remove(0), both.remove(0)]
    };
    if rejects {
        let names: Vec<&str> = listed.iter().map(|field| field.get("name")).collect();
        let why = [
            step.expand("error_description"),
            step.text(&names.join(",")),
            Expr::text(if is_global { "UNRH001" } else { "UNR001" }),
        ];
        step.reject(repeated, why.map(|text| key(text, false)), &[]);
    }
    step.give(first)
}

fn count_in_runs(step: &Step<'_>) -> Result<()> {
    let mut rows = step.input()?;
    let keys = step.keys(&mut rows, "fields/field")?;
    let (mut edit, rank) = step.windowed(&rows, keys.clone(), rows.grouping(&keys), vec![Windowed::Rank]);
    let [start, increment] = ["start", "increment"].map(|path| step.whole_number(step.get(path), 1));
    let rank = rank[0].clone().convert(Type::Int64);
    let is_plain = start.as_int() == Some(1) && increment.as_int() == Some(1);
    let value = if is_plain {
        rank
    } else {
        rank.arith(Arith::Subtract, integer(1)).arith(Arith::Multiply, increment).arith(Arith::Add, start)
    };
    edit.add(step.get("resultfieldName"), Value::plain(value));
    step.give(edit.finish())
}

fn analytic(step: &Step<'_>) -> Result<()> {
    let mut rows = step.input()?;
    let (keys, fields) = (step.keys(&mut rows, "group/field")?, step.all("fields/field"));
    let subjects =
        fields.iter().map(|field| step.value(&mut rows, field.get("subject"))).collect::<Result<Vec<_>>>()?;
    let shifted = fields.iter().zip(&subjects).map(|(field, subject)| {
        let rows = field.number("valuefield").unwrap_or(0) as i32;
        Windowed::Shifted(subject.expr.clone(), if field.get("type") == "LAG" { -rows } else { rows })
    });
    let (mut edit, values) = step.windowed(&rows, keys.clone(), rows.grouping(&keys), shifted.collect());
    fields
        .iter()
        .zip(subjects)
        .zip(values)
        .for_each(|((field, subject), value)| edit.add(field.get("aggregate"), subject.with(value)));
    step.give(edit.finish())
}
