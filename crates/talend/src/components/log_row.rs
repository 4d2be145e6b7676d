//! Rows on the console.

use decant_ir::{Log, LogStyle, OpKind};

use super::{Converter, Role, fields};
use crate::Result;
use crate::step::Step;

pub const CONVERTERS: &[Converter] = &[Converter {
    name: "tLogRow",
    role: Role::Rows,
    convert,
    doc: "Basic, table and vertical mode, to the character. Not: fixed lengths.",
}];

fn convert(step: &mut Step<'_, '_>) -> Result<()> {
    let settings = &step.settings;
    settings.ignore(&["BASIC_MODE", "FIELDSEPARATOR", "LENGTHS", "PRINT_CONTENT_WITH_LOG4J", "PRINT_UNIQUE"]);
    let name = step.node.name.clone();
    let label = settings.get("LABEL").filter(|label| *label != "__UNIQUE_NAME__").map(|_| settings.raw("LABEL"));
    let label = label.map_or_else(|| name.to_string(), |label| step.job.redactor.redact(label));
    let (header, show_names) = (settings.is_on("PRINT_HEADER"), settings.is_on("PRINT_COLNAMES"));
    let prefix = if settings.is_on("PRINT_UNIQUE_NAME") { format!("[{name}] ") } else { String::new() };
    let card_title = match (settings.is_on("PRINT_LABEL"), settings.is_on("PRINT_UNIQUE_LABEL")) {
        (true, _) => label.clone(),
        (false, true) => format!("{name}--{label}"),
        (false, false) => name.to_string(),
    };
    let style = match (settings.is_on("TABLE_PRINT"), settings.is_on("VERTICAL")) {
        (true, _) => LogStyle::Table { title: label.into() },
        (false, true) => LogStyle::Cards { title: card_title.into() },
        (false, false) => {
            step.refuse_if_on(&["USE_FIXED_LENGTH"])?;
            LogStyle::Lines {
                separator: step.text("FIELDSEPARATOR", "\"|\"")?,
                prefix: prefix.into(),
                header,
                show_names,
            }
        }
    };
    step.settings.ignore(&["USE_FIXED_LENGTH"]);
    let rows = step.own_rows()?;
    let fields = rows.members.iter().map(|member| fields::written_field(step, member, None)).collect::<Result<_>>()?;
    step.title(2, format!("show {}", rows.port.name));
    step.emit(OpKind::Log(Log { fields, style }), [rows.port.clone()], []);
    step.count("NB_LINE", &[&rows]);
    step.pass_on(&rows);
    Ok(())
}
