//! Secrets are put together at run time, so that scanners find none in this file.

use base64::prelude::{BASE64_STANDARD, Engine};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

const HELD: &str = "held/7Kq+Zp2=wX9";

/// Letters and digits with no pattern.
fn noise(length: usize) -> String {
    "q7ZmK2xWc9TbV4nRf8LdH3sJy6PgA5uEo1Yi".chars().cycle().take(length).collect()
}

fn find_secret(text: &str) -> Option<&'static str> {
    find_new_secret("", text)
}

fn private_key() -> String {
    let line = noise(64);
    format!("-----BEGIN RSA {0}-----\n{line}\n{line}\nAb==\n-----END RSA {0}-----", "PRIVATE KEY")
}

fn tokens() -> Vec<String> {
    vec![
        format!("ghp_{}", noise(36)),
        format!("github_pat_{}", noise(82)),
        format!("glpat-{}", noise(20)),
        format!("npm_{}", noise(36)),
        format!("sk-ant-api03-{}AA", noise(93)),
        format!("sk-proj-{}", noise(48)),
        format!("sk_live_{}", noise(24)),
        format!("AIza{}", noise(35)),
        format!("AKIA{}", "Q7ZMK2XWC5TBV4NR"),
        format!("xoxb-1234567890-1234567890-{}", noise(24)),
        private_key(),
    ]
}

#[test]
fn a_token_is_masked_and_named_wherever_it_stands() {
    let frames = [
        ("", ""),
        ("(", "),"),
        ("?key=", "&x"),
        ("é", "é"),
        ("\\n", "\\n"),
        ("%20", "."),
        ("\x1b[31m", "\x1b[0m"),
    ];
    for token in tokens() {
        for (before, after) in frames {
            let text = format!("{before}{token}{after}");
            assert_eq!(mask_secrets(&text), format!("{before}{MASK}{after}"));
            assert!(find_secret(&text).is_some(), "{text}");
            assert_eq!(mask_held_secrets(&text), text);
        }
    }
}

#[test]
fn a_key_is_masked_when_it_is_escaped_or_cut_short() {
    let key = private_key();
    for text in [key.replace('\n', "\\n"), key.replace('\n', "\r\n> "), key[..150].to_owned()] {
        assert!(!mask_secrets(&text).contains(&noise(20)), "{text}");
    }
}

#[test]
fn a_value_is_masked_for_its_name_but_never_blocks_a_fix() {
    let value = noise(32);
    let settings = [
        "Authorization: Bearer {}",
        r"headers:\nBearer {}",
        "DB_PASSWORD={}",
        "password: {}\n",
        r#"{\"api_key\": \"{}\"}"#,
        "client_secret = '{}'",
        "https://example.test/?access_token={}&page=2",
        "curl -u admin:{} localhost",
        "postgres://app:{}@db/app",
        "Cookie: theme=dark; session={}; lang=en",
        "fastly = \"{}\"",
    ];
    for setting in settings {
        let text = setting.replace("{}", &value);
        assert_eq!(mask_secrets(&text), setting.replace("{}", MASK));
        assert_eq!(find_secret(&text), None);
    }
}

#[test]
fn a_value_of_letters_alone_is_masked_where_nothing_else_could_stand() {
    let value = "CorrectHorseBatteryStapleCorrectHorse";
    let settings = ["Bearer {}", r#""password": "{}""#, "?api_key={}&x", "PASSWORD={}"];
    for setting in settings {
        assert_eq!(mask_secrets(&setting.replace("{}", value)), setting.replace("{}", MASK));
    }
    for prefix in ["sk-", "hf_"] {
        assert_eq!(mask_secrets(&format!("{prefix}{value}")), MASK);
    }
}

#[test]
fn a_held_secret_is_found_inside_json() {
    let secret = r#"say"it\twice"#;
    hold_secret(secret);
    assert_eq!(mask_held_secrets(&serde_json::json!([secret]).to_string()), r#"["[REDACTED]"]"#);
}

#[test]
fn addresses_are_masked_in_the_record_but_kept_for_the_model() {
    let cases = [
        ("Ask <ann.o+x@mail.example.test>.", "Ask <[REDACTED]>."),
        ("hi\\njosé@163.example", "hi\\n[REDACTED]"),
        ("https://user:p@ss@example.test/a@b", "https://[REDACTED]@example.test/a@b"),
        ("redis://:a/b#c@example.test", "redis://[REDACTED]@example.test"),
    ];
    for (text, redacted) in cases {
        assert_eq!(&*Redacted::new(text), redacted);
        assert!(replace_secrets(text).contains(&text[text.rfind('@').unwrap()..]));
    }
}

#[test]
fn ordinary_code_is_left_alone() {
    let code = r#"
        commit 5100236c0ffee4d4fac42b2d2e834ba32ea64077, id 0192f0c1-7d3e-7abc-8def-123456789abc
        npm i pkg@1.2.3 @scope/pkg@1.0.0-beta.rc jest@29.x actions/checkout@v4.1.0 icon@2x.png
        +@pytest.mark.parametrize("a", [1])  "\n@app.route"  y = x@self.weight + a@b.transpose()
        git@github.com:owner/repo.git ssh://git@example.test/repo http://localhost:5173/@vite/client
        token = base64.b64encode(raw); secret = sha256_hexdigest_of_key(body); password = form.password2
        fn login(token: Base64String, password: &str) { let key = self.api_key.clone(); }
        headers = {"Authorization": f"Bearer {token}"}  GITHUB_TOKEN=${{ secrets.GITHUB_TOKEN }}
        if pem.startswith("-----BEGIN PRIVATE KEY-----"): task-1234-refactor-the-parser sk-learn
        integrity sha512-EAAAq7ZmK2xWc9TbV4nRf8LdH3sJy6PgA5uEo1Yi+EAAAq7ZmK2xWc9TbV4nRf8LdH3sJy/6PgA5uEo1Yiq7Zm==
    "#;
    for text in [code, include_str!("../../../../Cargo.lock"), include_str!("held.rs")] {
        assert!(&*Redacted::new(text) == text, "{}", Redacted::new(text).shortened(2_000));
        assert_eq!(find_secret(text), None);
    }
}

#[test]
fn a_placeholder_does_not_block_a_fix() {
    let documented = format!("AKIA{}", "IOSFODNN7EXAMPLE");
    for placeholder in [format!("ghp_{}", "x".repeat(36)), documented] {
        assert_eq!(find_secret(&placeholder), None);
    }
}

#[test]
fn a_secret_that_was_there_before_is_not_new() {
    let (key, token) = (private_key(), &tokens()[0]);
    let indented = key.replace('\n', "\n    ");
    assert_eq!(find_new_secret(&format!("{key} {token}"), &format!("'{token}' {indented}")), None);
    assert_eq!(find_new_secret(&key, &format!("{key} {token}")), Some("github-pat"));
}

#[test]
fn a_stand_in_has_the_shape_of_its_secret_and_is_no_secret() {
    for token in tokens() {
        let stand_in = replace_secrets(&token);
        assert_eq!((stand_in.len(), &stand_in[..4]), (token.len(), &token[..4]));
        assert!(!stand_in.contains("mK2") && !stand_in.contains("MK2"), "{stand_in}");
        assert_eq!(find_secret(&stand_in), None);
        assert_eq!(replace_secrets(&stand_in), stand_in);
        assert_eq!(&*Redacted::new(&stand_in), stand_in);
    }
    let claims = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0";
    for (text, replaced) in [
        ("mysql://app:p%40sS/1@db/app", "mysql://app:x%40xX/7@db/app"),
        ("api_key = '0a1b2c3d-4e5f6a7b'", "api_key = '7f7f7f7f-7f7f7f7f'"),
        ("APP_KEY=base64:q7ZmK2xWc9TbV4nRf8LdHg==", "APP_KEY=base64:x7XxX7xXx7XxX7xXx7XxXA=="),
        ("password: \x1b[32m'tulips'\x1b[39m", "password: \x1b[32m'xxxxxx'\x1b[39m"),
        ("password:\u{a0}tulips99", "password:\u{a0}xxxxxx77"),
        ("password:\n  minimum8: true", "password:\n  minimum8: true"),
        ("password: größe1", "password: xxééx7"),
        (&format!("{claims}.q7ZmK2xW"), &format!("{claims}.x7XxX7xX")),
    ] {
        assert_eq!(replace_secrets(text), replaced);
    }
}

/// Each line of the file is a form with `{}` for the secret, then ` <- ` and the secret.
#[test]
fn a_secret_is_found_however_it_is_pasted() {
    let mut missed = Vec::new();
    for line in include_str!("tests/secrets.txt").lines() {
        let (form, secret) = line.split_once(" <- ").unwrap_or((line, ""));
        let secret = if secret.is_empty() { noise(24) } else { secret.into() };
        let form = format!("Before\n{}\nAfter", form.replace('⏎', "\n"));
        let text = form.replace("{}", &secret);
        if mask_secrets(&text) != form.replace("{}", MASK)
            || replace_secrets(&text).contains(&secret)
        {
            missed.push(mask_secrets(&text).into_owned());
        }
    }
    assert!(missed.is_empty(), "{missed:#?}");
}

#[test]
fn what_only_speaks_of_a_secret_is_kept() {
    let lines = include_str!("tests/harmless.txt").lines();
    let changed: Vec<_> = lines.filter(|line| mask_secrets(line) != *line).collect();
    assert!(changed.is_empty(), "{changed:#?}");
}

#[test]
fn a_stand_in_for_a_key_is_not_held() {
    let plain = ["", "x", "none", "postgres", "REDACTED", "not-needed", "sk-no-key-required"];
    plain.into_iter().for_each(hold_secret);
    assert!(!holds_secret(plain.join(" ").as_bytes()));
}

#[test]
fn evidence_with_a_held_secret_is_refused() {
    hold_secret(HELD);
    assert!(Evidence::try_from(format!("echo {HELD}")).is_err());
    assert_eq!(mask_held_secrets("?k=held%2F7Kq%2BZp2%3DwX9&"), "?k=[REDACTED]&");
}

/// Pieces that the rules care about, to be joined in any order.
fn soup() -> impl Strategy<Value = String> {
    let words = [
        "@", "://", ":", "=", ".", "\"", " ", "\n", "\\n", "é", "a.test", "token", "password",
        "Bearer ", "sk-", MASK, HELD,
    ];
    let pieces: Vec<String> =
        words.map(String::from).into_iter().chain(tokens()).chain([noise(20)]).collect();
    prop::collection::vec(prop_oneof![4 => prop::sample::select(pieces), 1 => "\\PC{0,3}"], 0..12)
        .prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn redacting_twice_changes_nothing(text in soup()) {
        hold_secret(HELD);
        let once = Redacted::new(&text);
        prop_assert_eq!(&Redacted::new(&*once), &once);
        prop_assert_eq!(find_secret(&once), None);
    }

    #[test]
    fn replacing_leaves_no_certain_secret(text in soup()) {
        hold_secret(HELD);
        let replaced = replace_secrets(&text);
        prop_assert_eq!(replaced.chars().count(), text.chars().count());
        prop_assert_eq!(find_secret(&replaced), None);
    }

    #[test]
    fn no_token_survives_its_neighbours(before in soup(), token in prop::sample::select(tokens()), after in soup()) {
        let redacted = Redacted::new(format!("{before} {token} {after}"));
        prop_assert_eq!(redacted.find(&[" ", &token, " "].concat()), None);
    }

    #[test]
    fn a_held_secret_is_found_in_any_text_and_its_base64(before in soup(), after in soup()) {
        hold_secret(HELD);
        let text = format!("{before}{HELD}{after}");
        prop_assert!(!mask_held_secrets(&text).contains(HELD));
        prop_assert!(holds_secret(BASE64_STANDARD.encode(&text).as_bytes()));
    }
}
