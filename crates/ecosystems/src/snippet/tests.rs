use reprobot_record::report::Comment;

use super::*;

const FILES: [(&str, &str); 5] = [
    ("a/__init__.py", "from .core import (\n    parse,\n)"),
    ("a/core.py", "def parse(text): ...\nclass Hidden: ...\ndigits: str = '01'"),
    ("Cargo.toml", "[package]\nname = 'a'"),
    ("src/lib.rs", ""),
    ("pyproject.toml", ""),
];

fn of_report(report: &Report) -> Result<Vec<Snippet>, Lack> {
    let read = |path: &str| FILES.iter().find(|file| file.0 == path).map(|file| file.1.into());
    candidates(report, &Tree::new(&FILES.map(|file| file.0.into()), &read))
}

fn of(title: &str, body: &str) -> Result<Vec<Snippet>, Lack> {
    of_report(&Report { title: title.into(), body: body.into(), ..Report::default() })
}

/// The path, the code and the symptom of the only candidate, but for Rust's second way to run one.
#[track_caller]
fn only(body: &str) -> [String; 3] {
    let mut found = of("", body).unwrap();
    found.retain(|it| !it.command.contains("--manifest-path"));
    let [snippet] = <[_; 1]>::try_from(found).unwrap();
    let (path, code) = snippet.files[0].clone();
    [path, code, snippet.symptom]
}

#[test]
fn a_python_transcript_ends_at_the_statement_that_crashed() {
    let body = "```\n>>> import a\n>>> for n in [0]:\n...     a.f(n)\n...\n\
        Traceback (most recent call last):\n  ...\nValueError: math domain error\n>>> oops\n```";
    let code = "import a\nfor n in [0]:\n    a.f(n)\n\n";
    assert_eq!(only(body), [".bot-artifacts/repro.py", code, "ValueError: math domain error"]);
    assert_eq!(only(&body.replace("```", "Look:")), only(body));
}

#[test]
fn of_chained_exceptions_the_last_is_the_symptom() {
    let body = "```py\nimport a\na.f()\nTraceback (most recent call last):\nKeyError: 'x'\n\n\
        During handling of the above exception, another exception occurred:\n\na.b.BadError: no\n```";
    assert_eq!(only(body), [".bot-artifacts/repro.py", "import a\na.f()\n", "a.b.BadError: no"]);
}

#[test]
fn a_trace_that_was_cut_in_mid_line_is_no_code() {
    let body = "```\nimport a\na.f()\nline 4, in f\n    return 1 / n\nKeyError: 1\n```";
    assert_eq!(only(body)[1], "import a\na.f()\n");
}

#[test]
fn a_shell_session_runs_without_its_output_or_its_installs() {
    let body = "```console\n$ pip install a\n$ a \\\n  --all\na: error: no rows\n$ echo $?\n```";
    let code = "set -eo pipefail\na \\\n  --all\n";
    assert_eq!(only(body), [".bot-artifacts/repro.sh", code, "a: error: no rows"]);
}

#[test]
fn javascript_keeps_its_kind_of_module() {
    let error = "\n\n> Uncaught TypeError: x is not a function";
    let [path, _, symptom] = only(&format!("```js\nrequire('a')()\n```{error}"));
    assert_eq!([path, symptom], [".bot-artifacts/repro.cjs", "TypeError: x is not a function"]);
    assert_eq!(only(&format!("```\nimport a from 'a'\n```{error}"))[0], ".bot-artifacts/repro.mjs");
}

#[test]
fn rust_becomes_a_test_under_each_way_of_quoting_a_panic() {
    let message = "attempt to add with overflow";
    for error in [
        format!("`{message}`"),
        format!("thread 'main' panicked at '{message}', src/lib.rs:1:2"),
        format!("thread 'main' (7) panicked at src/lib.rs:1:2:\n{message}"),
    ] {
        let [path, code, symptom] = only(&format!("```rust\nuse a::f;\nf()\n```\n{error}"));
        assert_eq!([path, symptom], ["tests/reported_crash.rs", message]);
        assert!(code.starts_with("#[test]\n") && code.ends_with("extern crate a;\n"), "{code}");
    }
}

#[test]
fn a_rust_function_that_nothing_calls_is_the_test() {
    let code =
        &only("```rust\nfn g() {}\nfn f() {\n    g();\n}\n```\n`attempt to add with overflow`")[1];
    assert!(code.starts_with("fn g() {}\n#[test]\nfn f() {"), "{code}");
}

#[test]
fn the_code_never_holds_the_symptom() {
    let error = "\n`KeyError: 'x'`";
    assert_eq!(only(&format!("```py\nf()  # KeyError: 'x'\n```{error}"))[1], "f()  \n");
    assert_eq!(of("", &format!("```py\nexit(\"KeyError: 'x'\")\n```{error}")), Err(Lack::Code));
}

#[test]
fn a_long_comment_that_holds_the_output_goes_with_it() {
    for comment in ["/*\nTypeError: no\n*/", "/* TypeError: no */", "/**\n * TypeError: no\n */"] {
        let [_, code, symptom] =
            only(&format!("```js\n/* mine */\nrequire('a')()\n{comment}\n```"));
        assert_eq!([code, symptom], ["/* mine */\nrequire('a')()\n", "TypeError: no"]);
    }
    let python = "```py\nimport a\na.f(\"\"\"\n\"\"\")\n\"\"\"\nKeyError: 1\n\"\"\"\n```";
    assert_eq!(only(python)[1], "import a\na.f(\"\"\"\n\"\"\")\n");
}

#[test]
fn of_several_errors_only_the_one_in_the_title_counts() {
    let body = "```\n>>> f('')\nValueError: empty\n>>> f(0)\nTypeError: not a str\n```";
    assert_eq!(of("f is inconsistent", body), Err(Lack::OneError));
    assert_eq!(of("'not a str' from f", body).unwrap()[0].symptom, "TypeError: not a str");
}

#[test]
fn prose_and_other_peoples_comments_give_nothing() {
    assert_eq!(
        of("", "```py\nf()\n```\nI would expect a ValueError: it is bad input."),
        Err(Lack::Error)
    );
    assert_eq!(
        of("", "Calling f() gives\n\n`IndexError: list index out of range`"),
        Err(Lack::Code)
    );

    let body = "```py\nf()\n```\nKeyError: 'x'".into();
    let comments = vec![Comment { author: "reporter".into(), body, is_bot: false }];
    let report = Report { comments, ..Report::default() };
    assert_eq!(of_report(&report), Err(Lack::CodeAndError));
    assert_eq!(of_report(&Report { author: Some("reporter".into()), ..report }).unwrap().len(), 1);
}

#[test]
fn an_error_is_found_however_it_is_quoted() {
    for (quote, symptom) in [
        ("It throws `TypeError: x is null` at once.", "TypeError: x is null"),
        ("```py\ng()  # raises KeyError: 'x'\n```", "KeyError: 'x'"),
        ("```\nE   a.Invalid: <X at 0x7f00aa11bb22>\n```", "a.Invalid: <X at"),
        (
            "Exception in thread \"main\" java.lang.NullPointerException: x",
            "java.lang.NullPointerException",
        ),
        ("t: t.c:6: main: Assertion `n > 0' failed.\nAborted", "Assertion `n > 0' failed"),
        ("a.js:3 Uncaught Error: no unit", "Error: no unit"),
        ("It says `'no seat', src/a.rs:1:2`", "no seat"),
        ("panic: address (824636779408) is low", "panic: address"),
        ("Not `BadError`, but `KeyError: 1`.", "KeyError: 1"),
        ("    => TypeError: x is null", "TypeError: x is null"),
        ("thread panicked at src/a.rs:23: no seat", "no seat"),
        ("[1]  42 segmentation fault  ./t", "Segmentation fault"),
        (
            "==7==ERROR: AddressSanitizer: heap-use-after-free on address",
            "AddressSanitizer: heap-use-after-free",
        ),
        (
            "TypeError: Cannot read property 'x' of null",
            "TypeError: Cannot read properties of null (reading 'x')",
        ),
        ("### Expected\nValueError: bad\n### Actual\nKeyError: 1", "KeyError: 1"),
    ] {
        assert_eq!(of("", &format!("```py\nf()\n```\n{quote}")).unwrap()[0].symptom, symptom);
    }
    assert_eq!(of("", "```py\nf()\n```\nIt should raise `ValueError: bad`."), Err(Lack::Error));
}

#[test]
fn an_error_in_a_sentence_or_a_title_may_be_known_by_its_kind_alone() {
    let symptoms = |title, more: &str| -> Vec<_> {
        let found = of(title, &format!("```py\nf()\n```\n{more}")).unwrap_or_default();
        found.into_iter().map(|it| it.symptom).collect()
    };
    assert_eq!(symptoms("", "I get KeyError: 1 at once."), ["KeyError: 1 at once", "KeyError"]);
    assert_eq!(
        symptoms("Bad URL (ValueError: no host)", ""),
        ["ValueError: no host", "ValueError"]
    );
    assert_eq!(symptoms("panic: no seat", ""), ["panic: no seat"]);
    assert_eq!(symptoms("Panic: no seat", ""), ["no seat"]);
    assert_eq!(symptoms("f fails with KeyError", ""), ["KeyError"]);
    assert_eq!(symptoms("f fails with KeyError", "KeyError: 1"), ["KeyError: 1"]);
    assert_eq!(symptoms("", "There is a KeyError, sadly."), ["KeyError"]);
    assert!(symptoms("f should raise KeyError", "").is_empty());
    assert!(symptoms("ImportError from f", "").is_empty());
    assert!(needs_a_frame("a.py", "KeyError") && !needs_a_frame("a.py", "KeyError: 1"));
}

#[test]
fn a_line_that_is_said_to_crash_otherwise_is_left_out() {
    let body =
        "```py\nimport a\na.f(1)  # a.Bad: no\na.f(2);# KeyError: 1\na.f(3)\n```\nKeyError: 1";
    assert_eq!(only(body)[1], "import a\na.f(2);\n");
}

#[test]
fn of_statements_that_each_crash_one_is_taken_that_is_no_mere_contrast() {
    let body = "```py\nimport a\na.f(1)  # ValueError: no\na.f(2)  # TypeError: odd\na.f(3)  # KeyError: 3\na.f(4)  # TypeError: even\n```";
    let taken = |title| of(title, body).unwrap().remove(0);
    assert_eq!(taken("A TypeError leaks").files[0].1, "import a\na.f(2)  \n");
    let below = of("A TypeError leaks", &body.replace("  #", "\n#")).unwrap();
    assert_eq!(below[0].files[0].1, "import a\na.f(2)\n\n");
    assert_eq!(taken("It crashes").symptom, "KeyError: 3");
    assert_eq!(of("It crashes", &body.replace("KeyError", "OSError")), Err(Lack::OneError));
}

#[test]
fn a_verb_may_announce_the_message_alone() {
    let body = "```js\nrequire('a')(1) // throws: Bad count given: 1\nrequire('a')(2) // throws: Bad count given: 2\n```";
    let [_, code, symptom] = only(body);
    assert_eq!([code, symptom], ["require('a')(1) \n", "Bad count given: 1"]);
    let below = "So it throws:\n\n```\nno count is given\n```\n```js\nrequire('a')()\n```";
    assert_eq!(only(below)[2], "no count is given");
}

#[test]
fn what_only_looks_like_code_hides_no_code() {
    let first = |body| of("KeyError instead of BadError", body).unwrap()[0].files[0].1.clone();
    assert_eq!(first("```py\nf()\n```\n```\nOk(1)\nKeyError: 1\n```"), "f()\n");
    assert_eq!(first("```py\nf()\n```"), "f()\n");
    let found = of("", "`f(1)` gives\n\n    x = g(y)\n\nKeyError: 1").unwrap();
    assert_eq!(found[1].files[0].1, "f(1)\n");
}

#[test]
fn code_needs_no_fence() {
    let error = "\n\nKeyError: 1";
    assert_eq!(
        only(&format!("Try this:\nimport a\na.f(2 * x * 3){error}"))[1],
        "import a\na.f(2 * x * 3)\n"
    );
    assert_eq!(of("", &format!("`x = 1`\n`f(x)`{error}")).unwrap()[0].files[0].1, "x = 1\nf(x)\n");
    assert_eq!(only(&format!("`g(x)` is fine, but `f('')` gives{error}"))[1], "f('')\n");
}

#[test]
fn a_call_in_a_sentence_is_code_with_or_without_its_marks() {
    let code = "from a import parse\nfrom a.core import digits\nparse([len(digits)])\n";
    assert_eq!(only("It hits a KeyError when parse([len(digits)]) runs (always).")[1], code);
    assert_eq!(of("", "I get a KeyError from parse(text), twice(ish)."), Err(Lack::Code));
    assert!(only("`Hidden(1) == []` raises `TypeError`.")[1].ends_with("Hidden(1) == []\n"));
}

#[test]
fn a_standard_panic_of_go_is_known_without_its_first_words() {
    let symptom = |quote| of("", &format!("```go\na.F()\n```\n{quote}")).unwrap().remove(0).symptom;
    assert_eq!(symptom("It panics with \"index out of range\"."), "index out of range");
    let whole = "panic: runtime error: slice bounds out of range [4:2]";
    assert_eq!(symptom("panic: slice bounds out of range [4:2]"), whole);
}

#[test]
fn single_ticks_may_stand_for_a_fence() {
    let code = "import a\n\ndef f():\n    a.f()\n\n    a.g()\nf()";
    assert_eq!(only(&format!("`{code}`\n\nKeyError: 1"))[1], format!("{code}\n"));
}

#[test]
fn code_may_be_listed_as_steps() {
    let steps =
        "To reproduce:\n1. from a import core\n2. `core.parse(x)`\n3. See error\n\nKeyError: 1";
    let found = of("", steps).unwrap();
    assert!(
        found.iter().any(|it| it.files[0].1 == "from a import core\ncore.parse(x)\n"),
        "{found:?}"
    );
}

#[test]
fn each_block_goes_with_the_error_below_it_and_may_go_on_from_earlier_ones() {
    let body = "```py\nx = 1\n```\n```py\nf(x)\n```\nKeyError: 1\n```py\ng()\n```\nOSError: 2";
    let found = of("", body).unwrap();
    let found: Vec<_> = found.iter().map(|it| (&*it.files[0].1, &*it.symptom)).collect();
    let expected =
        [("f(x)\n", "KeyError: 1"), ("x = 1\nf(x)\n", "KeyError: 1"), ("g()\n", "OSError: 2")];
    assert_eq!(found[..3], expected);
}

#[test]
fn ipython_loses_its_prompts_and_gains_the_missing_imports() {
    let body = "```\nIn [1]: %load_ext x\n\nIn [2]: parse(a.b,\n   ...: Hidden(json.loads('1')))\n\nKeyError: 1\n```";
    let imports = "import a\nimport json\nfrom a import parse\nfrom a.core import Hidden\n";
    assert_eq!(only(body)[1], format!("{imports}parse(a.b,\nHidden(json.loads('1')))\n"));
}

#[test]
fn decorators_bases_and_annotations_are_imported_too() {
    let code =
        &only("```py\n@dataclass\nclass A(Hidden):\n    b: Optional[int]\n```\nKeyError: 1")[1];
    let imports = "from a.core import Hidden\nfrom dataclasses import dataclass\nfrom typing import Optional\n@";
    assert!(code.starts_with(imports), "{code}");
}

#[test]
fn a_module_inside_a_package_is_imported_and_a_bare_command_is_the_shells() {
    assert_eq!(
        only("```\na.core.f()\n```\nKeyError: 1")[1],
        "import a\nimport a.core\na.core.f()\n"
    );
    assert_eq!(only("```\necho x | cargo run -- -v\n```\nerror: no")[0], ".bot-artifacts/repro.sh");
}

#[test]
fn a_session_writes_the_file_that_it_shows_and_finds_the_built_program() {
    let body =
        "```\nme@box:~/a$ cat in.txt\nit's\nme@box:~/a$ ./target/release/a in.txt\nerror: no\n```";
    assert_eq!(only(body)[1], "set -eo pipefail\nprintf '%s\\n' \"it's\" >in.txt\na in.txt\n");
}

#[test]
fn an_exception_that_output_only_mentions_is_not_its_error() {
    assert_eq!(error_in("KeyError: 1").as_deref(), Some("KeyError: 1"));
    assert_eq!(error_in("E   assert 1 == 2\ntest_a.py:3: AssertionError"), None);
}

#[test]
fn frames_are_the_projects_own_and_innermost_first() {
    let traces = [
        (
            "py",
            "  File \"/repo/.bot-artifacts/r.py\", line 1\n  File \"/repo/src/a.py\", line 9, in f\n  \
             File \"/repo/./src/a.py\", line 4, in g\n  File \"/usr/lib/src/a.py\", line 7, in h",
        ),
        (
            "js",
            "    at g (/repo/src/a.js:4:1)\n    at file:///repo/src/a.js:9:2\n    at node:fs:1:1",
        ),
        (
            "rs",
            "thread 't' panicked at src/a.rs:4:1:\nno\n   2: g\n      at ./src/a.rs:4:1\n   \
             3: f\n      at ./src/a.rs:9:5",
        ),
        ("java", "\tat src.A.g(a.java:4)\n\tat app//src.A$B.f(a.java:9)\n\tat x.A.h(a.java:2)"),
        ("c", "    #0 0x1 in g ../src/a.c:4:2\n    #1 0x2 in f(int) /repo/src/a.c:9"),
        ("go", "a.g()\n\t/repo/src/a.go:4 +0x1d\na.f()\n\t/repo/src/a.go:9\n\t/usr/go/proc.go:2"),
    ];
    for (extension, trace) in traces {
        let path = format!("src/a.{extension}");
        let at = |line| reprobot_record::claims::Location {
            path: path.clone().try_into().unwrap(),
            line,
        };
        assert_eq!(frames(trace, "/repo", std::slice::from_ref(&path)), [at(4), at(9)], "{trace}");
    }
}
