//! Registers an instance and waits for its health.

fn main() -> std::process::ExitCode {
    usher_shared::lambda::serve_function(&usher_shared::targets::Register)
}
