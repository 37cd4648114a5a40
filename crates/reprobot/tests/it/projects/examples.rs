//! Each example's bug is proven, failing and then passing.

use std::fs;

use serde_json::Value;

use super::script::{EXAMPLES, LIBRARY, Script, example};
use crate::support::Machine;

/// Returns the findings. The bundle is in the machine's folder `out`.
fn fixed(name: &str, script: &Script) -> (Machine, Value) {
    let machine = Machine::with_model(&script.model(), "");
    example(&machine, name);
    let issue = format!("{EXAMPLES}/{name}/issue.md");
    let ran = machine.run(&["investigate", &issue, "--repo", "repo", "--out", "out", "--json"]);
    let findings = ran.exits(0).json()["result"].take();
    assert_eq!(findings["outcome"], "fixed", "{findings:#}");

    let proof = &findings["proof"];
    assert!(proof["before"]["output"].as_str().unwrap().contains(script.symptom));
    assert_eq!((&proof["failures"], &proof["fix"]["passes"]), (&3.into(), &3.into()));
    (machine, findings)
}

fn pictures_differ(machine: &Machine, findings: &Value) {
    let [before, after] = ["before", "after"].map(|moment| {
        let mut pictures = findings["pictures"].as_array().unwrap().iter();
        let picture = pictures.find(|picture| picture["moment"] == moment).expect(moment);
        fs::read(machine.path("out").join(picture["file"].as_str().unwrap())).unwrap()
    });
    assert!(before.starts_with(b"\x89PNG") && after.starts_with(b"\x89PNG"));
    assert!(before != after, "the fix changed nothing on the page");
}

#[test]
fn the_library_bug() {
    let (_, findings) = fixed("library", &LIBRARY);
    assert_eq!(findings["history"]["subject"], "Keep very long spans exact");
    assert_eq!(findings["proof"]["fix"]["checks"][0]["status"], "passed");
}

#[test]
fn the_command_line_bug() {
    let script = Script {
        area: "api",
        in_browser: false,
        command: "python3 tally.py <(printf 'Oslo\\nLima\\nOslo') | diff - <(printf '2 Oslo\\n1 Lima\\n')",
        symptom: "< 1 Oslo",
        fix: r#"sed -i 's/line\[:-1\]/line.removesuffix("\\n")/' tally.py"#,
    };
    fixed("cli", &script);
}

#[test]
fn the_http_bug() {
    let script = Script {
        area: "api",
        in_browser: false,
        command: "python3 -c 'import json, sys, urllib.request as http
books = json.load(http.urlopen(sys.argv[1]))
assert books, f\"found {books}\"' \"$APP_URL/books?title=treasure+island\"",
        symptom: "found []",
        fix: "sed -i 's/unquote/unquote_plus/' shelf.py",
    };
    fixed("http", &script);
}

#[test]
fn the_signed_in_admin_bug() {
    let script = Script {
        area: "admin",
        in_browser: true,
        command: "set -e
agent-browser open \"$APP_URL/admin\"
agent-browser uncheck '[name=published]'
agent-browser eval 'window.isOldPage = true'
agent-browser click button
agent-browser wait --fn '!window.isOldPage && document.readyState == \"complete\"'
status=$(agent-browser get text '#status')
echo \"saved as $status\"
[ \"$status\" = Draft ]",
        symptom: "saved as Live",
        fix: "sed -i '/if \"published\" in form/d; \
              s/    self.published = form.*/self.published = \"published\" in form/' desk.py",
    };
    let (machine, findings) = fixed("admin", &script);
    pictures_differ(&machine, &findings);
}

#[test]
fn the_public_page_bug() {
    let script = Script {
        area: "public",
        in_browser: true,
        command: "set -e
agent-browser open \"$APP_URL\"
agent-browser set viewport 375 667
agent-browser click '#book'
agent-browser open \"$APP_URL\"",
        symptom: "'#book' is covered",
        fix: "sed -i 's/position: fixed/position: sticky/; s/72px 16px 16px/16px/' src/style.css",
    };
    let (machine, findings) = fixed("public", &script);
    pictures_differ(&machine, &findings);
}
