//! Which parts of the host a sandbox sees: the system, `PATH`, and the toolchains behind it.
//!
//! Everything is an allow-list. Credentials live beside toolchains (`~/.cargo/credentials.toml`,
//! a Node prefix's `etc/npmrc`) and in /etc, so neither is ever shown whole.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::bubblewrap::Mount;

const SYSTEM: &[&str] = &["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store"];
const SETTINGS_IN_SYSTEM: &[&str] = &["/usr/etc", "/usr/local/etc"];
/// The entries of /etc whose names start with one of these.
const ETC: &[&str] = &[
    "alternatives",
    "ca-certificates",
    "chromium",
    "crypto-policies",
    "debian_version",
    "fonts",
    "gai.conf",
    "java",
    "ld.so.",
    "locale.",
    "localtime",
    "mime.types",
    "nsswitch.conf",
    "os-release",
    "perl",
    "php",
    "protocols",
    "python",
    "services",
    "terminfo",
    "timezone",
];
const ETC_PATHS: &[&str] = &[
    "ssl/certs",
    "ssl/cert.pem",
    "ssl/openssl.cnf",
    "pki/tls/certs",
    "pki/ca-trust",
    "maven/m2.conf",
    "maven/logging",
];
const BESIDE_BIN: &[&str] = &["lib", "lib64", "libexec", "include", "pyvenv.cfg"];
/// Also beside `bin` in an installation of its own, unlike `~/.local` or `~/.cargo`.
const IN_INSTALLATION: &[&str] = &["share", "ssl", "boot", "release", "jmods", "conf"];
const IN_GO_ROOT: &[&str] = &["pkg", "src", "go.env", "VERSION"];
/// Of pyenv, rbenv, nodenv, asdf and mise. Not their hooks, which fail `pip install` when the shims are read-only.
const BESIDE_SHIMS: &[&str] = &["bin", "libexec", "versions", "version", "plugins", "installs"];

#[derive(Clone)]
pub struct Machine {
    pub path: Vec<PathBuf>,
    pub home: Option<PathBuf>,
    /// Never shown, even from inside a folder that is.
    pub private: Vec<PathBuf>,
    pub expose: Vec<PathBuf>,
    pub rustup_home: Option<PathBuf>,
}

impl Machine {
    /// Outer folders come first, so that an inner one can cover or uncover a part.
    pub fn mounts(&self) -> Vec<Mount> {
        let (links, system): (Vec<_>, Vec<_>) =
            SYSTEM.iter().map(PathBuf::from).partition(|path| path.is_symlink());
        let mut visible: BTreeSet<PathBuf> =
            system.into_iter().chain(etc()).chain(self.toolchains()).collect();
        visible.retain(|path| !links.iter().any(|link| path.starts_with(link)) && path.exists());

        let secret = self
            .private
            .iter()
            .chain(&self.home)
            .cloned()
            .chain(SETTINGS_IN_SYSTEM.iter().map(PathBuf::from));
        let covers = secret.filter(|path| path.exists() && path.parent().is_some()).map(cover);
        let mut wanted: Vec<Mount> =
            visible.into_iter().map(Mount::ReadOnly).chain(covers).collect();
        wanted.sort_by(|a, b| a.path().cmp(b.path()));

        let mut mounts: Vec<Mount> = links.into_iter().filter_map(symlink).collect();
        for mount in wanted {
            let outer = mounts.iter().rfind(|outer| mount.path().starts_with(outer.path()));
            // A mount is needed only where it changes what the folder around it shows.
            if matches!(mount, Mount::ReadOnly(_)) != matches!(outer, Some(Mount::ReadOnly(_))) {
                mounts.push(mount);
            }
        }
        mounts
    }

    fn toolchains(&self) -> Vec<PathBuf> {
        let mut found = BTreeSet::new();
        for folder in
            self.path.iter().filter(|folder| self.may_show(folder)).collect::<BTreeSet<_>>()
        {
            found.extend(self.installation(folder));
            found.extend(link_targets(folder).flat_map(|program| self.around(program)));
        }
        // rustup tries to make any of its folders that is missing, and stops if it cannot.
        let rustup = ["toolchains", "settings.toml", "update-hashes", "downloads", "tmp"];
        found.extend(self.rustup_home.iter().flat_map(|home| rustup.map(|name| home.join(name))));
        found
            .into_iter()
            .filter(|path| self.may_show(path))
            .chain(self.expose.iter().cloned())
            .collect()
    }

    fn may_show(&self, path: &Path) -> bool {
        let Ok(real) = path.canonicalize() else { return false };
        path.is_absolute()
            && !Path::new("/tmp").starts_with(&real)
            && !self.home.as_ref().is_some_and(|home| home.starts_with(&real))
            && !self.private.iter().any(|private| real.starts_with(private))
    }

    /// A folder of programs, and what those programs need beside it.
    fn installation(&self, folder: &Path) -> Vec<PathBuf> {
        let Some(prefix) = folder.parent().filter(|prefix| Some(*prefix) != self.home.as_deref())
        else {
            return vec![folder.to_owned()];
        };
        let is_dot_folder =
            prefix.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        let beside = match folder.file_name().and_then(|name| name.to_str()) {
            Some("shims") => BESIDE_SHIMS.to_vec(),
            Some("bin") if prefix.join("pkg/tool").is_dir() => [BESIDE_BIN, IN_GO_ROOT].concat(),
            Some("bin") if is_dot_folder => BESIDE_BIN.to_vec(),
            Some("bin") => [BESIDE_BIN, IN_INSTALLATION].concat(),
            _ => Vec::new(),
        };
        beside.into_iter().map(|name| prefix.join(name)).chain([folder.to_owned()]).collect()
    }

    /// What a program needs that is linked from a folder on `PATH`, as pipx and npm do.
    fn around(&self, program: PathBuf) -> Vec<PathBuf> {
        let folder = program.parent().unwrap_or(&program);
        if let Some(packages) =
            folder.ancestors().filter(|path| path.ends_with("node_modules")).last()
        {
            vec![packages.to_owned()]
        } else if folder.ends_with("bin") {
            // A virtual environment's interpreter is one more link away.
            let interpreter = folder.join("python").canonicalize().ok();
            let folders = [folder].into_iter().chain(interpreter.as_deref().and_then(Path::parent));
            folders.flat_map(|folder| self.installation(folder)).collect()
        } else if folder.starts_with("/opt") && folder != Path::new("/opt") {
            vec![folder.to_owned()]
        } else {
            vec![program]
        }
    }
}

fn etc() -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir("/etc").into_iter().flatten().flatten();
    let listed = entries.filter(|entry| {
        ETC.iter().any(|name| entry.file_name().to_string_lossy().starts_with(name))
    });
    listed
        .map(|entry| entry.path())
        .chain(ETC_PATHS.iter().map(|path| Path::new("/etc").join(path)))
}

/// Where the links in `folder` lead, outside the system folders.
fn link_targets(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let is_system = |path: &Path| SYSTEM.iter().any(|system| path.starts_with(system));
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let links = entries
        .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_symlink()))
        .map(|entry| entry.path());
    // /usr/bin has hundreds of links to its own entries, and reading one is cheaper than resolving it.
    let leaving = links
        .filter(|link| fs::read_link(link).is_ok_and(|target| target.components().count() > 1));
    leaving
        .filter_map(|link| link.canonicalize().ok())
        .filter(move |target| !is_system(target) && target.is_file())
}

fn symlink(path: PathBuf) -> Option<Mount> {
    Some(Mount::Symlink { target: fs::read_link(&path).ok()?, path })
}

fn cover(path: PathBuf) -> Mount {
    if path.is_dir() { Mount::Hidden(path) } else { Mount::HiddenFile(path) }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Which of `files`, made under a fresh root, a sandbox would see with `path` as its `PATH`.
    fn seen(path: &[&str], files: &[&'static str], links: &[(&str, &str)]) -> Vec<&'static str> {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        for file in files {
            fs::create_dir_all(root.join(file).parent().unwrap()).unwrap();
            fs::write(root.join(file), "").unwrap();
        }
        for (link, target) in links {
            std::os::unix::fs::symlink(root.join(target), root.join(link)).unwrap();
        }
        let machine = Machine {
            path: path.iter().map(|folder| root.join(folder)).collect(),
            home: Some(root.join("home")),
            private: vec![
                root.join("checkout"),
                root.join("tools/data"),
                root.join("tools/operator.toml"),
            ],
            expose: Vec::new(),
            rustup_home: Some(root.join("home/.rustup")),
        };
        let mounts = machine.mounts();
        let innermost =
            |file: &str| mounts.iter().rfind(|mount| root.join(file).starts_with(mount.path()));
        files
            .iter()
            .copied()
            .filter(|file| matches!(innermost(file), Some(Mount::ReadOnly(_))))
            .collect()
    }

    #[test]
    fn toolchains_are_shown_without_the_credentials_beside_them() {
        let toolchains = [
            "home/.cargo/bin/cargo",
            "home/.rustup/toolchains/stable/bin/rustc",
            "home/.pyenv/shims/python",
            "home/.pyenv/versions/3.12/bin/python",
            "home/.nvm/versions/node/v22/bin/node",
            "home/.nvm/versions/node/v22/lib/node_modules/npm/index.js",
            "home/.local/bin/tool",
            "toolcache/Java/21/x64/bin/java",
            "toolcache/Java/21/x64/conf/security/java.security",
            "home/.local/share/uv/tools/ruff/bin/ruff",
        ];
        let secrets = [
            "home/.cargo/credentials.toml",
            "home/.nvm/versions/node/v22/etc/npmrc",
            "home/.local/share/keyrings/login",
            "home/.ssh/id_ed25519",
            "home/.pyenv/pyenv.d/exec/pip-rehash.bash",
        ];
        let path = [
            "home/.cargo/bin",
            "home/.pyenv/shims",
            "home/.nvm/versions/node/v22/bin",
            "home/.local/bin",
            "toolcache/Java/21/x64/bin",
        ];
        let links = [("home/.local/bin/ruff", "home/.local/share/uv/tools/ruff/bin/ruff")];
        assert_eq!(seen(&path, &[&toolchains[..], &secrets].concat(), &links), toolchains);
    }

    #[test]
    fn path_cannot_reveal_home_the_checkout_or_the_data() {
        let files = [
            "home/bin/mine",
            "tools/tool",
            "home/lib/notes",
            "home/.netrc",
            "checkout/.venv/bin/python",
            "tools/data/runs.db",
            "tools/operator.toml",
        ];
        let path = ["home", "home/bin", "checkout/.venv/bin", "tools", ""];
        assert_eq!(seen(&path, &files, &[]), ["home/bin/mine", "tools/tool"]);
    }
}
