//! Entries that send mail, download files and run scripts.

use decant_ir::{ActionKind, Expr, Prim, Type};

use super::Converter;
use super::act::{self, Act};
use super::walk::Work;
use crate::reading::Part;
use crate::{Result, unsupported};

pub const MAIL_COSMETIC: &[&str] = &[
    "encoding",
    "priority",
    "importance",
    "sensitivity",
    "use_Priority",
    "secureconnectiontype",
    "auth_user",
    "auth_password",
    "filetypes",
    "zip_files",
    "zip_name",
    "contact_person",
    "contact_phone",
];

pub(super) const ENTRIES: &[Converter] = &[
    Converter {
        kinds: &["MAIL"],
        convert: mail,
        cosmetic: MAIL_COSMETIC,
        doc: "The comment, the job's name and the date, in UTF-8. Not: result files as attachments, and Kettle's \
              account of the entries that ran.",
    },
    Converter {
        kinds: &["HTTP"],
        convert: download,
        cosmetic: &[
            "addfilenameresult",
            "targetfilename_extension",
            "url_fieldname",
            "upload_fieldname",
            "dest_fieldname",
        ],
        doc: "Downloads one address. Not: uploads, and addresses from the result rows.",
    },
    Converter {
        kinds: &["SHELL"],
        convert: shell,
        cosmetic: &[
            "set_logfile",
            "set_append_logfile",
            "logfile",
            "logext",
            "add_date",
            "add_time",
            "filename",
            "script",
        ],
        doc: "Runs on the driver, and is always flagged. Not: Windows scripts, and arguments from the result rows.",
    },
];

/// What the entry and the step have in common. `value` gives a setting's value, and `password` that of the login.
pub fn message(
    part: &Part<'_>,
    mut value: impl FnMut(&str) -> Result<Option<Expr>>,
    password: Option<Expr>,
) -> Result<Act> {
    let line = if part.flag("use_HTML") { "<br>" } else { "\n" };
    let mut text: Vec<Expr> = value("comment")?.map(|comment| comment.or_else(Expr::text(""))).into_iter().collect();
    let mut add = |label: &str, value: Expr| text.extend([Expr::text(format!("{line}{line}{label}: ")), value]);
    if !part.flag("only_comment") && part.document.is_job() {
        add("Job", part.text(&part.document.header.name));
    }
    if part.flag("include_date") {
        let now = [Expr::prim(Prim::Now, [], Type::Timestamp), Expr::text("yyyy/MM/dd HH:mm:ss.SSS"), Expr::text("")];
        add("Date", Expr::prim(Prim::FormatDate, now, Type::Text));
    }
    for (label, setting) in [("Contact", "contact_person"), ("Phone", "contact_phone")] {
        value(setting)?.into_iter().for_each(|value| add(label, value.or_else(Expr::text(""))));
    }
    if part.flag("include_files") {
        part.partial("attachments", "It does not attach the result files, such as logs.");
    }
    let security = if part.get("secureconnectiontype") == "TLS" { "TLS" } else { "SSL" };
    let logs_in = part.flag("use_auth");
    let mut mail = Act::new(ActionKind::SendMail, [value("server")?.unwrap_or_else(|| Expr::text(""))])
        .with("port", value("port")?)
        .word("security", if part.flag("use_secure_auth") { security } else { "" })
        .with("user", if logs_in { value("auth_user")? } else { None })
        .with("password", password.filter(|_| logs_in));
    let settings = [
        ("sender", "replyto"),
        ("sender_name", "replytoname"),
        ("to", "destination"),
        ("cc", "destinationCc"),
        ("bcc", "destinationBCc"),
        ("reply_to", "replyToAddresses"),
        ("subject", "subject"),
    ];
    for (name, setting) in settings {
        mail = mail.with(name, value(setting)?);
    }
    Ok(mail.with("text", Expr::concat(text)).on("html", part.flag("use_HTML")))
}

fn mail(entry: &Part<'_>) -> Result<Work> {
    let value = |setting: &str| Ok(entry.given(setting).map(|text| entry.expanded(text)));
    Ok(Work::of([message(entry, value, Some(act::password(entry, "auth_password")))?.done()]))
}

fn download(entry: &Part<'_>) -> Result<Work> {
    if entry.flag("run_every_row") || entry.given("uploadfilename").is_some() || entry.flag("date_time_added") {
        return Err(unsupported("an upload, the time in the file's name, or addresses from the result rows"));
    }
    let headers = entry.all("headers/header").into_iter().filter_map(|header| {
        let name = header.get("header_name");
        Some([entry.expanded(name), super::calls::named_value(entry, name, header.given("header_value")?)])
    });
    let download =
        Act::new(ActionKind::Download, [entry.expand("url"), act::path(entry, entry.get("targetfilename"))?])
            .on("append", entry.flag("file_appended"))
            .list("headers", headers.flatten().collect())
            .with("user", entry.expand("username"))
            .with("password", act::password(entry, "password"))
            .with("proxy", act::proxy(entry, "proxy_host", "proxy_port"));
    Ok(Work::of([download.done()]))
}

/// Whether a script has the marks of Windows' command line.
fn is_for_windows(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    let has_drive = text.as_bytes().windows(3).any(|part| part[0].is_ascii_alphabetic() && part[1..] == *b":\\");
    has_drive || ["@echo", ".bat", ".cmd", ".exe", "powershell", "%errorlevel%"].iter().any(|mark| text.contains(mark))
}

fn shell(entry: &Part<'_>) -> Result<Work> {
    if entry.flag("arg_from_previous") || entry.flag("exec_per_row") {
        return Err(unsupported("arguments from the result rows"));
    }
    let is_inline = entry.flag("insertScript");
    let script = entry.get(if is_inline { "script" } else { "filename" });
    if is_for_windows(script) {
        return Err(unsupported("a script for Windows"));
    }
    let message = "It runs a shell script on the driver. Check that its programs are there, and change the paths in \
                   it and in its arguments: they are not moved to the volume.";
    entry.review("shell", message);
    let arguments = (0..).map_while(|index| entry.given(&format!("argument{index}"))).map(|text| entry.expanded(text));
    let run = Act::new(ActionKind::RunScript, is_inline.then(|| entry.expanded(script)))
        .with(
            "path",
            if is_inline {
                None
            } else {
                Some(act::path(entry, entry.given("filename").ok_or_else(|| crate::invalid("it names no script"))?)?)
            },
        )
        .list("arguments", arguments.collect())
        .with("folder", act::path(entry, entry.get("work_directory").trim())?);
    Ok(Work::of([run.done()]))
}
