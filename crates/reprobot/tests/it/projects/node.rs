use std::io::{Read, Write};
use std::net::TcpListener;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};

use super::sample::Sample;

const ERROR: &str = "TypeError: Cannot read property 'trim' of undefined";

/// Two files hold a test of one name, and only one of the two fails.
fn namesakes(script: &str, dependency: &str, test: &str) -> Sample {
    let manifest =
        format!(r#"{{"scripts": {{"test": "{script}"}}, "devDependencies": {{{dependency}}}}}"#);
    let [good, bad] = ["", "throw Error('\\x1b[31mred')"].map(|body| test.replace("BODY", body));
    Sample::new(&[("package.json", &manifest), ("test/a.test.js", &good), ("test/b.test.js", &bad)])
}

#[test]
fn jest_lists_its_tests() {
    namesakes("jest", r#""jest": "29.7.0""#, "test('t', () => { BODY })").lists_tests(1);
}

#[test]
fn vitest_lists_its_tests() {
    namesakes("vitest run --globals", r#""vitest": "3.2.4""#, "test('t', () => { BODY })")
        .lists_tests(1);
}

#[test]
fn mocha_lists_its_tests_whatever_its_reporter() {
    namesakes("mocha -R dot && eslint .", r#""mocha": "10.8.2""#, "it('t', () => { BODY })")
        .lists_tests(1);
}

#[test]
fn nodes_own_runner_lists_its_tests() {
    namesakes("node --test", "", "require('node:test')('t', () => { BODY })").lists_tests(1);
}

#[test]
fn tape_lists_its_tests() {
    let test = "require('tape')('t', (t) => { t.doesNotThrow(() => { BODY }); t.end() })";
    namesakes("tape test/*.js", r#""tape": "5.9.0""#, test).lists_tests(1);
}

#[test]
fn bun_builds_and_lists_its_tests() {
    let manifest = r#"{"name": "first", "packageManager": "bun@1.2.0", "type": "module",
        "exports": "./dist/index.js",
        "scripts": {"build": "bun build src/index.ts --outdir dist --sourcemap", "test": "bun test"}}"#;
    let test = "import {test} from 'bun:test'; test('a', () => {}); test('b', () => { throw 1 })";
    let source = "export const first = (list: string[]) => list[0].trim();";
    Sample::new(&[("package.json", manifest), ("src/index.ts", source), ("a.test.ts", test)])
        .lists_tests(1)
        .crashes("js\nimport {first} from 'first'\nfirst([])", ERROR, ("src/index.ts", 1));
}

#[test]
fn typescript_in_a_folder_is_traced_to_its_source() {
    let manifest = r#"{"name": "first", "main": "dist/index.js", "devDependencies": {"typescript": "5.6.3"},
        "scripts": {"build": "tsc src/index.ts --outDir dist --sourceMap"}}"#;
    let source = "type List = string[];\n\nexport const first = (list: List) => list[0].trim();";
    let at = ("web/src/index.ts", 3);
    Sample::new(&[("web/package.json", manifest), ("web/src/index.ts", source)])
        .crashes(
            "ts\nimport { first } from 'first';\nconst none: string[] = [];\nfirst(none);",
            ERROR,
            at,
        )
        .crashes("js\n> first([])", ERROR, at);
}

#[test]
fn a_vite_application_is_served() {
    let manifest = r#"{"scripts": {"dev": "vite", "test": "node --test"}, "devDependencies": {"vite": "5.4.11"}}"#;
    let test = ("a.test.js", "require('node:test')('t', () => {})");
    let sample = Sample::new(&[("package.json", manifest), ("index.html", "<h1>Shop</h1>"), test]);
    sample.doctor().exits(0).says("ok    area public: answers at http://127.0.0.1:3000");
}

#[test]
fn what_an_outage_kept_from_one_set_up_is_installed_by_the_next() {
    let registry = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = registry.local_addr().unwrap();
    let manifest = format!(
        r#"{{"scripts": {{"test": "node test.js"}}, "devDependencies": {{"a": "http://{address}/a.tgz"}}}}"#
    );
    let sample = Sample::new(&[("package.json", &manifest), ("test.js", "require('a')")]);
    sample.machine.write("package/package.json", r#"{"name": "a", "version": "1.0.0"}"#);
    sample.machine.write("package/index.js", "");
    let mut tar = Command::new("tar");
    let packed = tar.args(["cz", "package"]).current_dir(sample.machine.path("")).output().unwrap();
    static IS_UP: AtomicBool = AtomicBool::new(false);
    std::thread::spawn(move || {
        for mut client in registry.incoming().flatten() {
            let _ = client.read(&mut [0; 4096]);
            let status = if IS_UP.load(Ordering::Relaxed) { 200 } else { 404 };
            let head = format!("HTTP/1.0 {status} -\r\n\r\n");
            let _ = client.write_all(&[head.as_bytes(), &packed.stdout].concat());
        }
    });

    sample.doctor().exits(1).says("set-up is incomplete");
    IS_UP.store(true, Ordering::Relaxed);
    sample.doctor().exits(0).says("check test: passes");
}
