//! The support matrix in `docs/talend.md` comes from the converters. `DECANT_REWRITE_DOCS=1` writes it anew.

const HEAD: &str = "| Component | What is converted |\n|---|---|\n";

#[test]
fn the_support_matrix_is_current() -> std::io::Result<()> {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/talend.md");
    let page = std::fs::read_to_string(path)?;
    let (before, rest) = page.split_once(HEAD).expect("the page has the table");
    let after = rest.lines().skip_while(|line| line.starts_with('|')).map(|line| format!("{line}\n"));
    let rows = decant_talend::support_matrix().into_iter().map(|(name, doc)| format!("| {name} | {doc} |\n"));
    let current: String = [before.to_owned(), HEAD.to_owned()].into_iter().chain(rows).chain(after).collect();
    if std::env::var_os("DECANT_REWRITE_DOCS").is_some() {
        return std::fs::write(path, current);
    }
    assert!(page == current, "docs/talend.md is stale: run `DECANT_REWRITE_DOCS=1 cargo test -p decant-talend`");
    Ok(())
}
