//! The one clone that a repository's investigations share.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use super::deployment::{Deployment, classified, deliver};
use crate::api::server::{Server, eventually};
use crate::github::fake::Fake;

#[tokio::test]
async fn a_run_reads_the_project_file_of_its_own_commit_while_another_starts() {
    let site = Deployment::new(&Fake::start().url, "");
    site.model.on("classify", [classified("question")]);
    // This git holds up the first run between its update of the clone and its reading of it.
    let (bin, held_up) = (site.machine.path("bin"), site.machine.path("held-up"));
    let script = format!(
        "#!/bin/sh\ncase $* in *--show-toplevel*) mkdir {held_up:?} && sleep 3;; esac\nexec {:?} \"$@\"",
        reprobot_sandbox::find_program("git").unwrap()
    );
    fs::create_dir_all(&bin).unwrap();
    fs::write(bin.join("git"), script).unwrap();
    fs::set_permissions(bin.join("git"), Permissions::from_mode(0o755)).unwrap();
    let path = format!("{}:{}", bin.display(), std::env::var("PATH").unwrap());
    let server = Server::spawn(site.command("127.0.0.1:0").env("PATH", path)).await;

    deliver(&server, "1", &site.host.trigger(site.open_issue(), "mia")).await;
    eventually("the first run to start", async || held_up.exists().then_some(())).await;
    site.host.push(&[(".reprobot/project.toml", "setpu = 'make'")]);
    deliver(&server, "2", &site.host.trigger(site.open_issue(), "mia")).await;
    site.reaches(2, "failed").await;
    site.reaches(1, "skipped").await;
}

#[tokio::test]
async fn the_locks_of_a_killed_git_do_not_stop_later_runs() {
    let site = Deployment::new(&Fake::start().url, "");
    site.model.on("classify", [classified("question")]);
    let git_folder = site.machine.path("data/clones/acme/cart/.git");
    fs::create_dir_all(git_folder.join("refs")).unwrap();
    for lock in ["index.lock", "refs/trunk.lock"] {
        fs::write(git_folder.join(lock), "").unwrap();
    }
    let server = site.server().await;
    deliver(&server, "1", &site.host.trigger(site.open_issue(), "mia")).await;
    site.reaches(1, "skipped").await;
}
