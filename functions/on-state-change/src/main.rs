//! Starts a workflow when a managed instance starts, stops or gets a Spot warning.

fn main() -> std::process::ExitCode {
    usher_shared::lambda::serve_events()
}
