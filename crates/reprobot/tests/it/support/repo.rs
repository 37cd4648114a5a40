//! A real git repository, made commit by commit.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use super::Ran;

pub struct Repo {
    pub path: PathBuf,
}

impl Repo {
    pub fn init(path: PathBuf) -> Self {
        fs::create_dir_all(&path).unwrap();
        let repo = Self { path };
        repo.git(&["init", "--quiet", "--initial-branch=main"]);
        repo
    }

    /// Runs git, whatever the user's own settings, and returns what it printed.
    #[track_caller]
    pub fn git(&self, args: &[&str]) -> String {
        self.git_with(args, [])
    }

    pub fn date_last_commit(&self, date: &str) {
        self.git_with(&["commit", "--amend", "--no-edit"], [("GIT_COMMITTER_DATE", date)]);
    }

    #[track_caller]
    fn git_with<const N: usize>(&self, args: &[&str], env: [(&str, &str); N]) -> String {
        let mut git = Command::new("git");
        git.current_dir(&self.path)
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap())
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .envs(env)
            .args(["-c", "user.name=test", "-c", "user.email=test@example.invalid"])
            .args(args);
        Ran::of(&mut git).exits(0).stdout.trim_end().to_owned()
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.path.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    /// Writes `files`, commits everything, and returns the commit's id.
    pub fn commit(&self, message: &str, files: &[(&str, &str)]) -> String {
        for (path, content) in files {
            self.write(path, content);
        }
        self.git(&["add", "--all"]);
        self.git(&["commit", "--quiet", "--allow-empty", "--message", message]);
        self.git(&["rev-parse", "HEAD"])
    }
}
