//! Runs an SSM document on an instance and waits for it.

fn main() -> std::process::ExitCode {
    usher_shared::lambda::serve_function(&usher_shared::commands::RunCommand)
}
