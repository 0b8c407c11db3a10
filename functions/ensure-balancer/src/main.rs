//! Creates or completes a Classic ELB.

fn main() -> std::process::ExitCode {
    usher_shared::lambda::serve_step(&usher_shared::steps::EnsureBalancer)
}
