//! Turns a request into a plan.

fn main() -> std::process::ExitCode {
    usher_shared::lambda::serve_function(&usher_shared::resolve::Resolve)
}
