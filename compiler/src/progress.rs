//! One line on a terminal that says how far a long compilation has come.

use std::{
    env,
    io::{self, IsTerminal, Write},
    sync::{
        atomic::{AtomicBool, Ordering},
        mpsc::{self, Receiver, RecvTimeoutError, Sender},
    },
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

/// A shorter compilation prints nothing.
const PATIENCE: Duration = Duration::from_secs(1);
const REFRESH: Duration = Duration::from_millis(250);
const CLEAR_LINE: &str = "\r\x1b[K";

static IS_WANTED: AtomicBool = AtomicBool::new(false);

/// Makes each long compilation show its progress, if standard error is a terminal. It is for tools.
pub fn show_progress() {
    let can_redraw =
        io::stderr().is_terminal() && env::var_os("TERM").is_none_or(|it| it != "dumb");
    IS_WANTED.store(can_redraw, Ordering::Relaxed);
}

/// The line is erased when this is dropped.
pub(crate) struct Progress(Option<(Sender<String>, JoinHandle<()>)>);

impl Progress {
    pub fn of(steps: usize) -> Self {
        let start = || {
            let (sender, names) = mpsc::channel();
            Some((
                sender,
                thread::Builder::new()
                    .spawn(move || draw(&names, steps, PATIENCE, io::stderr()))
                    .ok()?,
            ))
        };
        Self(IS_WANTED.load(Ordering::Relaxed).then(start).flatten())
    }

    pub fn begin(&self, step: &str) {
        self.0.as_ref().inspect(|(sender, _)| _ = sender.send(step.into()));
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some((sender, drawer)) = self.0.take() {
            drop(sender);
            let _ = drawer.join();
        }
    }
}

fn draw(names: &Receiver<String>, steps: usize, patience: Duration, mut to: impl Write) {
    let (start, mut step, mut name, mut is_shown) = (Instant::now(), 0, String::new(), false);
    loop {
        match names.recv_timeout(REFRESH) {
            Ok(next) => (step, name) = (step + 1, next),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => break,
        }
        if start.elapsed() >= patience {
            let seconds = start.elapsed().as_secs();
            let line =
                format!("{CLEAR_LINE}compiling, {seconds} s: step {step} of {steps}, {name}");
            is_shown |= to.write_all(line.as_bytes()).is_ok();
        }
    }
    if is_shown {
        let _ = to.write_all(CLEAR_LINE.as_bytes());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn drawn(patience: Duration) -> String {
        let ((sender, names), mut screen) = (mpsc::channel(), Vec::new());
        ["cse", "simplify"].into_iter().for_each(|name| sender.send(name.into()).unwrap());
        drop(sender);
        draw(&names, 7, patience, &mut screen);
        String::from_utf8(screen).unwrap()
    }

    #[test]
    fn only_a_long_compilation_is_shown_and_then_erased() {
        assert!(drawn(Duration::ZERO).ends_with(&format!("step 2 of 7, simplify{CLEAR_LINE}")));
        assert_eq!(drawn(Duration::MAX), "");
    }
}
