//! Makes a test of pasted code.

use std::collections::BTreeSet;

pub fn as_test(code: &str) -> String {
    let test = if code.contains("#[test]") {
        code.into()
    } else if code.contains("fn main(") {
        format!(
            "{code}\n#[test]\nfn reported_crash() -> impl std::process::Termination {{\n    main()\n}}\n"
        )
    } else {
        let body: String = code.lines().map(|line| format!("    {line}\n")).collect();
        let end = if code.trim_end().ends_with(')') { "    ;\n" } else { "" };
        let result = "Result<(), Box<dyn std::error::Error>>";
        format!("#[test]\nfn reported_crash() -> {result} {{\n{body}{end}    Ok(())\n}}\n")
    };
    // In the 2015 edition, `use` finds only the crates that were declared.
    let used = code.lines().filter_map(|line| Some(line.strip_prefix("use ")?.split_once("::")?.0));
    let undeclared = used.filter(|name| {
        name.starts_with(char::is_lowercase)
            && !["std", "core", "crate", "self", "super"].contains(name)
            && !code.contains("extern crate ")
            && !code.contains("mod ")
    });
    let crates: BTreeSet<_> = undeclared.collect();
    crates.iter().fold(test, |test, name| format!("{test}\nextern crate {name};\n"))
}
