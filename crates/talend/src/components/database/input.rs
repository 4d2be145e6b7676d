//! tDBInput.

use decant_ir::{Expr, Field, OnError, OpKind, Read, Source, Sql};
use decant_java::{JType, Primitive};

use super::connection::login;
use crate::rows::{Member, blank};
use crate::step::Step;
use crate::{Result, unsupported};

pub fn convert(step: &mut Step<'_, '_>) -> Result<()> {
    step.refuse_if_on(&["IS_CONVERT_XMLTYPE"])?;
    // NO_NULL_VALUES only leaves out Talend's test for them.
    step.settings.ignore(&["USE_CURSOR", "CURSOR_SIZE", "ENABLE_STREAM", "NO_NULL_VALUES", "CONVERT_XMLTYPE"]);
    let (login, text) = (login(step)?, step.text("QUERY", "")?);
    let (trim_all, trims) = (step.settings.is_on("TRIM_ALL_COLUMN"), step.settings.table("TRIM_COLUMN"));
    let (mut fields, mut members) = (Vec::new(), Vec::new());
    for declared in step.node.schema() {
        let ty = declared.ty()?;
        if ty == JType::Object {
            return Err(unsupported(format_args!("the Object column `{}`", declared.name)));
        }
        let trim = trim_all || trims.iter().any(|row| row.get("SCHEMA_COLUMN") == declared.name && row.is_on("TRIM"));
        let column = step.column(declared.name, ty);
        fields.push(Field {
            name: declared.stored_name.into(),
            trim: trim && ty == JType::String,
            required: ty.is_primitive(),
            empty: ty.is_primitive().then(|| blank(ty)),
            one_character: ty.primitive() == Some(Primitive::Char),
            ..Field::new(column.clone())
        });
        members.push(Member { declared, column, ty });
    }
    let table = step.settings.raw("TABLE").trim().trim_matches('"');
    let is_name = !table.is_empty() && table.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
    let name =
        if is_name && step.subject(None).is_none() { step.output_name(&table.into()) } else { step.source_name(None) };
    let rows = step.rows(name.clone(), members);
    step.title(1, format!("read {name}"));
    let published = step.publish("QUERY", text.clone());
    step.before(published.into_iter().collect());
    let source = Source::Query(Sql::new(login.id, text.or_else(Expr::text("null"))));
    step.emit(OpKind::Read(Read { source, fields, on_error: OnError::Fail }), [], [rows.port.clone()]);
    step.count("NB_LINE", &[&rows]);
    step.give(&rows);
    Ok(())
}
