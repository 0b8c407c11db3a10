//! Creates or completes a Classic ELB.

fn main() -> std::process::ExitCode {
    usher_shared::lambda::serve_function(&usher_shared::classic_elb::EnsureBalancer)
}
