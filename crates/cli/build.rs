//! Embeds the Python that `run` and `check` start on the local engine.

include!("../../python/embed.rs");

fn main() -> std::io::Result<()> {
    embed("decant_local", "local.rs")
}
