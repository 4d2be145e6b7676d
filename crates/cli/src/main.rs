//! The command line. It alone touches files and starts programs.

mod config;
mod convert;
mod engine;
mod exports;
mod local;
mod output;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand, ValueEnum};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Converts ETL exports to Databricks projects, and runs them.
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Clone, Copy, ValueEnum)]
enum Target {
    Databricks,
}

#[derive(Subcommand)]
enum Command {
    /// Converts exports into a project
    Convert {
        /// Files, folders or zips
        #[arg(required = true, value_name = "EXPORT")]
        exports: Vec<PathBuf>,
        #[arg(long)]
        to: Target,
        /// The project's folder. Files in it that a person has edited are kept
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
        /// Settings, if not those in DIR/decant.toml
        #[arg(long, value_name = "FILE")]
        config: Option<PathBuf>,
        /// Also writes each job's intermediate form to DIR/report/ir
        #[arg(long)]
        print_ir: bool,
    },
    /// Runs a converted job on the local engine
    Run(local::Run),
    /// Runs every task of the jobs once, on generated rows
    Check(local::Check),
    /// Starts the local engine, runs a command that may use it many times, and stops it
    Engine {
        #[arg(long, default_value = "databricks")]
        to: Target,
        #[arg(last = true, required = true)]
        command: Vec<String>,
    },
}

fn main() -> ExitCode {
    let succeeded = match Cli::parse().command {
        Command::Convert { exports, to: Target::Databricks, out, config, print_ir } => {
            convert::convert(&exports, &out, config.as_deref(), print_ir)
        }
        Command::Run(run) => local::run(run),
        Command::Check(check) => local::check(check),
        Command::Engine { to: Target::Databricks, command } => return engine::around(&command).unwrap_or_else(failed),
    };
    succeeded.map_or_else(failed, |succeeded| if succeeded { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn failed(error: anyhow::Error) -> ExitCode {
    eprintln!("error: {error:#}");
    ExitCode::FAILURE
}
