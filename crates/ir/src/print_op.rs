//! An operator in a few words.

use crate::print::list;
use crate::{Op, OpKind};

pub fn describe(op: &Op) -> String {
    let exprs = || list(op.exprs());
    let on_error = |on_error: &crate::OnError| match on_error {
        crate::OnError::Fail => "",
        crate::OnError::Drop => ", dropping bad rows",
        crate::OnError::Reject(_) => ", rejecting bad rows",
    };
    match &op.kind {
        OpKind::Read(read) => format!("read {} {}{}", read.kind(), exprs(), on_error(&read.on_error)),
        OpKind::Values { rows, times } => format!("{} constant rows, {times} times", rows.len()),
        OpKind::Map(map) => format!("map{}", on_error(&map.on_error)),
        OpKind::Lookup(lookup) => {
            let keys = list(lookup.keys.iter().map(|(row, reference)| format!("{row} = {reference}")));
            format!("look up {:?} on {keys} when {}", lookup.keep, lookup.when)
        }
        OpKind::RangeLookup(range) => format!("look up {} between {} and {}", range.value, range.low.0, range.high.0),
        OpKind::Merge(merge) => format!("merge on {}, outer {:?}", exprs(), merge.outer),
        OpKind::Window(window) => format!("window {:?} over {}", window.grouping, exprs()),
        OpKind::Sample { .. } => format!("sample {}", exprs()),
        OpKind::Sort(keys) => {
            let direction = |key: &crate::SortKey| if key.descending { "descending" } else { "ascending" };
            format!("sort by {}", list(keys.iter().map(|key| format!("{} {}", key.key, direction(key)))))
        }
        OpKind::Aggregate(aggregate) => {
            let measures = aggregate.measures.iter().map(|measure| match &measure.function {
                crate::Reduction::Join { separator, .. } => format!("Join({}, {separator})", measure.argument),
                function => format!("{function:?}({})", measure.argument),
            });
            format!("group {:?} by [{}] into {}", aggregate.grouping, list(&aggregate.keys), list(measures))
        }
        OpKind::Deduplicate { .. } => format!("deduplicate on {}", exprs()),
        OpKind::Number(column) => format!("number into {column}"),
        OpKind::Explode { list, item } => format!("explode {list} into {item}"),
        OpKind::Union { .. } => format!("union of {}", exprs()),
        OpKind::Write(_) => format!("write {}", exprs()),
        OpKind::WriteTable(write) => {
            format!(
                "write table {} on connection {}: {:?}, {:?}",
                exprs(),
                write.connection.0,
                write.prepare,
                write.mode
            )
        }
        OpKind::Log(_) => "log".to_owned(),
        OpKind::Each(_) => "for each row".to_owned(),
        OpKind::Store { name, .. } => format!("store as {name}"),
        OpKind::Count { key } => format!("count into {key}"),
        OpKind::End => "end".to_owned(),
        OpKind::Placeholder => "placeholder".to_owned(),
    }
}
