//! Compares a group's health check type with what it should be.

fn main() -> std::process::ExitCode {
    usher_shared::lambda::serve_function(&usher_shared::health_check::VerifyHealthCheck)
}
