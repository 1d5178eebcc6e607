//! Runs this process as a worker, which answers its parent's requests. `child.rs` is the parent's side.

use std::{
    ffi::OsString,
    fs::File,
    io::{self, BufRead, BufReader, Write},
    os::{
        fd::{AsFd, OwnedFd},
        unix::{fs::FileTypeExt, net::UnixStream},
    },
    sync::{Arc, atomic::AtomicBool, mpsc},
    thread,
};

use signal_hook::{
    consts::{SIGINT, SIGTERM},
    low_level::exit,
};

use super::{
    Context, Handler,
    protocol::{self, ARGUMENT, Greeting, Introduction, VARIABLE, VERSION},
};
use crate::{
    catalog::Catalog,
    measure::{Host, os},
};

/// Returns the socket to the parent, if this process was started as a worker.
pub fn worker_socket(args: &[OsString]) -> Option<UnixStream> {
    if args != [ARGUMENT] && std::env::var_os(VARIABLE).is_none() {
        return None;
    }
    let input = File::from(io::stdin().as_fd().try_clone_to_owned().ok()?);
    input.metadata().ok()?.file_type().is_socket().then(|| OwnedFd::from(input).into())
}

/// Answers jobs until the parent has gone, and then ends the process, whatever its threads are doing.
pub fn serve(socket: UnixStream, catalog: Result<Catalog, String>, handlers: &[Handler]) -> ! {
    os::be_expendable();
    // Ctrl-C reaches the whole process group. The worker ignores it, and the parent decides what it means.
    for signal in [SIGINT, SIGTERM] {
        let _ = signal_hook::flag::register(signal, Arc::default());
    }
    exit(if answer_requests(&socket, catalog, handlers).is_ok() { 0 } else { 2 })
}

fn answer_requests(
    mut socket: &UnixStream,
    catalog: Result<Catalog, String>,
    handlers: &[Handler],
) -> io::Result<()> {
    let requests = listen(socket.try_clone()?)?;
    let mut say = |line: String| socket.write_all((line + "\n").as_bytes());
    let outline = catalog.as_ref().map(Catalog::outline).map_err(String::clone);
    say(serde_json::to_string(&Greeting { croupier_protocol: VERSION })?)?;
    say(serde_json::to_string(&Introduction { host: Host::detect(), outline })?)?;
    let catalog = catalog.unwrap_or_default();
    let never = AtomicBool::new(false);
    let mut context = Context::new(&catalog, &never);
    requests.iter().try_for_each(|request| say(protocol::answer(&request, handlers, &mut context)?))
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
