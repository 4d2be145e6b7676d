//! Embeds the Python runtime, which is copied into every generated project.

include!("../../python/embed.rs");

fn main() -> std::io::Result<()> {
    embed("decant_runtime", "runtime.rs")
}
