//! C#, with the .NET SDK.

use crate::detect::{Plan, Tree, word};
use crate::ecosystem::{Ecosystem, Files};
use crate::layout::{LIKE_C, is_aside};
use crate::pattern::pattern;
use crate::results::{Listed, Status, Tally, TestId, summed};
use crate::snippet::{Code, Pasted, Script};

/// No build server outlives its command, and no check of packages asks for the network.
const QUIET: &str =
    "-p:UseSharedCompilation=false -p:NuGetAudit=false -p:TreatWarningsAsErrors=false";

/// A program for whichever SDK is there.
const PROGRAM: &str = r#"<Project Sdk="Microsoft.NET.Sdk">
  <PropertyGroup>
    <OutputType>Exe</OutputType>
    <TargetFramework>net$(BundledNETCoreAppTargetFrameworkVersion)</TargetFramework>
    <ImplicitUsings>enable</ImplicitUsings>
    <UseAppHost>false</UseAppHost>
  </PropertyGroup>
  <ItemGroup>
REFERENCES  </ItemGroup>
</Project>
"#;

pub static DOTNET: Ecosystem = Ecosystem {
    name: ".NET",
    files: Files {
        roots: &["*.sln", "*.slnx", "*.csproj"],
        extensions: "cs",
        comments: LIKE_C,
        tests: "*.Tests *.Test *.UnitTests *Tests.cs",
        manifests: "*.csproj *.sln *.slnx Directory.*.props packages.lock.json global.json",
        runner_settings: "*.runsettings xunit.runner.json",
        litter: "TestResults/",
        ..Files::NONE
    },
    plan,
    printed_tests,
    tally,
    pasted: Pasted {
        labels: &["cs", "csharp", "c#"],
        looks: &[r"^using [A-Z][\w.]*;"],
        crashes: &[r"^(?:Unhandled [Ee]xception[.:] )((?:\w+\.)+\w*Exception: \S.*)"],
        frames: &[r"^\s+at .* in (\S+\.cs):line (\d+)"],
        ..Pasted::DEFAULT
    },
    scripts,
    ..Ecosystem::DEFAULT
};

fn plan(plan: &mut Plan, tree: &Tree) {
    plan.tool("dotnet-sdk");
    for name in ["DOTNET_NOLOGO", "DOTNET_CLI_TELEMETRY_OPTOUT", "MSBUILDDISABLENODEREUSE"] {
        plan.env(name, "1");
    }
    let at_root = |ending| tree.paths().find(|it| it.ends_with(ending) && !it.contains('/'));
    let target = word([".sln", ".slnx", ".csproj"].into_iter().find_map(at_root).unwrap_or("."));
    plan.setup.push(format!("dotnet restore {target} {QUIET}"));
    plan.build.push(format!("dotnet build {target} --no-restore {QUIET}"));
    if projects(tree)
        .any(|path| pattern("(?i)Test\\.Sdk|xunit|nunit|mstest").is_match(&tree.text(path)))
    {
        let logger = "--logger 'console;verbosity=normal'";
        plan.check("dotnet-test", format!("dotnet test {target} --no-build {logger}"));
    }
}

fn printed_tests(output: &str) -> Listed {
    let line = pattern(r"^  (Passed|Failed|Skipped) (\S.*?)(?: \[[^\]\n]*\d+ m?s?\])?$");
    let lines = line.captures_iter(output).filter(|_| output.contains("Test run for "));
    let tests = lines.map(|groups| {
        let status = match &groups[1] {
            "Passed" => Status::Passed,
            "Skipped" => Status::Skipped,
            _ => Status::Failed,
        };
        (TestId::new("", &groups[2]), status)
    });
    tests.collect()
}

fn tally(output: &str) -> Option<Tally> {
    summed(
        output,
        &[
            r"^\w+! +- (Failed: +\d+, Passed: +\d+, Skipped: +\d+)",
            r"^(Total tests: \d+(?:\n +\w+: \d+)*)",
            "^No test (?:is available|matches the given)",
        ],
    )
}

fn scripts(code: &Code) -> Vec<Script> {
    let libraries = projects(code.tree).filter(|path| {
        !is_aside(path)
            && !path.contains(['"', '<', '&', '$'])
            && !code.tree.text(path).contains(">Exe<")
    });
    let references: String =
        libraries.map(|path| format!("    <ProjectReference Include=\"../{path}\" />\n")).collect();
    let project = ".bot-artifacts/Repro.csproj";
    // Set-up has fetched the packages, and a source that holds none keeps the network out of it.
    let command = format!(
        "dotnet build {project} --source \"$PWD/.bot-artifacts\" --output .bot-artifacts/out -v:q {QUIET} && \
         dotnet .bot-artifacts/out/Repro.dll"
    );
    let script = Script::new(".bot-artifacts/Repro.cs", code.text, command);
    vec![script.with(project, PROGRAM.replace("REFERENCES", &references))]
}

fn projects<'a>(tree: &Tree<'a>) -> impl Iterator<Item = &'a str> {
    tree.paths().filter(|path| path.ends_with(".csproj"))
}
