//! Registers an instance and waits for its health.

fn main() -> std::process::ExitCode {
    usher_shared::lambda::serve_step(&usher_shared::steps::Register)
}
