//! Starts a workflow for each lifecycle action of the stack's hooks.

fn main() -> std::process::ExitCode {
    usher_shared::lambda::serve_events()
}
