//! Repairs what lost events and dead executions leave behind.

fn main() -> std::process::ExitCode {
    usher_shared::lambda::serve_sweep()
}
