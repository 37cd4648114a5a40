//! The one secret that opens the API and the dashboard.

use std::io::{Read, Write};
use std::path::Path;

use anyhow::{Context, ensure};
use axum::http::{HeaderMap, header};
use hmac::{Hmac, KeyInit, Mac};
use reprobot_record::redact::hold_secret;
use reprobot_store::{create_private_file, create_private_folder};
use sha2::Sha256;
use subtle::ConstantTimeEq;

pub struct Token(String);

impl Token {
    pub fn new(secret: &str) -> anyhow::Result<Self> {
        let secret = secret.trim();
        ensure!(
            !secret.is_empty() && secret.bytes().all(|byte| byte.is_ascii_graphic()),
            "the API token must be printable ASCII with no spaces"
        );
        hold_secret(secret);
        Ok(Self(secret.into()))
    }

    /// The token in the file at `path`, which is made on first use.
    pub fn kept_in(path: &Path) -> anyhow::Result<Self> {
        let read_or_make = || {
            path.parent().map_or(Ok(()), create_private_folder)?;
            let mut file = create_private_file(path)?;
            file.lock()?;
            let mut secret = String::new();
            if file.read_to_string(&mut secret)? == 0 {
                secret = format!("{}\n", hex::encode(rand::random::<[u8; 32]>()));
                file.write_all(secret.as_bytes())?;
                file.sync_all()?;
            }
            Self::new(&secret)
        };
        read_or_make().with_context(|| format!("cannot keep the API token in {}", path.display()))
    }

    pub(crate) fn is(&self, offered: &str) -> bool {
        constant_time_eq(&self.0, offered.trim())
    }

    pub(crate) fn is_sent_in(&self, headers: &HeaderMap) -> bool {
        let value = headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok());
        value.and_then(|value| value.split_once(' ')).is_some_and(|(scheme, offered)| {
            scheme.eq_ignore_ascii_case("bearer") && self.is(offered)
        })
    }

    pub(crate) fn sign(&self, message: &str) -> String {
        hmac_sha256(&self.0, message.as_bytes())
    }
}

pub(crate) fn hmac_sha256(key: &str, message: &[u8]) -> String {
    let mac = Hmac::<Sha256>::new_from_slice(key.as_bytes()).expect("HMAC takes any key");
    hex::encode(mac.chain_update(message).finalize().into_bytes())
}

/// Compares in constant time, so that timing does not reveal the secret.
pub(crate) fn constant_time_eq(secret: &str, offered: &str) -> bool {
    secret.as_bytes().ct_eq(offered.as_bytes()).into()
}
