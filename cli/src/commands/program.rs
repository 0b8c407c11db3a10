//! The user's own programs: a roll's command and its verification.

use std::ffi::OsString;
use std::process::Stdio;
use std::time::Duration;

use tokio::io::{AsyncBufReadExt, AsyncRead, BufReader};
use tokio::process::Command;
use usher_shared::model::{Code, Failure};
use usher_shared::roll::{ProgramError, RolledMember};

const PLACEHOLDER: &str = "{}";

/// A process that the program has left in the background may keep its output open.
const TIME_FOR_LAST_OUTPUT: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stream {
    Out,
    Err,
}

/// Kills a program's own children too, such as ssh, if the program is given up on.
struct ProcessGroup(Option<u32>);

impl ProcessGroup {
    /// What a program leaves in the background when it ends by itself is its own business.
    fn spare(&mut self) {
        self.0 = None;
    }
}

#[cfg(unix)]
impl Drop for ProcessGroup {
    fn drop(&mut self) {
        use rustix::process::{Pid, Signal, kill_process_group};
        if let Some(leader) = self.0.and_then(|id| Pid::from_raw(id.try_into().ok()?)) {
            let _ = kill_process_group(leader, Signal::KILL);
        }
    }
}

/// So that a mistyped name takes no member out.
pub(super) fn check_exists(words: &[OsString]) -> Result<(), Failure> {
    match words.first().filter(|program| !program.to_string_lossy().contains(PLACEHOLDER)) {
        Some(program) if which::which(program).is_err() => Err(Code::InvalidInput.because(
            format!("the command {program:?} was not found, or is not executable"),
            "Give the program and each argument as words of their own. For a shell, write: -- sh -c '...'",
        )),
        _ => Ok(()),
    }
}

pub(super) fn in_a_shell(script: &str) -> Vec<OsString> {
    let shell = if cfg!(windows) { ["cmd", "/C"] } else { ["sh", "-c"] };
    shell.into_iter().chain([script]).map(Into::into).collect()
}

/// Only the id replaces the placeholder. It is hexadecimal, so it means nothing to a shell.
pub(super) async fn run(
    words: &[OsString],
    member: &RolledMember,
    print: impl Fn(Stream, &[u8]) + Sync,
) -> Result<(), ProgramError> {
    let mut words = words.iter().map(|word| match word.to_str() {
        Some(text) => text.replace(PLACEHOLDER, &member.id).into(),
        None => word.clone(),
    });
    let program = words.next().unwrap_or_default();
    let mut command = Command::new(&program);
    #[cfg(unix)]
    command.process_group(0);
    let mut child = command
        .args(words)
        .env("USHER_INSTANCE_ID", &member.id)
        .env("USHER_PRIVATE_IP", &member.private_ip)
        .env("USHER_ZONE", &member.zone)
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .kill_on_drop(true)
        .spawn()
        .map_err(|cause| {
            ProgramError::NotStarted(format!("{program:?} could not be started: {cause}"))
        })?;
    let mut group = ProcessGroup(child.id());
    let (out, err) = (child.stdout.take(), child.stderr.take());
    let output =
        async { tokio::join!(copy(out, Stream::Out, &print), copy(err, Stream::Err, &print)) };
    tokio::pin!(output);
    let status = tokio::select! {
        _ = &mut output => child.wait().await,
        status = child.wait() => {
            let _ = tokio::time::timeout(TIME_FOR_LAST_OUTPUT, output).await;
            status
        }
    };
    group.spare();
    let status = status
        .map_err(|cause| ProgramError::Failed(format!("could not be waited for: {cause}")))?;
    match status.code() {
        Some(0) => Ok(()),
        Some(code) => Err(ProgramError::Failed(format!("exited with code {code}"))),
        None => Err(ProgramError::Failed(format!("was ended by {status}"))),
    }
}

async fn copy(
    from: Option<impl AsyncRead + Unpin>,
    stream: Stream,
    print: &impl Fn(Stream, &[u8]),
) {
    let Some(from) = from else { return };
    let mut lines = BufReader::new(from).split(b'\n');
    while let Ok(Some(line)) = lines.next_segment().await {
        print(stream, &line);
    }
}
