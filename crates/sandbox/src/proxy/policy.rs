//! Which names and addresses the proxy may reach.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

/// Both lists hold `host`, `*.host` or either with `:port`.
pub struct Policy {
    /// The hosts that the project allows.
    pub allowed: Vec<String>,
    /// The allowed hosts that the operator lets have a private address.
    pub private: Vec<String>,
}

impl Policy {
    pub fn allows_name(&self, host: &str, port: u16) -> bool {
        is_listed(&self.allowed, host, port)
    }

    pub fn allows_address(&self, host: &str, address: SocketAddr) -> bool {
        is_public(address.ip()) || is_listed(&self.private, host, address.port())
    }
}

fn is_listed(patterns: &[String], host: &str, port: u16) -> bool {
    let names = [host.to_owned(), format!("{host}:{port}")];
    patterns.iter().map(|pattern| pattern.to_lowercase()).any(|pattern| {
        match pattern.strip_prefix("*.") {
            Some(domain) => names
                .iter()
                .any(|name| name.strip_suffix(domain).is_some_and(|rest| rest.ends_with('.'))),
            None => names.contains(&pattern),
        }
    })
}

/// By IANA's registries of special-purpose addresses.
fn is_public(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(address) => is_public_v4(address),
        IpAddr::V6(address) => is_public_v6(address),
    }
}

fn is_public_v4(address: Ipv4Addr) -> bool {
    let is_special = matches!(
        address.octets(),
        [0 | 127 | 224.., ..] | [100, 64..=127, ..] | [192, 0, 0, _] | [198, 18 | 19, ..]
    );
    !(is_special || address.is_private() || address.is_link_local() || address.is_documentation())
}

fn is_public_v6(address: Ipv6Addr) -> bool {
    match address.segments() {
        // NAT64 carries an IPv4 address.
        [0x64, 0xff9b, 0, 0, 0, 0, ..] => {
            is_public_v4(Ipv4Addr::from_bits(address.to_bits() as u32))
        }
        // Protocol assignments such as Teredo, documentation, and 6to4.
        [0x2001, ..0x200 | 0xdb8, ..] | [0x2002, ..] => false,
        [first, ..] => (0x2000..0x3fff).contains(&first),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn policy(allowed: &[&str], private: &[&str]) -> Policy {
        let list = |names: &[&str]| names.iter().map(|name| name.to_string()).collect();
        Policy { allowed: list(allowed), private: list(private) }
    }

    #[test]
    fn a_name_must_be_listed_exactly_or_under_a_wildcard() {
        let policy = policy(&["Example.test", "*.cdn.test", "db.test:5432"], &[]);
        for (host, port) in [("example.test", 443), ("a.b.cdn.test", 80), ("db.test", 5432)] {
            assert!(policy.allows_name(host, port), "{host}");
        }
        for host in
            ["a.example.test", "example.test.other.test", "cdn.test", "othercdn.test", "db.test"]
        {
            assert!(!policy.allows_name(host, 443), "{host}");
        }
    }

    #[test]
    fn private_addresses_need_the_operator() {
        let private = "127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 198.18.0.1 \
                       224.0.0.1 255.255.255.255 :: ::1 fe80::1 fd00::1 ff02::1 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1::";
        let policy = policy(&[], &["mirror.test"]);
        for address in
            private.split(' ').map(|address| SocketAddr::new(address.parse().unwrap(), 443))
        {
            assert!(!policy.allows_address("other.test", address), "{address}");
            assert!(policy.allows_address("mirror.test", address), "{address}");
        }
    }

    #[test]
    fn addresses_next_to_private_ranges_are_public() {
        for address in
            ["11.0.0.0", "172.32.0.0", "100.128.0.0", "::ffff:11.0.0.0", "64:ff9b::b00:0", "2a00::"]
        {
            assert!(is_public(address.parse().unwrap()), "{address}");
        }
    }
}
