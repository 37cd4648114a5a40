//! Each outcome in each language, with no project file.

use super::{BUGGY, FIXED, OLD_TESTS, SHOWS_THE_BUG, ruled, with_test};
use crate::projects::sample::Sample;

/// A project whose `each(100, 3)` is 33 and should be 34. `{}` in `tests` is the place of a new test.
struct Language<'a> {
    others: &'a [(&'a str, &'a str)],
    source: &'a str,
    /// `{}` is the place of its functions.
    frame: &'a str,
    buggy: &'a str,
    fixed: &'a str,
    /// If it is `source`, the tests follow the code.
    test_file: &'a str,
    tests: &'a str,
    /// It calls `each(100, 3)`, and expects 34.
    new_test: &'a str,
}

impl Language<'_> {
    fn files(&self, code: &str, new_test: &str) -> Vec<(&str, String)> {
        let (code, tests) = (self.frame.replace("{}", code), self.tests.replace("{}", new_test));
        match self.source == self.test_file {
            true => vec![(self.source, format!("{code}\n{tests}"))],
            false => vec![(self.source, code), (self.test_file, tests)],
        }
    }

    fn has_each_outcome(&self) {
        let start = self.files(self.buggy, "");
        let start = start.iter().map(|(path, text)| (*path, text.as_str()));
        let sample = Sample::new(&Vec::from_iter(start.chain(self.others.iter().copied())));
        let rules = |code: &str, new_test: &str, outcome, reason| {
            for (path, text) in self.files(code, new_test) {
                sample.machine.write(&format!("repo/{path}"), text);
            }
            ruled(sample.run(&["prove", "--json"]), outcome, reason)
        };

        let proven = rules(self.fixed, self.new_test, "proven", "tests-flip");
        let [flip] = &proven["tests"].as_array().unwrap()[..] else { panic!("{proven:#}") };
        assert!(flip["name"].as_str().unwrap().to_lowercase().contains("new"), "{flip}");
        assert_eq!(proven["changedTests"].as_array().unwrap().len(), 0);

        let idle = self.new_test.replace("34", "50").replace(", 3)", ", 2)");
        rules(self.fixed, &idle, "refuted", "passes-without");

        let renamed = |text: &str| text.replace("each", "portion");
        let feature = format!("{}\n{}", self.buggy, renamed(self.fixed));
        let unknown = rules(&feature, &renamed(self.new_test), "unknown", "needs-new-name");
        assert_eq!(unknown["newName"], "portion");
    }
}

#[test]
fn python() {
    Language {
        others: &[("tests/__init__.py", "")],
        source: "shares.py",
        frame: "{}",
        buggy: BUGGY,
        fixed: FIXED,
        test_file: "tests/test_shares.py",
        tests: &format!("{OLD_TESTS}{{}}"),
        new_test: &with_test(SHOWS_THE_BUG).replace(OLD_TESTS, ""),
    }
    .has_each_outcome();
}

#[test]
fn javascript() {
    Language {
        others: &[("package.json", r#"{"name": "shares", "scripts": {"test": "node --test"}}"#)],
        source: "index.js",
        frame: "{}\n",
        buggy: "exports.each = (total, people) => Math.floor(total / people);",
        fixed: "exports.each = (total, people) => Math.ceil(total / people);",
        test_file: "test/shares.test.js",
        tests:
            "const test = require('node:test'), assert = require('assert'), shares = require('..');
            test('even', () => assert.equal(shares.each(100, 4), 25));\n{}\n",
        new_test: "test('new', () => assert.equal(shares.each(100, 3), 34));",
    }
    .has_each_outcome();
}

#[test]
fn rust_with_its_tests_in_the_source_file() {
    Language {
        others: &[(
            "Cargo.toml",
            "[package]\nname = 'shares'\nversion = '0.1.0'\nedition = '2021'",
        )],
        source: "src/lib.rs",
        frame: "{}\n",
        buggy: "pub fn each(total: u32, people: u32) -> u32 { total / people }",
        fixed: "pub fn each(total: u32, people: u32) -> u32 { total.div_ceil(people) }",
        test_file: "src/lib.rs",
        tests: "#[cfg(test)]\nmod tests {
            #[test] fn even() { assert_eq!(super::each(100, 4), 25); }\n{}\n}\n",
        new_test: "#[test] fn new() { assert_eq!(super::each(100, 3), 34); }",
    }
    .has_each_outcome();
}

#[test]
fn go() {
    Language {
        others: &[("go.mod", "module example.test/shares\n\ngo 1.19\n")],
        source: "shares.go",
        frame: "package shares\n\n{}\n",
        buggy: "func each(total, people int) int { return total / people }",
        fixed: "func each(total, people int) int { return (total + people - 1) / people }",
        test_file: "shares_test.go",
        tests: "package shares\nimport \"testing\"
            func TestEven(t *testing.T) { if each(100, 4) != 25 { t.Fail() } }\n{}\n",
        new_test: "func TestNew(t *testing.T) { if each(100, 3) != 34 { t.Fail() } }",
    }
    .has_each_outcome();
}

#[test]
fn java() {
    let pom = "<project><modelVersion>4.0.0</modelVersion>
        <groupId>shop</groupId><artifactId>shares</artifactId><version>1</version>
        <properties><maven.compiler.source>11</maven.compiler.source>
          <maven.compiler.target>11</maven.compiler.target></properties>
        <dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId>
          <version>4.13.2</version><scope>test</scope></dependency></dependencies>
        <build><plugins><plugin><artifactId>maven-surefire-plugin</artifactId>
          <version>3.2.5</version></plugin></plugins></build></project>";
    Language {
        others: &[("pom.xml", pom)],
        source: "src/main/java/Shares.java",
        frame: "class Shares {\n{}\n}\n",
        buggy: "static int each(int total, int people) { return total / people; }",
        fixed: "static int each(int total, int people) { return (total + people - 1) / people; }",
        test_file: "src/test/java/SharesTest.java",
        tests: "import org.junit.*;\npublic class SharesTest {
            @Test public void even() { Assert.assertEquals(25, Shares.each(100, 4)); }\n{}\n}\n",
        new_test: "@Test public void newOne() { Assert.assertEquals(34, Shares.each(100, 3)); }",
    }
    .has_each_outcome();
}
