//! The two ways in which a request reaches the account.

mod control;
mod in_process;
mod server;

pub(crate) use in_process::in_process;
pub use server::serve;

/// What a client sees in place of a reply that was lost.
fn lost_reply() -> std::io::Error {
    std::io::ErrorKind::ConnectionReset.into()
}
