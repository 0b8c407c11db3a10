//! Ctrl-C and SIGTERM. A separate thread handles them, so that they work even while a command is
//! blocked on its input or busy computing.

use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::Duration;
use std::{fmt, io, process, thread};

use tokio::sync::watch;
use tokio::time::sleep;
use usher_shared::model::{Code, Failure};

use crate::show;

/// How long a command may take to stop by itself. CI systems kill it after 7.5 s or more.
const TIME_TO_STOP: Duration = Duration::from_secs(5);

/// How long a command that has begun its output may take to finish it.
const TIME_TO_PRINT: Duration = Duration::from_secs(1);

#[derive(Clone, Copy)]
pub(super) enum Signal {
    CtrlC,
    Terminate,
}

impl Signal {
    /// What a shell reports for a command that this signal ended.
    pub(super) fn exit_code(self) -> u8 {
        match self {
            Self::CtrlC => 130,
            Self::Terminate => 143,
        }
    }

    /// `state` follows "stopped by Ctrl-C; ".
    pub(super) fn failure(self, state: &str, next: &str) -> Failure {
        Code::Interrupted.because(format!("stopped by {self}; {state}"), next)
    }

    pub(super) fn before_any_change(self) -> Failure {
        self.failure("nothing was changed", "Run the same command again.")
    }
}

impl fmt::Display for Signal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::CtrlC => "Ctrl-C",
            Self::Terminate => "SIGTERM",
        })
    }
}

type SignalHandler = Box<dyn FnOnce(Signal) + Send>;

static SIGNAL_HANDLER: Mutex<Option<SignalHandler>> = Mutex::new(None);
static RECEIVED: LazyLock<watch::Sender<Option<Signal>>> = LazyLock::new(watch::Sender::default);

/// Sets what is printed if a signal ends the process from now on. Call it before each write.
pub(super) fn on_signal(handler: impl FnOnce(Signal) + Send + 'static) {
    *SIGNAL_HANDLER.lock().unwrap_or_else(PoisonError::into_inner) = Some(Box::new(handler));
}

/// While the future exists, a signal first asks the command to stop by itself.
pub(super) fn asked_to_stop() -> impl Future<Output = Signal> {
    let mut received = RECEIVED.subscribe();
    async move {
        loop {
            if let Some(signal) = *received.borrow_and_update() {
                return signal;
            }
            // The sender is never dropped.
            let _ = received.changed().await;
        }
    }
}

pub(super) fn listen(json: bool) -> io::Result<()> {
    on_signal(move |signal| _ = show::failure(&signal.before_any_change(), json));
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let mut next_signal = runtime.block_on(async { signals() })?;
    let end = move || {
        runtime.block_on(async {
            let signal = next_signal().await;
            let stops_itself = RECEIVED.receiver_count() > 0;
            RECEIVED.send_replace(Some(signal));
            if stops_itself {
                tokio::select! {
                    () = sleep(TIME_TO_STOP) => {}
                    _ = next_signal() => {}
                }
            }
            if show::take_over_output() {
                let handler = SIGNAL_HANDLER.lock().unwrap_or_else(PoisonError::into_inner).take();
                handler.into_iter().for_each(|handler| handler(signal));
            } else {
                sleep(TIME_TO_PRINT).await;
                show::report_lost_output(&format!(
                    "stopped by {signal} before the output was complete"
                ));
            }
            process::exit(show::exit_code(signal.exit_code()).into())
        })
    };
    thread::Builder::new().spawn::<_, ()>(end).map(drop)
}

#[cfg(unix)]
fn signals() -> io::Result<impl AsyncFnMut() -> Signal> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut ctrl_c = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    Ok(async move || {
        tokio::select! {
            _ = ctrl_c.recv() => Signal::CtrlC,
            _ = terminate.recv() => Signal::Terminate,
        }
    })
}

#[cfg(windows)]
fn signals() -> io::Result<impl AsyncFnMut() -> Signal> {
    let mut ctrl_c = tokio::signal::windows::ctrl_c()?;
    Ok(async move || {
        ctrl_c.recv().await;
        Signal::CtrlC
    })
}
