use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::ops::Deref;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;

use crate::Role;

/// A loopback proxy that breaks connections on request. It dereferences to the [`Role`] that
/// connects through it, and understands only connections without TLS.
#[derive(Debug)]
pub struct Proxy {
    role: Role,
    shared: Shared,
}

#[derive(Clone, Debug, Default)]
struct Shared(Arc<Mutex<State>>);

#[derive(Debug, Default)]
struct State {
    mode: Mode,
    links: Vec<Arc<Link>>,
    trap: Option<Trap>,
    cuts: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Mode {
    #[default]
    Open,
    Refusing,
    Silent,
    Closed,
}

/// A cut that waits for a COMMIT.
#[derive(Debug)]
struct Trap {
    skip: usize,
    deliver: bool,
}

#[derive(Debug)]
struct Link {
    client: TcpStream,
    server: TcpStream,
    /// Nothing passes any more, not even the news that one end has closed.
    silent: AtomicBool,
    /// The server's next answer is lost, and the connection with it.
    doomed: AtomicBool,
}

impl Proxy {
    pub(crate) fn start(target: &Role) -> Self {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).expect("a free port");
        let proxy = Self {
            role: target.via(listener.local_addr().expect("an address").port()),
            shared: Shared::default(),
        };
        let (shared, port) = (proxy.shared.clone(), target.port());
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                if shared.lock().mode == Mode::Closed {
                    break;
                }
                _ = shared.accept(client, port);
            }
        });
        proxy
    }

    /// Closes every open connection. New ones work.
    pub fn cut(&self) {
        self.shared.lock().links.drain(..).for_each(|it| it.close());
    }

    /// Closes every open connection, and each new one until [`resume`](Self::resume).
    pub fn refuse(&self) {
        self.shared.lock().mode = Mode::Refusing;
        self.cut();
    }

    /// Makes open connections swallow everything for good, and so each new one until
    /// [`resume`](Self::resume). Neither end is told, and TCP keepalives are still answered.
    pub fn silence(&self) {
        let mut state = self.shared.lock();
        state.mode = Mode::Silent;
        for link in &state.links {
            link.silent.store(true, Ordering::SeqCst);
        }
    }

    /// Lets new connections through again.
    pub fn resume(&self) {
        self.shared.lock().mode = Mode::Open;
    }

    /// Lets `skip` COMMITs pass. The next one takes effect, but its client only sees a cut.
    pub fn cut_after_commit(&self, skip: usize) {
        let deliver = true;
        self.shared.lock().trap = Some(Trap { skip, deliver });
    }

    /// Lets `skip` COMMITs pass, and cuts the connection in place of the next one.
    pub fn cut_before_commit(&self, skip: usize) {
        let deliver = false;
        self.shared.lock().trap = Some(Trap { skip, deliver });
    }

    /// How many connections have been cut at a COMMIT.
    pub fn cuts(&self) -> usize {
        self.shared.lock().cuts
    }
}

impl Deref for Proxy {
    type Target = Role;

    fn deref(&self) -> &Role {
        &self.role
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.shared.lock().mode = Mode::Closed;
        self.cut();
        // Wakes the thread that accepts, so that it ends.
        _ = TcpStream::connect((Ipv4Addr::LOCALHOST, self.role.port()));
    }
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.0.lock().expect("no thread of the proxy to panic")
    }

    fn accept(&self, client: TcpStream, port: u16) -> io::Result<()> {
        let mut state = self.lock();
        if state.mode == Mode::Refusing {
            return Ok(());
        }
        let link = Arc::new(Link {
            client,
            server: TcpStream::connect((Ipv4Addr::LOCALHOST, port))?,
            silent: AtomicBool::new(state.mode == Mode::Silent),
            doomed: AtomicBool::new(false),
        });
        link.client.set_nodelay(true)?;
        link.server.set_nodelay(true)?;
        // Forget those whose threads have ended, unless they are silent and so must stay open.
        (state.links).retain(|link| Arc::strong_count(link) > 1 || link.is_silent());
        state.links.push(link.clone());
        for relay in [Self::relay_requests, Self::relay_answers] {
            let (shared, link) = (self.clone(), link.clone());
            thread::spawn(move || {
                _ = relay(&shared, &link);
                if !link.is_silent() {
                    link.close();
                }
            });
        }
        Ok(())
    }

    fn relay_requests(&self, link: &Link) -> io::Result<()> {
        let mut client = io::BufReader::new(&link.client);
        // Messages have no tag until the start-up message, whose protocol version is 3.
        let mut tag = 0;
        // A request is lost whole, as its packet would be. A server that waits for the Sync of
        // one does not count as idle, so only TCP would end its transaction.
        let mut mid_request = false;
        loop {
            let message = read_message(&mut client, tag)?;
            if link.is_silent() && !mid_request {
                continue;
            }
            mid_request = tag == 1 && b"PBDEC".contains(&message[0]);
            if tag == 0 {
                tag = usize::from(message.get(4..6) == Some(&[0, 3]));
            } else if is_commit(&message) {
                match self.spring_trap() {
                    Some(Trap { deliver: true, .. }) => link.doomed.store(true, Ordering::SeqCst),
                    Some(_) => {
                        self.lock().cuts += 1;
                        return Ok(());
                    }
                    None => {}
                }
            }
            (&link.server).write_all(&message)?;
        }
    }

    fn relay_answers(&self, link: &Link) -> io::Result<()> {
        let mut buffer = [0; 16 * 1024];
        loop {
            let length = (&link.server).read(&mut buffer)?;
            let answer = &buffer[..length];
            if length == 0 {
                return Ok(());
            } else if link.doomed.load(Ordering::SeqCst) {
                // Answers to earlier requests may come first. Cut once the server is idle.
                if answer.windows(6).any(|bytes| bytes == b"Z\0\0\0\x05I") {
                    self.lock().cuts += 1;
                    return Ok(());
                }
            } else if !link.is_silent() {
                (&link.client).write_all(answer)?;
            }
        }
    }

    /// Counts a COMMIT, and gives the trap if this is the one it waits for.
    fn spring_trap(&self) -> Option<Trap> {
        self.lock().trap.take_if(|trap| {
            let due = trap.skip == 0;
            trap.skip = trap.skip.saturating_sub(1);
            due
        })
    }
}

impl Link {
    fn is_silent(&self) -> bool {
        self.silent.load(Ordering::SeqCst)
    }

    fn close(&self) {
        _ = self.client.shutdown(Shutdown::Both);
        _ = self.server.shutdown(Shutdown::Both);
    }
}

/// A whole message: `tag` bytes, a length that counts itself, and the body.
fn read_message(from: &mut impl Read, tag: usize) -> io::Result<Vec<u8>> {
    let mut message = vec![0; tag + 4];
    from.read_exact(&mut message)?;
    let length = u32::from_be_bytes(message[tag..].try_into().expect("four bytes"));
    from.take(length.saturating_sub(4).into())
        .read_to_end(&mut message)?;
    Ok(message)
}

/// Drivers send COMMIT as a simple query.
fn is_commit(message: &[u8]) -> bool {
    let word = message.get(5..11);
    message[0] == b'Q' && word.is_some_and(|word| word.eq_ignore_ascii_case(b"commit"))
}
