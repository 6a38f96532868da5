//! The `linquant` command.

fn main() -> std::process::ExitCode {
    linquant::cli::run(std::env::args_os()).into()
}
