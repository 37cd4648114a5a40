//! The host's certificate, proxy and mirror settings, which set-up needs to reach its registries.
//!
//! They sit beside tokens, so only named settings are copied, and addresses lose their credentials.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// Each names a file or folder, which the sandbox must then see.
const PATHS: &[&str] = &[
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "CURL_CA_BUNDLE",
    "REQUESTS_CA_BUNDLE",
    "GIT_SSL_CAINFO",
    "PIP_CERT",
    "PIP_FIND_LINKS",
    "NODE_EXTRA_CA_CERTS",
    "NPM_CONFIG_CAFILE",
    "CARGO_HTTP_CAINFO",
];
const ADDRESSES: &[&str] = &[
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "NO_PROXY",
    "PIP_INDEX_URL",
    "PIP_EXTRA_INDEX_URL",
    "PIP_TRUSTED_HOST",
    "PIP_DEFAULT_TIMEOUT",
    "UV_DEFAULT_INDEX",
    "UV_INDEX_URL",
    "UV_NATIVE_TLS",
    "NPM_CONFIG_REGISTRY",
    "YARN_NPM_REGISTRY_SERVER",
    "COREPACK_NPM_REGISTRY",
    "COREPACK_INTEGRITY_KEYS",
    "GOPROXY",
    "GOSUMDB",
];
/// Files of `key = value` lines, and the prefix that turns a key into a variable.
const FILES: &[(&str, &str)] = &[
    ("/etc/pip.conf", "PIP_"),
    (".pip/pip.conf", "PIP_"),
    (".config/pip/pip.conf", "PIP_"),
    (".npmrc", "NPM_CONFIG_"),
];

#[derive(Debug, Default)]
pub struct Mirrors {
    pub env: BTreeMap<String, String>,
}

impl Mirrors {
    pub fn of_host(home: Option<&Path>) -> Self {
        let mut mirrors = Self::default();
        for (file, prefix) in FILES {
            let text = std::fs::read_to_string(home.unwrap_or("/".as_ref()).join(file));
            mirrors.add_file(prefix, &text.unwrap_or_default());
        }
        for (name, value) in std::env::vars_os() {
            mirrors.add(&name.to_string_lossy(), &value.to_string_lossy());
        }
        mirrors
    }

    fn add_file(&mut self, prefix: &str, text: &str) {
        for (key, value) in text.lines().filter_map(|line| line.split_once('=')) {
            self.add(
                &format!("{prefix}{}", key.trim().replace('-', "_").to_uppercase()),
                value.trim(),
            );
        }
    }

    fn add(&mut self, name: &str, value: &str) {
        let canonical = name.to_uppercase();
        if PATHS.contains(&canonical.as_str()) || ADDRESSES.contains(&canonical.as_str()) {
            let items = value.split_inclusive([' ', ',', '|']).map(without_credentials);
            self.env.insert(name.to_owned(), items.collect());
        }
    }

    pub fn paths(&self) -> impl Iterator<Item = PathBuf> {
        let named =
            self.env.iter().filter(|(name, _)| PATHS.contains(&name.to_uppercase().as_str()));
        named.map(|(_, value)| PathBuf::from(value)).filter(|path| path.is_absolute())
    }
}

fn without_credentials(item: &str) -> String {
    let Some((before, after)) = item.rsplit_once('@') else { return item.to_owned() };
    let scheme = before.find("://").map_or("", |end| &before[..end + 3]);
    format!("{scheme}{after}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn settings_are_copied_without_tokens() {
        let mut mirrors = Mirrors::default();
        mirrors.add_file(
            "NPM_CONFIG_",
            "registry=https://me:pw@npm.example.test/\n//npm.example.test/:_authToken=pw",
        );
        mirrors.add_file("PIP_", "[global]\ncert = /certs/ca.pem\nclient-cert = /certs/key.pem");
        mirrors.add("GOPROXY", "https://pw@go.example.test,direct");
        mirrors.add("https_proxy", "me:pw@proxy.example.test:3128");
        mirrors.add("NPM_TOKEN", "pw");
        let env: Vec<_> =
            mirrors.env.iter().map(|(name, value)| format!("{name}={value}")).collect();
        assert_eq!(
            env,
            [
                "GOPROXY=https://go.example.test,direct",
                "NPM_CONFIG_REGISTRY=https://npm.example.test/",
                "PIP_CERT=/certs/ca.pem",
                "https_proxy=proxy.example.test:3128",
            ]
        );
        assert_eq!(mirrors.paths().collect::<Vec<_>>(), [Path::new("/certs/ca.pem")]);
    }
}
