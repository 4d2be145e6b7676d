//! The support matrix that ends `docs/pentaho.md` comes from the converters. `DECANT_REWRITE_DOCS=1` writes it anew.

#[test]
fn the_support_matrix_is_current() -> std::io::Result<()> {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/pentaho.md");
    let page = std::fs::read_to_string(path)?;
    let current =
        page.split("| Step | Notes").next().unwrap_or_default().to_owned() + &decant_pentaho::support_matrix();
    if std::env::var_os("DECANT_REWRITE_DOCS").is_some() {
        return std::fs::write(path, current);
    }
    assert!(page == current, "docs/pentaho.md is stale: run `DECANT_REWRITE_DOCS=1 cargo test -p decant-pentaho`");
    Ok(())
}
