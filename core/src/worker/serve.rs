//! Runs this process as a worker, which answers its parent's requests. `child.rs` is the parent's side.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Write},
    os::{
        fd::{AsFd, OwnedFd},
        unix::{fs::FileTypeExt, net::UnixStream},
    },
    sync::{Arc, atomic::AtomicBool, mpsc},
    thread,
};

use serde::de::DeserializeOwned;
use signal_hook::{
    consts::{SIGINT, SIGTERM},
    low_level::exit,
};

use super::{
    Context, Handler, Subject,
    error::VERSION,
    protocol::{self, Greeting},
    relay::READY,
};
use crate::os;

/// The socket to the process that started this one as its worker.
pub struct Parent(UnixStream);

impl Parent {
    /// `None` unless standard input is a socket.
    pub fn connect() -> Option<Parent> {
        let input = File::from(io::stdin().as_fd().try_clone_to_owned().ok()?);
        input.metadata().ok()?.file_type().is_socket().then(|| Parent(OwnedFd::from(input).into()))
    }

    /// Reads [`Launch::assignment`](super::Launch::assignment). Nothing follows it until this worker has spoken.
    pub fn assignment<T: DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_str(&BufReader::new(&self.0).lines().next()?.ok()?).ok()
    }

    /// Answers jobs until the parent has gone, and then ends the process, whatever its threads are doing.
    pub fn serve<S: Subject>(&self, subject: &S, handlers: &[Handler<S>]) -> ! {
        os::die_with_parent();
        // Ctrl-C reaches the whole process group. The worker ignores it, and the parent decides what it means.
        for signal in [SIGINT, SIGTERM] {
            let _ = signal_hook::flag::register(signal, Arc::default());
        }
        let _ = io::stderr().write_all(READY);
        exit(if self.answer_requests(subject, handlers).is_ok() { 0 } else { 2 })
    }

    fn answer_requests<S: Subject>(&self, subject: &S, handlers: &[Handler<S>]) -> io::Result<()> {
        let requests = listen(self.0.try_clone()?)?;
        let say = |line: String| (&self.0).write_all((line + "\n").as_bytes());
        say(serde_json::to_string(&Greeting { croupier_protocol: VERSION })?)?;
        say(serde_json::to_string(&subject.introduce())?)?;
        let never = AtomicBool::new(false);
        let mut context = Context::new(subject, &never);
        requests.iter().try_for_each(|request| say(protocol::answer(&request, handlers, &mut context)?))
    }
}

/// Reads on a thread of its own, so that the process ends with its socket even in the middle of a job.
fn listen(socket: UnixStream) -> io::Result<mpsc::Receiver<String>> {
    let (sender, requests) = mpsc::channel();
    thread::Builder::new().name("listener".into()).spawn(move || {
        BufReader::new(socket).lines().map_while(Result::ok).for_each(|line| drop(sender.send(line)));
        exit(0)
    })?;
    Ok(requests)
}
