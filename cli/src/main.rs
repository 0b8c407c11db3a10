//! The `usher` command.

fn main() -> std::process::ExitCode {
    elb_usher::main()
}
