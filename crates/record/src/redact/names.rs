//! What the name of a setting says about its value.

use super::values::words;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Secrecy {
    /// A person may have chosen the value, so it can look like any word: `DB_PASSWORD`.
    Password,
    /// Nearly always a secret, but seldom a plain word: `client_secret`, `apiKey`.
    Credential,
    /// A secret only if the value looks random: `token`, `sig`, `PASSWORD_FOR_CI`.
    Possible,
}

/// Endings, since these are often written as one word with what they belong to: `PGPASSWORD`.
const PASSWORD_ENDINGS: &str =
    "password passwd passphrase passcode requirepass storepass keypass sshpass masterauth userpwd";
const PASSWORD_WORDS: &str = "pass pwd pw psk pswd";
const CREDENTIAL_ENDINGS: &str = "secret apikey accesskey secretkey privatekey authkey appkey \
    masterkey accountkey encryptionkey signingkey licensekey clientkey apitoken accesstoken \
    authtoken refreshtoken privatetoken bottoken";
const POSSIBLE_ENDINGS: &str = "token sessionid sessid";
const POSSIBLE_WORDS: &str = "key keys tokens secrets auth authentication authorization credential credentials \
    creds signature sig salt session sid cookie jwt pat bearer hmac";
/// Endings that change nothing: `SECRET_KEY_BASE` is as secret as `SECRET_KEY`.
const SUFFIXES: &str = "base value data string str hex b confirm confirmation prod production dev";
/// A name with one of these is about a secret, or about another kind of key or token.
const NOT_SECRET: &str = "public pub publishable site cache foreign sort partition idempotency \
    page next continuation unexpected fingerprint sha checksum digest";
const NOT_SECRET_LAST: &str = "id ids name file path dir url uri arn ref type version address";

pub(super) fn secrecy(name: &str) -> Option<Secrecy> {
    let name_words: Vec<String> = words(name).map(str::to_ascii_lowercase).collect();
    let last = name_words.iter().rposition(|word| !is_listed(SUFFIXES, word))?;
    let (joined, last) = (name_words[..=last].concat(), &name_words[last]);
    let ends_in = |endings: &str| endings.split(' ').any(|ending| joined.ends_with(ending));
    let has_any = |list| name_words.iter().any(|word| is_listed(list, word));

    // Test runners print `PASS: TestName`.
    if ends_in(PASSWORD_ENDINGS) || (is_listed(PASSWORD_WORDS, last) && name != "PASS") {
        Some(Secrecy::Password)
    } else if ends_in(CREDENTIAL_ENDINGS) && !has_any("public pub") {
        Some(Secrecy::Credential)
    } else if has_any(NOT_SECRET) {
        None
    } else if ends_in(POSSIBLE_ENDINGS) || is_listed(POSSIBLE_WORDS, last) {
        Some(Secrecy::Possible)
    } else {
        let is_mentioned = has_any("password secret token key apikey session auth");
        (is_mentioned && !is_listed(NOT_SECRET_LAST, last)).then_some(Secrecy::Possible)
    }
}

fn is_listed(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}
