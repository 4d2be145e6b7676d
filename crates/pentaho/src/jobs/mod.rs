//! A job: its entries, and the walk along their hops.

use decant_source::canvas::no_converter;

use crate::reading::Reading;

pub fn read<'a>(reading: &'a Reading<'a>) {
    for entry in reading.document.element.all("entries").flat_map(|entries| entries.all("entry")) {
        reading.part(entry).refuse(&no_converter(entry.child_text("type")));
    }
}

/// The types of entry that each converter takes, and its limits.
pub fn documented() -> Vec<(&'static [&'static str], &'static str)> {
    Vec::new()
}
