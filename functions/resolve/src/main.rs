//! Turns a request into a plan.

fn main() -> std::process::ExitCode {
    usher_shared::lambda::serve_step(&usher_shared::steps::Resolve)
}
