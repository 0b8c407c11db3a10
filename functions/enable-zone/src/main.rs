//! Extends load balancers into an instance's zone.

fn main() -> std::process::ExitCode {
    usher_shared::lambda::serve_function(&usher_shared::zones::EnableZone)
}
