//! Completes a lifecycle action.

fn main() -> std::process::ExitCode {
    usher_shared::lambda::serve_step(&usher_shared::steps::ReleaseHook)
}
