//! The settings of Kettle's engine that change rows. None is reproduced, so the steps that one bears on say so.

use crate::step::Step;

const GROUPS: &[&str] = &["GroupBy", "MemoryGroupBy", "Denormaliser"];
/// Stands for the steps that start a flow, where a switch bears on every field.
const SOURCES: &[&str] = &[];

const SWITCHES: &[(&str, &[&str])] = &[
    ("KETTLE_EMPTY_STRING_DIFFERS_FROM_NULL", SOURCES),
    ("KETTLE_LENIENT_STRING_TO_NUMBER_CONVERSION", SOURCES),
    ("KETTLE_DEFAULT_INTEGER_FORMAT", SOURCES),
    ("KETTLE_DEFAULT_NUMBER_FORMAT", SOURCES),
    ("KETTLE_DEFAULT_BIGNUMBER_FORMAT", SOURCES),
    ("KETTLE_DEFAULT_DATE_FORMAT", SOURCES),
    ("KETTLE_DEFAULT_TIMESTAMP_FORMAT", SOURCES),
    ("KETTLE_FILTER_TREAT_NULLS_AS_NOT_ZERO", &["FilterRows"]),
    ("KETTLE_AGGREGATION_ALL_NULLS_ARE_ZERO", GROUPS),
    ("KETTLE_AGGREGATION_MIN_NULL_IS_VALUED", GROUPS),
    ("KETTLE_XML_MISSING_TAG_YIELDS_NULL_VALUE", &["getXMLData"]),
    ("KETTLE_SPLIT_FIELDS_REMOVE_ENCLOSURE", &["FieldSplitter"]),
    ("KETTLE_COMPATIBILITY_MERGE_ROWS_USE_REFERENCE_STREAM_WHEN_IDENTICAL", &["MergeRows"]),
    ("KETTLE_COMPATIBILITY_JSON_INPUT_LEGACY_MODE", &["JsonInput"]),
    ("KETTLE_COMPATIBILITY_TEXT_FILE_OUTPUT_APPEND_NO_HEADER", &["TextFileOutput"]),
];

/// A step, and the setting under which Kettle 9 differs from 10.
const VERSIONS: [(&str, &str, &str); 2] = [
    ("DBLookup", "cache_load_all", "takes the last of several rows with one key"),
    ("TextFileOutput", "enclosure_forced", "quotes Strings only"),
];

pub fn flag(step: &Step<'_>) {
    let (project, kind) = (step.reading.project, step.element.child_text("type"));
    for (switch, kinds) in SWITCHES {
        let applies = if kinds.is_empty() { !step.has_input() } else { kinds.contains(&kind) };
        let value = applies.then(|| project.property(step.document, "kettle.properties", switch)).flatten();
        if value.is_some_and(|value| !["", "n", "no", "false"].contains(&&*value.to_lowercase())) {
            let message = format!("kettle.properties sets {switch}, which is not reproduced. Compare the rows.");
            step.partial("engine-setting", &message);
        }
    }
    for (_, setting, difference) in VERSIONS.iter().filter(|(own, ..)| project.is_old && *own == kind) {
        if step.element.child_text(setting) == "Y" {
            let message = format!("With `{setting}`, Kettle 9 {difference}. It behaves as in Kettle 10 here.");
            step.partial("engine-setting", &message);
        }
    }
}
