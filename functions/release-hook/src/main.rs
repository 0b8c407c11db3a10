//! Completes a lifecycle action.

fn main() -> std::process::ExitCode {
    usher_shared::lambda::serve_function(&usher_shared::hook::ReleaseHook)
}
