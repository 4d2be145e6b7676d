//! Steps that make one row of each group.

use decant_ir::{
    Aggregate, Arith, Comparison, Expr, Grouping, Measure, OpKind, Prim, Reduction, SortKey, Type, Windowed,
};

use super::Converter;
use crate::convert::{integer, key, only_if, replaced};
use crate::meta::{Meta, size, type_named};
use crate::rows::{Field, Rows, Value};
use crate::settings::Settings;
use crate::step::Step;
use crate::{Result, invalid, unsupported};

pub const CONVERTERS: &[Converter] = &[
    Converter {
        kinds: &["GroupBy", "MemoryGroupBy"],
        convert: group,
        cosmetic: &[
            "directory",
            "prefix",
            "ignore_aggregate",
            "field_ignore",
            "linenr_fieldname",
            "give_back_row",
            "valuefield",
            "add_linenr",
        ],
        doc: "Memory Group By gives its groups in the order of their first rows, and is flagged where that order matters.",
    },
    Converter {
        kinds: &["Denormaliser"],
        convert: denormalise,
        cosmetic: &["target_null_string"],
        doc: "Only where the fields are known.",
    },
];

/// The reductions that a step needs, each with its argument.
struct Measures<'s, 'a> {
    step: &'s Step<'a>,
    all: Vec<Measure>,
}

impl Measures<'_, '_> {
    fn add(&mut self, name: &str, function: Reduction, argument: Expr) -> Expr {
        let ty = match function {
            Reduction::Count | Reduction::CountDistinct { .. } => Type::Int64,
            _ => argument.ty(),
        };
        let column = self.step.column(name, ty);
        self.all.push(Measure { column: column.clone(), function, argument });
        column.expr()
    }

    /// A value that can be summed.
    fn number(&self, value: &Value, name: &str) -> Result<Expr> {
        self.step.expects(value, Type::Float64);
        if value.expr.ty().is_number() || value.expr.ty() == Type::Unknown {
            Ok(value.expr.clone())
        } else {
            self.step.convert(value, Type::Float64, name)
        }
    }

    /// In the type of the sum.
    fn mean(&self, sum: Expr, count: Expr, name: &str) -> Result<Expr> {
        let count = self.step.convert_like(&Value::plain(count), &Value::plain(sum.clone()), name)?;
        Ok(if sum.ty() == Type::BigDecimal {
            Expr::prim(Prim::DivideDigits, [sum, count], Type::BigDecimal)
        } else {
            sum.arith(Arith::Divide, count)
        })
    }

    /// One of Kettle's aggregates, as an expression on the reductions.
    fn aggregate(&mut self, field: Settings<'_>, subject: &Value) -> Result<Value> {
        let (step, name, function) = (self.step, field.get("aggregate"), field.get("type"));
        let present = key(subject.expr.clone(), false);
        let like_subject = |expr| Value {
            expr,
            meta: Meta { mask: subject.meta.mask, source: subject.meta.source, ..Meta::default() },
        };
        let float = || step.convert(subject, Type::Float64, name);
        Ok(Value::plain(match function {
            "SUM" => return Ok(like_subject(self.add(name, Reduction::Sum, self.number(subject, name)?))),
            "AVERAGE" => {
                let value = self.number(subject, name)?;
                let (sum, count) = (
                    self.add(&format!("{name}_sum"), Reduction::Sum, value.clone()),
                    self.add(&format!("{name}_count"), Reduction::Count, value),
                );
                return Ok(like_subject(self.mean(sum, count, name)?));
            }
            "MIN" | "MAX" => {
                let function = if function == "MIN" { Reduction::Min } else { Reduction::Max };
                if !subject.meta.ignore_case || present.ty() != Type::Text {
                    return Ok(like_subject(self.add(name, function, present)));
                }
                let ranked = Expr::concat([key(subject.expr.clone(), true), Expr::text("\0"), subject.expr.clone()]);
                return Ok(like_subject(replaced(self.add(name, function, ranked), r"\A[^\x00]*\x00", "")));
            }
            "FIRST" => {
                return Ok(like_subject(self.add(name, Reduction::First { skip_nulls: true }, subject.expr.clone())));
            }
            "LAST" => {
                return Ok(like_subject(self.add(name, Reduction::Last { skip_nulls: true }, subject.expr.clone())));
            }
            "FIRST_INCL_NULL" => {
                return Ok(like_subject(self.add(name, Reduction::First { skip_nulls: false }, subject.expr.clone())));
            }
            "LAST_INCL_NULL" => {
                return Ok(like_subject(self.add(name, Reduction::Last { skip_nulls: false }, subject.expr.clone())));
            }
            "COUNT_ALL" => self.add(name, Reduction::Count, present).or_else(integer(0)),
            "COUNT_ANY" => self.add(name, Reduction::Count, Expr::int(1)).or_else(integer(0)),
            "COUNT_DISTINCT" => {
                let count = self.add(name, Reduction::CountDistinct { null_is_a_value: false }, present);
                let is_kept = if step.get("type") == "GroupBy" {
                    count.clone().compare(Comparison::Gt, integer(0))
                } else {
                    Expr::bool(true)
                };
                Expr::choose(count.clone().is_null(), integer(0), only_if(is_kept, count))
            }
            "CONCAT_COMMA" | "CONCAT_STRING" => {
                let separator =
                    if function == "CONCAT_COMMA" { Expr::text(", ") } else { step.expanded(field.get("valuefield")) };
                self.add(name, Reduction::Join { separator, distinct: false }, step.string(subject)?)
            }
            "STD_DEV" => self.add(name, Reduction::PopulationDeviation, float()?),
            "STD_DEV_SAMPLE" => self.add(name, Reduction::SampleDeviation, float()?),
            "MEDIAN" => self.add(name, Reduction::Percentile(50.0), float()?),
            "PERCENTILE" => {
                let percent = field.get("valuefield").trim().parse().ok().filter(|percent: &f64| percent.is_finite());
                self.add(
                    name,
                    Reduction::Percentile(percent.ok_or_else(|| invalid("a percentile is no number"))?),
                    float()?,
                )
            }
            _ => return Err(unsupported(format_args!("the aggregate {function}"))),
        }))
    }

    /// The groups. Gives their rows, which hold the keys and the measures.
    fn of_groups(self, rows: Rows, keys: &[Expr], grouping: Grouping) -> Rows {
        let step = self.step;
        // A sort by the keys alone leaves each group in its order, so it may as well be done to the groups.
        let sorts_groups = grouping == Grouping::Sorted
            && !keys.is_empty()
            && rows.sorted.iter().all(|sorted| keys.contains(&sorted.key));
        let order = rows.unsorted.filter(|_| sorts_groups).map(|id| (id, rows.sorted.clone()));
        let mut edit = step.edit(Rows { id: order.as_ref().map_or(rows.id, |(id, _)| *id), ..rows });
        let place = |edit: &mut crate::step::Edit<'_, '_>, key: &Expr| {
            edit.fields.iter().position(|(_, value)| value.expr == *key).unwrap_or_else(|| {
                edit.add("group_key", Value::plain(key.clone()));
                edit.fields.len() - 1
            })
        };
        let places: Vec<usize> = keys.iter().map(|key| place(&mut edit, key)).collect();
        let keyed = edit.finish();
        let mut fields: Vec<Field> = Vec::new();
        places.iter().for_each(|place| {
            fields.extend(
                Some(keyed.fields[*place].clone()).filter(|new| !fields.iter().any(|own| own.column == new.column)),
            )
        });
        let aggregate =
            Aggregate { keys: fields.iter().map(|field| field.column.clone()).collect(), grouping, measures: self.all };
        fields.extend(
            aggregate.measures.iter().map(|measure| Field { column: measure.column.clone(), meta: Meta::default() }),
        );
        let groups = step.new_rows(fields);
        step.emit(OpKind::Aggregate(aggregate), &[&keyed], &[&groups]);
        let Some((_, order)) = order else { return groups };
        let moved = |sorted: SortKey| {
            let place = places[keys.iter().position(|key| *key == sorted.key).unwrap_or(0)];
            SortKey { key: keyed.fields[place].column.expr(), ..sorted }
        };
        step.sorted(&groups, order.into_iter().map(moved).collect())
    }

    /// A field of the rows as one of their group.
    fn kept(&mut self, field: &Field, keys: &[Expr], is_last: bool) -> (String, Value) {
        let (name, value) = (field.column.name.to_string(), field.value());
        let function =
            if is_last { Reduction::Last { skip_nulls: false } } else { Reduction::First { skip_nulls: false } };
        let expr =
            if keys.contains(&value.expr) { value.expr.clone() } else { self.add(&name, function, value.expr.clone()) };
        (name, Value { expr, ..value })
    }
}

/// The fields of the groups. They stay sorted by those keys that they were sorted by.
fn give_groups(step: &Step<'_>, input: &Rows, groups: Rows, fields: Vec<(String, Value)>) -> Result<()> {
    let mut edit = step.edit(groups);
    edit.fields.clear();
    fields.into_iter().for_each(|(name, value)| edit.add(&name, value));
    let mut rows = edit.finish();
    let keys = step.all("group/field");
    let is_key = |field: &&Field| keys.iter().any(|key| crate::rows::same_name(key.get("name"), &field.column.name));
    let carried = |sorted: &SortKey| {
        let old = input
            .fields
            .iter()
            .filter(is_key)
            .find(|field| step.sort_key(&field.value()).is_ok_and(|own| own.key == sorted.key))?;
        Some(SortKey { key: step.sort_key(&rows.find(&old.column.name)?.value()).ok()?.key, ..sorted.clone() })
    };
    rows.sorted = input.sorted.iter().map_while(carried).filter(|_| step.get("type") != "MemoryGroupBy").collect();
    step.give(rows)
}

fn group(step: &Step<'_>) -> Result<()> {
    let (mut rows, in_memory) = (step.input()?, step.get("type") == "MemoryGroupBy");
    let keyed = step
        .all("group/field")
        .iter()
        .map(|field| step.field(&mut rows, field.get("name")))
        .collect::<Result<Vec<_>>>()?;
    let keys = if in_memory {
        keyed.iter().map(|field| key(field.column.expr(), false)).collect()
    } else {
        step.keys(&mut rows, "group/field")?
    };
    let subject = |field: &Settings<'_>| match field.get("type") {
        "COUNT_ANY" => Ok(Value::plain(integer(field.get("subject").len() as i64))),
        _ => step.value(&mut rows, field.get("subject")),
    };
    let listed = step.all("fields/field");
    let subjects = listed.iter().map(subject).collect::<Result<Vec<_>>>()?;
    let grouping = if in_memory { Grouping::Unordered } else { rows.grouping(&keys) };
    if step.flag("all_rows") && !in_memory {
        return onto_rows(step, &rows, keys, grouping, &subjects);
    }
    let mut measures = Measures { step, all: Vec::new() };
    let mut fields: Vec<(String, Value)> = keyed.iter().map(|field| measures.kept(field, &keys, !in_memory)).collect();
    for (field, subject) in listed.iter().zip(&subjects) {
        fields.push((field.get("aggregate").to_owned(), measures.aggregate(*field, subject)?));
    }
    let mut groups = measures.of_groups(rows.clone(), &keys, grouping);
    if step.flag("give_back_row") {
        let (old, padded) = (groups.columns(), step.or_null_row(&groups));
        for (_, value) in &mut fields {
            *value = value.with(value.expr.substitute(&mut |column| {
                Some(padded.fields[old.iter().position(|own| own == column)?].column.expr())
            }));
        }
        groups = padded;
    }
    give_groups(step, &rows, groups, fields)
}

/// Every row goes on, with the aggregates of its group.
fn onto_rows(step: &Step<'_>, rows: &Rows, keys: Vec<Expr>, grouping: Grouping, subjects: &[Value]) -> Result<()> {
    let mut measures = Measures { step, all: Vec::new() };
    let listed = step.all("fields/field");
    let is_running = |field: &Settings<'_>| field.get("type").starts_with("CUM_");
    let mut functions = vec![Windowed::Rank];
    for (field, subject) in listed.iter().zip(subjects).filter(|(field, _)| is_running(field)) {
        let value = measures.number(subject, field.get("aggregate"))?;
        functions
            .extend([Windowed::Running(Reduction::Sum, value.clone()), Windowed::Running(Reduction::Count, value)]);
    }
    functions.extend((!listed.iter().all(is_running)).then_some(Windowed::Group));
    let (mut edit, windowed) = step.windowed(rows, keys, grouping, functions);
    let (mut running, mut fields) = (windowed[1..].chunks(2), Vec::new());
    for (field, subject) in listed.iter().zip(subjects) {
        let name = field.get("aggregate");
        let value = match (field.get("type"), is_running(field).then(|| running.next()).flatten()) {
            ("CUM_SUM", Some([sum, _])) => Value::plain(sum.clone()),
            (_, Some([sum, count])) if sum.ty() == Type::BigDecimal => {
                Value::plain(measures.mean(sum.clone(), count.clone(), name)?)
            }
            (_, Some([sum, count])) => {
                Value::plain(measures.mean(sum.clone().convert(Type::Float64), count.clone(), name)?)
            }
            _ => measures.aggregate(*field, subject)?,
        };
        fields.push((name, value));
    }
    fields.extend(
        step.given("linenr_fieldname")
            .filter(|_| step.flag("add_linenr"))
            .map(|name| (name, Value::plain(windowed[0].clone().convert(Type::Int64)))),
    );
    if !measures.all.is_empty() {
        let (marked, id) = (edit.input.clone(), windowed[windowed.len() - 1].clone());
        let groups =
            measures.of_groups(Rows { unsorted: None, ..marked.clone() }, std::slice::from_ref(&id), Grouping::Sorted);
        let (looked_up, _) = step.look_up(&marked, &groups, vec![(id.clone(), id)], &groups.fields[1..]);
        let new = &looked_up.fields[marked.fields.len()..];
        for (_, value) in &mut fields {
            value.expr = value.expr.substitute(&mut |column| {
                Some(new[groups.fields[1..].iter().position(|own| own.column == *column)?].column.expr())
            });
        }
        edit = step.edit(looked_up);
        edit.fields.truncate(rows.fields.len());
    }
    fields.into_iter().for_each(|(name, value)| edit.add(name, value));
    step.give(edit.finish())
}

fn denormalise(step: &Step<'_>) -> Result<()> {
    let mut rows = step.input()?;
    if rows.open.is_some() {
        return Err(unsupported("rows whose fields only the run knows"));
    }
    let (keys, listed) = (step.keys(&mut rows, "group/field")?, step.all("fields/field"));
    let pivot = step.value(&mut rows, step.get("key_field"))?;
    let label = step.string(&Value { meta: Meta { length: None, ..pivot.meta.clone() }, ..pivot })?;
    let used: Vec<&str> = listed.iter().map(|field| field.get("field_name")).chain([step.get("key_field")]).collect();
    let mut measures = Measures { step, all: Vec::new() };
    let stays = |field: &&Field| !used.iter().any(|name| crate::rows::same_name(name, &field.column.name));
    let mut fields: Vec<(String, Value)> =
        rows.fields.iter().filter(stays).map(|field| measures.kept(field, &keys, true)).collect();
    for field in listed {
        let (name, mut source) = (field.get("target_name"), step.value(&mut rows, field.get("field_name"))?);
        let meta = Meta {
            mask: field.get("target_format"),
            point: field.get("target_decimal_symbol"),
            grouping: field.get("target_grouping_symbol"),
            currency: field.get("target_currency_symbol"),
            length: size(field, "target_length"),
            precision: size(field, "target_precision"),
            ..Meta::default()
        };
        let ty = type_named(field.get("target_type"))?.unwrap_or(Type::Text);
        source.meta.mask = if ty == Type::Timestamp && !meta.mask.is_empty() { meta.mask } else { source.meta.mask };
        let matches = label.clone().compare(Comparison::Eq, step.expanded(field.get("key_value")));
        let value = only_if(matches.clone(), step.convert(&source, ty, name)?);
        let expr = match field.get("target_aggregation_type") {
            "SUM" => measures.add(name, Reduction::Sum, value),
            "MIN" => measures.add(name, Reduction::Min, value),
            "MAX" => measures.add(name, Reduction::Max, value),
            "COUNT_ALL" => step.convert(
                &Value::plain(measures.add(name, Reduction::Count, only_if(matches, Expr::int(1)))),
                ty,
                name,
            )?,
            "AVERAGE" => {
                let (sum, count) =
                    (measures.add(name, Reduction::Sum, value.clone()), measures.add("count", Reduction::Count, value));
                measures.mean(sum, count, name)?
            }
            "CONCAT_COMMA" if ty == Type::Text => {
                key(measures.add(name, Reduction::Join { separator: Expr::text(","), distinct: false }, value), false)
            }
            // The last value wins even if it is null, so it travels in a list.
            "" | "-" if let Some(list) = ty.list() => {
                let boxed = only_if(matches, Expr::prim(Prim::MakeList, [step.convert(&source, ty, name)?], list));
                Expr::prim(
                    Prim::Item,
                    [measures.add(name, Reduction::Last { skip_nulls: true }, boxed), Expr::int(0)],
                    ty,
                )
            }
            other => return Err(unsupported(format_args!("the aggregation {other} of this type"))),
        };
        fields.push((name.to_owned(), Value { expr, meta }));
    }
    let groups = measures.of_groups(rows.clone(), &keys, rows.grouping(&keys));
    give_groups(step, &rows, groups, fields)
}
