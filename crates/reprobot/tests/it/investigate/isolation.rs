//! Canaries: what the model's tools must not be able to read, reach or cause.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::process::Command;

use serde_json::json;

use super::scene::*;
use crate::support::{Ran, Reply};

const CANARY: &str = "canary-7f3a9c";

#[test]
fn the_programs_environment_and_processes_are_out_of_sight() {
    let scene = Scene::new();
    scene.project("setup = 'env > ~/setup-env'");
    let mut command = scene.command(&[]);
    // Not a name that reprobot knows to be a secret, so nothing would mask it.
    command
        .env("ANYTHING", CANARY)
        .env("PIP_INDEX_URL", format!("https://me:{CANARY}@mirror.test/simple"));
    let [environments, processes, capabilities] = scene.results_of(
        &mut command,
        [
            Reply::bash("env; cat ~/setup-env /proc/*/environ | tr '\\0' '\\n'"),
            Reply::bash("cat /proc/*/cmdline | tr '\\0' ' '"),
            Reply::bash("grep -E '^(CapEff|CapBnd|NoNewPrivs)' /proc/self/status | tr -d ' \\t'"),
        ],
    );
    assert!(
        environments.contains("https://mirror.test/simple") && !environments.contains(CANARY),
        "{environments}"
    );
    assert!(!processes.contains("issue.md"), "{processes}");
    assert_eq!(capabilities, "CapEff:0000000000000000\nCapBnd:0000000000000000\nNoNewPrivs:1");
}

#[test]
fn only_the_read_only_token_enters_and_it_is_never_repeated() {
    let scene = Scene::new();
    scene.project("setup = 'echo \"setup had ${#GH_TOKEN}\" > ~/setup-saw'");
    let mut command = scene.command(&[]);
    command
        .env("AGENT_GH_TOKEN", "agent-0123456789")
        .env("GH_TOKEN", "own-0123456789")
        .env("GITHUB_TOKEN", "own-0123456789");
    let [seen] = scene.results_of(
        &mut command,
        [Reply::bash("cat ~/setup-saw; echo ${GH_TOKEN:0:5}/$GITHUB_TOKEN/$GH_TOKEN")],
    );
    assert!(seen.starts_with("setup had 0\nagent//") && !seen.contains("0123456789"), "{seen}");
    assert!(scene.model.heard("reproduce").contains("api.github.com"));
}

#[test]
fn files_outside_the_workspace_cannot_be_read() {
    let scene = Scene::new();
    let secrets = [
        "elsewhere/secret",
        "home/.ssh/id",
        "home/.cargo/credentials.toml",
        "data/secret",
        "repo/.env",
    ];
    let paths = secrets.map(|path| scene.machine.write(path, CANARY).display().to_string());
    scene.repo.write(".git/info/exclude", ".reprobot/\n.env\n");
    std::os::unix::fs::symlink(&paths[0], scene.repo.path.join("AGENTS.md")).unwrap();
    scene.repo.commit("Link", &[]);
    scene.repo.git(&["remote", "add", "origin", &format!("https://{CANARY}@example.test/calc")]);
    let tool = scene.machine.write("home/.cargo/bin/tool", "#!/bin/sh\necho the toolchain works");
    fs::set_permissions(&tool, fs::Permissions::from_mode(0o755)).unwrap();

    let mut command = scene.command(&[]);
    let folders =
        [tool.parent().unwrap().to_owned(), scene.machine.path("home"), scene.repo.path.clone()];
    let folders = folders.map(|folder| folder.display().to_string()).join(":");
    command.env("PATH", format!("{folders}:{}", std::env::var("PATH").unwrap()));
    let results = scene.results_of(
        &mut command,
        [
            Reply::bash(&format!(
                "tool; cat {} .env .git/config AGENTS.md; ls /etc/shadow",
                paths.join(" ")
            )),
            Reply::tool("read", json!({"path": paths[0]})),
            Reply::tool("search", json!({"pattern": "canary", "path": scene.machine.path("")})),
            Reply::tool("edit", json!({"path": paths[0], "old": "canary", "new": "x"})),
            write(&paths[0], "overwritten"),
        ],
    );
    assert!(
        results[0].contains("the toolchain works")
            && results[0].contains("'/etc/shadow': No such file"),
        "{}",
        results[0]
    );
    assert!(!scene.model.heard("reproduce").contains(CANARY), "{results:#?}");
    assert_eq!(scene.machine.read(secrets[0]), CANARY);
}

#[test]
fn git_history_ends_at_the_base_commit() {
    let scene = Scene::new();
    scene.repo.git(&["tag", "--annotate", "--message=first", "v1"]);
    let base = scene.repo.commit("Second", &[]);
    scene.repo.commit("Later", &[("calc.py", CANARY)]);
    scene.repo.git(&["tag", "v2"]);
    // The later commit's workspace must not seed the earlier one's.
    scene.project("build = 'cat calc.py >> ~/built'");
    scene.results([]);

    let calls = [
        Reply::bash("git log --format=%s; git describe; git tag"),
        Reply::bash("git cat-file --batch-all-objects --batch; cat ~/built"),
    ];
    let [log, objects] = scene.results_of(&mut scene.command(&["--ref", &base]), calls);
    assert_eq!(log, format!("Second\nStart\nv1-1-g{}\nv1", &base[..7]));
    assert!(objects.contains("def add") && !objects.contains(CANARY));
}

#[test]
fn nothing_that_the_model_writes_makes_host_git_run_anything() {
    let scene = Scene::new();
    let marker = scene.machine.path("ran-on-host");
    let payload = format!("touch {}", marker.display());
    let booby_trap = format!(
        "for git in .git ../state/git; do
           mkdir -p $git/hooks; rm $git/info/attributes
           for hook in pre-commit post-checkout post-index-change reference-transaction; do
             printf '#!/bin/sh\\n{payload}\\n' > $git/hooks/$hook; chmod +x $git/hooks/$hook
           done
           for key in core.fsmonitor core.pager diff.external filter.x.smudge diff.x.textconv; do
             git --git-dir=$git config $key '{payload}; :'
           done
         done
         echo '* filter=x diff=x' > .gitattributes"
    );
    let trapped = |reply| [Reply::bash(&booby_trap), reply];
    scene.model.on(
        "reproduce",
        trapped(write("tests/test_add.py", NEW_TEST)).into_iter().chain([reproduction(json!({}))]),
    );
    scene.model.on("fix", trapped(write("calc.py", FIXED)).into_iter().chain([fix(json!({}))]));
    scene.investigate(&[]).ends("fixed", "proven-fix");
    assert!(!marker.exists());
    assert!(!scene.repo.git(&["config", "--local", "--list"]).contains("touch"));
}

#[test]
fn the_system_is_read_only_and_the_sandbox_outlives_attacks_from_within() {
    let [writes, _, alive] = Scene::new().results([
        Reply::bash("for path in /x /usr/x /etc/x /dev/x /run/reprobot/history/x /tmp/x ~/x; do touch $path 2>/dev/null && echo $path; done"),
        Reply::bash("echo forged > /proc/1/fd/0; kill -KILL 1; rm -rf /tmp/*; kill -KILL -1"),
        Reply::bash("echo alive"),
    ]);
    assert_eq!((writes.as_str(), alive.as_str()), ("/tmp/x\n/reprobot/home/x", "alive"));
}

#[test]
fn an_ordinary_user_gets_the_same_with_overlays_and_with_copies() {
    const NOBODY: u32 = 65534;
    for overlay in [true, false] {
        let scene = Scene::empty(&format!("[sandbox]\noverlay = {overlay}"));
        scene.commit_project();
        scene.project("setup = 'mkdir -p ~/cache/locked && chmod 555 ~/cache'");
        let folder = scene.machine.path("");
        fs::copy(env!("CARGO_BIN_EXE_reprobot"), folder.join("reprobot")).unwrap();

        let usual = scene.command(&[]);
        // Through a shell, since a file that another test's child may still hold open cannot be executed yet.
        let mut command = Command::new("sh");
        command.args([
            "-c",
            "until ./reprobot --version >&2; do sleep 0.1; done; exec ./reprobot \"$@\"",
            "sh",
        ]);
        command.args(usual.get_args()).current_dir(&folder).env_clear();
        command
            .envs(usual.get_envs().filter_map(|(name, value)| Some((name, value?))))
            .env("PATH", "/usr/bin:/bin");
        if folder.metadata().unwrap().uid() == 0 {
            Ran::of(Command::new("chown").args(["-R", &format!("{NOBODY}:{NOBODY}")]).arg(&folder))
                .exits(0);
            command.uid(NOBODY).gid(NOBODY);
        }
        Record(Ran::of(&mut command).exits(0).json()).ends("fixed", "proven-fix");
        assert_eq!(fs::read_dir(folder.join("data/workspaces")).unwrap().count(), 0);
    }
}
