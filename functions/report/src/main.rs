//! Records an execution's outcome and writes its report.

fn main() -> std::process::ExitCode {
    usher_shared::lambda::serve_report()
}
