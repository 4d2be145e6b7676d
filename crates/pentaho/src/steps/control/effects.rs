//! Steps that act on files, run programs, send mail and wait, for each row.

use decant_ir::{ActionKind, Arith, Expr, OpKind, Prim, Stmt, Type};

use crate::convert::{number, only_if};
use crate::jobs::act::{Act, TEXTS};
use crate::jobs::outside;
use crate::rows::Value;
use crate::step::{Edit, Step};
use crate::steps::Converter;
use crate::{Result, unsupported};

pub const CONVERTERS: &[Converter] = &[
    Converter {
        kinds: &["FileExists"],
        convert: file_exists,
        cosmetic: &["addresultfilenames", "filetypefieldname"],
        doc: "",
    },
    Converter {
        kinds: &["ProcessFiles"],
        convert: process_files,
        cosmetic: &["addresultfilenames", "targetfilenamefield", "overwritetargetfile", "createparentfolder"],
        doc: "",
    },
    Converter {
        kinds: &["ExecProcess"],
        convert: run,
        cosmetic: &["argumentFields"],
        doc: "Runs on the driver, and is always flagged.",
    },
    Converter {
        kinds: &["Mail"],
        convert: mail,
        cosmetic: outside::MAIL_COSMETIC,
        doc: "With one attached file. Not: folders, zipped attachments and embedded images.",
    },
    Converter { kinds: &["Delay"], convert: delay, cosmetic: &[], doc: "All rows wait before any goes on." },
];

/// Runs an action that gives a list of texts. Gives what picks one of them by its index.
pub(super) fn texts(step: &Step<'_>, edit: &mut Edit<'_, '_>, name: &str, action: Act) -> impl Fn(i32) -> Expr + use<> {
    let list = step.reading.ids.column(name, TEXTS, false);
    edit.script.body.push(action.giving(&list));
    may_fail(step, edit);
    move |index| Expr::prim(Prim::Item, [list.expr(), Expr::int(index)], Type::Text)
}

/// An edit makes an error hop only for a failure that it can see, and an action hides its own.
fn may_fail(step: &Step<'_>, edit: &mut Edit<'_, '_>) {
    if step.error_hop.is_some() {
        edit.script.body.push(Stmt::when(Expr::bool(false), vec![Stmt::fail(&step.name, Expr::text(""))]));
    }
}

/// For a step that adds no fields.
fn act(step: &Step<'_>, mut edit: Edit<'_, '_>) -> Result<()> {
    if step.must_finish() || step.error_hop.is_some() {
        may_fail(step, &mut edit);
        return step.give(edit.finish());
    }
    step.emit(OpKind::Each(edit.script), &[&edit.input], &[]);
    step.give(edit.input)
}

fn file_exists(step: &Step<'_>) -> Result<()> {
    let mut edit = step.edit(step.input()?);
    let (path, exists) = (edit.string(step.get("filenamefield"))?, step.column("exists", Type::Bool));
    edit.script.body.push(Act::new(ActionKind::FileExists, [path.clone()]).giving(&exists));
    edit.add(step.get("resultfieldname"), Value::plain(exists.expr()));
    if let Some(name) = step.given("filetypefieldname").filter(|_| step.flag("includefiletype")) {
        let kind = step.column("kind", Type::Text);
        let ask = Act::new(ActionKind::FileProperty, [path.or_else(Expr::text("")), Expr::text("kind")]);
        edit.script.body.push(ask.giving(&kind));
        edit.add(name, Value::plain(only_if(exists.expr(), kind.expr())));
    }
    step.give(edit.finish())
}

fn process_files(step: &Step<'_>) -> Result<()> {
    let mut edit = step.edit(step.input()?);
    let (source, operation) = (edit.string(step.get("sourcefilenamefield"))?, step.get("operation_type"));
    let found = step.reading.ids.column("found", Type::Bool, false);
    let missing = Stmt::when(found.expr().negated(), vec![Stmt::fail(&step.name, Expr::text("there is no such file"))]);
    let body = match operation {
        _ if step.flag("simulate") => vec![Act::new(ActionKind::FileExists, [source]).giving(&found), missing],
        "delete" => vec![Act::new(ActionKind::DeleteFile, [source]).word("kinds", "files").giving(&found), missing],
        _ => {
            let transfer = Act::new(ActionKind::TransferFiles, [source, edit.string(step.get("targetfilenamefield"))?])
                .on("move", operation == "move")
                .on("to_file", true)
                .on("make_folders", step.flag("createparentfolder"))
                .word("existing", if step.flag("overwritetargetfile") { "replace" } else { "" });
            vec![transfer.done()]
        }
    };
    edit.script.body.extend(body);
    act(step, edit)
}

fn run(step: &Step<'_>) -> Result<()> {
    let message = "It runs a program on the driver. Check that the program is there, and change the paths in its \
                   arguments: they are not moved to the volume.";
    step.review("shell", message);
    step.error_code.set("ExecProcess001");
    let mut edit = step.edit(step.input()?);
    let mut run = Act::new(ActionKind::RunProgram, [edit.string(step.get("processfield"))?]);
    if step.flag("argumentsInFields") {
        let fields = step.all("argumentFields/argumentField").into_iter();
        let arguments = fields.map(|field| edit.string(field.get("argumentFieldName"))).collect::<Result<Vec<_>>>()?;
        run = run.with("arguments", Expr::prim(Prim::MakeList, arguments, TEXTS));
    }
    let run = run.with("joined_by", step.expand("outputlinedelimiter")).on("strict", step.flag("failwhennotsuccess"));
    let part = texts(step, &mut edit, "outcome", run);
    let values = [part(0), part(1), part(2).apply(Prim::Parse, Type::Int64)];
    for (setting, value) in ["resultfieldname", "errorfieldname", "exitvaluefieldname"].into_iter().zip(values) {
        step.given(setting).into_iter().for_each(|name| edit.add(name, Value::plain(value.clone())));
    }
    step.give(edit.finish())
}

fn mail(step: &Step<'_>) -> Result<()> {
    let mut edit = step.edit(step.input()?);
    let mut value = |setting: &str| step.given(setting).map(|field| edit.string(field)).transpose();
    let password = if step.flag("use_auth") { value("auth_password") } else { Ok(None) };
    // Some versions store the field's name as they store passwords.
    let password = password.unwrap_or_else(|_| Some(crate::jobs::act::password(step, "auth_password")));
    let attachment = match step.flag("isFilenameDynamic") {
        true => value("dynamicFieldname")?,
        false => step.given("sourcefilefoldername").map(|path| crate::jobs::act::path(step, path)).transpose()?,
    };
    if step.flag("attachContentFromField") || (attachment.is_some() && step.flag("zip_files")) {
        return Err(unsupported("an attachment that is zipped or comes from a field"));
    }
    let send = outside::message(step, value, password)?.with("attachment", attachment);
    edit.script.body.push(send.done());
    act(step, edit)
}

fn delay(step: &Step<'_>) -> Result<()> {
    let unit = match step.get("scaletime") {
        "milliseconds" => 0.001,
        "minutes" => 60.0,
        "hours" => 3600.0,
        _ => 1.0,
    };
    let mut edit = step.edit(step.input()?);
    let seconds = step.whole_number(step.get("timeout"), 0).convert(Type::Float64).arith(Arith::Multiply, number(unit));
    edit.script.body.push(Stmt::action(ActionKind::Sleep, [seconds], None));
    if !step.is_last() {
        step.partial("delay-not-paced", "All rows wait before any goes on, so it does not slow the steps after it.");
    }
    act(step, edit)
}
