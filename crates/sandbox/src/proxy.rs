//! The one way out of a sandbox: an HTTP proxy that reaches only the listed hosts.

mod policy;

use std::collections::BTreeSet;
use std::io;
use std::net::SocketAddr;
use std::os::fd::OwnedFd;
use std::sync::{Arc, Mutex};

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio_util::task::AbortOnDropHandle;
use url::{Host, Position, Url};

pub use policy::Policy;

const MAX_HEAD_BYTES: u64 = 64 << 10;
const MAX_HEADERS: usize = 256;
const MAX_CONNECTIONS: usize = 128;
const MAX_REMEMBERED_HOSTS: usize = 20;
/// What Chromium asks for by itself, whatever its flags: updates, the time, and its search engine.
const BROWSER_CHORES: [&str; 10] = [
    "accounts.google.com",
    "android.clients.google.com",
    "clients2.google.com",
    "content-autofill.googleapis.com",
    "optimizationguide-pa.googleapis.com",
    "redirector.gvt1.com",
    "safebrowsingohttpgateway.googleapis.com",
    "start.duckduckgo.com",
    "update.googleapis.com",
    "www.google.com",
];

pub struct Proxy {
    filter: Arc<Filter>,
    _task: AbortOnDropHandle<()>,
}

pub enum Reach {
    Listed(Policy),
    Anywhere(Visited),
}

/// The hosts that sandboxes have asked for. Its clones share them.
#[derive(Clone, Debug, Default)]
pub struct Visited(Arc<Mutex<BTreeSet<String>>>);

impl Visited {
    pub fn hosts(&self) -> Vec<String> {
        self.0.lock().unwrap().iter().cloned().collect()
    }
}

struct Filter {
    reach: Reach,
    blocked: Mutex<BTreeSet<String>>,
}

impl Proxy {
    pub fn serve(listener: OwnedFd, reach: Reach) -> io::Result<Self> {
        let listener = std::net::TcpListener::from(listener);
        listener.set_nonblocking(true)?;
        let filter = Arc::new(Filter { reach, blocked: Mutex::default() });
        let task = tokio::spawn(accept(TcpListener::from_std(listener)?, filter.clone()));
        Ok(Self { filter, _task: AbortOnDropHandle::new(task) })
    }

    pub fn take_blocked(&self) -> Vec<String> {
        std::mem::take(&mut *self.filter.blocked.lock().unwrap()).into_iter().collect()
    }
}

async fn accept(listener: TcpListener, filter: Arc<Filter>) {
    let mut connections = JoinSet::new();
    while let Ok((client, _)) = listener.accept().await {
        connections.spawn(filter.clone().relay(BufReader::new(client)));
        if connections.len() >= MAX_CONNECTIONS {
            connections.join_next().await;
        }
    }
}

impl Filter {
    async fn relay(self: Arc<Self>, mut client: BufReader<TcpStream>) -> io::Result<()> {
        let Some(request) = Request::parse(&read_head(&mut client).await?) else {
            return answer(
                &mut client,
                "400 Bad Request",
                "this is a proxy: send CONNECT, or an http:// address",
            )
            .await;
        };
        let addresses = match self.admit(&request).await {
            Ok(addresses) => addresses,
            Err(why) => return answer(&mut client, "403 Forbidden", &why).await,
        };
        let mut server = match TcpStream::connect(&addresses[..]).await {
            Ok(server) => server,
            Err(error) => {
                return answer(
                    &mut client,
                    "502 Bad Gateway",
                    &format!("{}: {error}", request.host),
                )
                .await;
            }
        };
        match request.forwarded_head {
            Some(head) => server.write_all(&head).await?,
            None => client.write_all(b"HTTP/1.1 200 Connection established\r\n\r\n").await?,
        }
        tokio::io::copy_bidirectional(&mut client, &mut server).await.map(drop)
    }

    /// The addresses to connect to. They are resolved once, so a name cannot change after the check.
    async fn admit(&self, request: &Request) -> Result<Vec<SocketAddr>, String> {
        let Request { host, port, .. } = request;
        let look_up = async || -> Vec<_> {
            tokio::net::lookup_host((host.as_str(), *port)).await.into_iter().flatten().collect()
        };
        let policy = match &self.reach {
            Reach::Listed(policy) => policy,
            Reach::Anywhere(visited) => {
                remember(&visited.0, host);
                return Ok(look_up().await);
            }
        };
        // Before any look-up: a query for an unlisted name would itself carry data out.
        if !policy.allows_name(host, *port) {
            return Err(self.refuse(request, "is not in network.allow"));
        }
        let addresses = look_up().await;
        if !addresses.iter().all(|address| policy.allows_address(host, *address)) {
            return Err(self.refuse(
                request,
                "has a private address, and is not in the operator's sandbox.private_hosts",
            ));
        }
        Ok(addresses)
    }

    fn refuse(&self, Request { host, is_from_chromium, .. }: &Request, why: &str) -> String {
        let is_chore = *is_from_chromium && BROWSER_CHORES.contains(&host.as_str());
        if !is_chore {
            remember(&self.blocked, host);
        }
        format!("blocked: {host} {why}")
    }
}

fn remember(hosts: &Mutex<BTreeSet<String>>, host: &str) {
    let mut hosts = hosts.lock().unwrap();
    if hosts.len() < MAX_REMEMBERED_HOSTS {
        hosts.insert(host.to_owned());
    }
}

async fn read_head(client: &mut BufReader<TcpStream>) -> io::Result<Vec<u8>> {
    let mut head = Vec::new();
    let mut limited = client.take(MAX_HEAD_BYTES);
    while limited.read_until(b'\n', &mut head).await? > "\r\n".len() {}
    Ok(head)
}

async fn answer(client: &mut BufReader<TcpStream>, status: &str, message: &str) -> io::Result<()> {
    let body = format!("reprobot: {message}\n");
    let head =
        format!("HTTP/1.1 {status}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n", body.len());
    client.write_all((head + &body).as_bytes()).await
}

#[derive(Debug, PartialEq)]
struct Request {
    host: String,
    port: u16,
    is_from_chromium: bool,
    /// What to send to the server first. `None` for a tunnel.
    forwarded_head: Option<Vec<u8>>,
}

impl Request {
    fn parse(head: &[u8]) -> Option<Self> {
        let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
        let mut request = httparse::Request::new(&mut headers);
        request.parse(head).ok().filter(httparse::Status::is_complete)?;
        let (method, target, version) = (request.method?, request.path?, request.version?);
        let is_tunnel = method == "CONNECT";
        let url =
            if is_tunnel { Url::parse(&format!("http://{target}")) } else { Url::parse(target) };
        let url = url.ok().filter(|url| url.scheme() == "http")?;
        let host = match url.host()? {
            Host::Ipv6(address) => address.to_string(),
            Host::Domain(name) if name.len() > 253 => return None,
            other => other.to_string(),
        };
        let forwarded_head = (!is_tunnel).then(|| {
            let path = &url[Position::BeforePath..Position::AfterQuery];
            let authority = &url[Position::BeforeHost..Position::AfterPort];
            // Closing makes the client come back through the filter for its next request.
            let mut head = format!(
                "{method} {path} HTTP/1.{version}\r\nHost: {authority}\r\nConnection: close\r\n"
            )
            .into_bytes();
            for header in request.headers.iter().filter(|header| is_forwarded(header.name)) {
                head.extend([header.name.as_bytes(), b": ", header.value, b"\r\n"].concat());
            }
            head.extend(b"\r\n");
            head
        });
        let agent =
            request.headers.iter().find(|header| header.name.eq_ignore_ascii_case("user-agent"));
        let is_from_chromium =
            agent.is_some_and(|agent| String::from_utf8_lossy(agent.value).contains("Chrome/"));
        Some(Self { host, port: url.port_or_known_default()?, is_from_chromium, forwarded_head })
    }
}

/// The proxy writes `Host` and `Connection` itself, and `Proxy-*` headers are addressed to it.
fn is_forwarded(header: &str) -> bool {
    let name = header.to_ascii_lowercase();
    !(name == "host" || name == "connection" || name.starts_with("proxy-"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plain_request_is_forwarded_under_the_host_that_was_checked() {
        let head = "GET http://a.test:81/x?y HTTP/1.1\r\nHost: b.test\r\nProxy-Connection: on\r\nAccept: */*\r\n\r\n";
        let forwarded =
            "GET /x?y HTTP/1.1\r\nHost: a.test:81\r\nConnection: close\r\nAccept: */*\r\n\r\n";
        let expected = Request {
            host: "a.test".into(),
            port: 81,
            is_from_chromium: false,
            forwarded_head: Some(forwarded.into()),
        };
        assert_eq!(Request::parse(head.as_bytes()), Some(expected));
    }

    #[test]
    fn a_head_that_is_cut_short_or_malformed_is_refused() {
        for head in [
            "GET http://a.test/ HTTP/1.1\r\nAccept: */*\r\n",
            "GET http://a.test/ HTTP/1.1\r\nHost : b.test\r\n\r\n",
            "GET /x HTTP/1.1\r\n\r\n",
        ] {
            assert_eq!(Request::parse(head.as_bytes()), None, "{head:?}");
        }
    }

    #[test]
    fn every_spelling_of_a_host_is_made_plain() {
        let host = |target: &str| {
            Request::parse(format!("CONNECT {target} HTTP/1.1\r\n\r\n").as_bytes()).unwrap().host
        };
        assert_eq!(host("A.Test:443"), "a.test");
        assert_eq!(host("a.test@b.test:443"), "b.test");
        assert_eq!(host("0x7f.1:443"), "127.0.0.1");
        assert_eq!(host("[::1]:443"), "::1");
    }
}
