//! Deregisters an instance and waits for the drain.

fn main() -> std::process::ExitCode {
    usher_shared::lambda::serve_function(&usher_shared::targets::Deregister)
}
