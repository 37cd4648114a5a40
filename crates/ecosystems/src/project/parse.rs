//! Reads the project file, and refuses settings that could not work.

use toml::de::DeValue;
use url::{Host, Url};

use super::{Area, Check, Project};
use crate::tools::is_package_name;

#[derive(Debug, PartialEq, thiserror::Error)]
#[error("line {line}: {message}")]
pub struct ProjectError {
    pub line: usize,
    pub message: String,
}

/// A key, by its path from the top of the file, and what is wrong with it.
type Fault<'a> = (Vec<&'a str>, &'static str);

impl Project {
    pub fn parse(text: &str) -> Result<Self, ProjectError> {
        let at = |offset: usize, message| {
            let line = text.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1;
            ProjectError { line, message }
        };
        let project: Self = toml::from_str(text).map_err(|error| {
            at(error.span().map_or(0, |span| span.start), error.message().into())
        })?;
        if let Some((key, why)) = project.faults().next() {
            return Err(at(
                offset_of(text, &key).unwrap_or(0),
                format!("`{}` {why}", key.join(".")),
            ));
        }
        Ok(project)
    }

    fn faults(&self) -> impl Iterator<Item = Fault<'_>> {
        let env = self.env.keys().filter(|name| !is_variable_name(name));
        let env = env.map(|name| (vec!["env", name], "is not a valid name for a variable"));
        let tools = self.tools.keys().filter(|name| !is_package_name(name));
        let tools = tools
            .map(|name| (vec!["tools", name], "must be the bare name of a package on conda-forge"));
        let hosts = self.network.allow.iter().filter(|host| host.is_empty() || host.contains('/'));
        let hosts =
            hosts.map(|_| (vec!["network", "allow"], "takes host names, such as \"example.test\""));
        let unready = (self.try_fix_ready.is_some() && self.try_fix.is_none())
            .then_some((vec!["try_fix_ready"], "needs `try_fix`, the command that it waits for"));
        let checks = self.checks.iter().filter_map(|(name, check)| {
            check.fault().map(|(key, why)| (vec!["checks", name, key], why))
        });
        let services = self.services.iter().filter_map(|(name, service)| {
            let has_odd_name = service.env.keys().any(|name| !is_variable_name(name));
            let env = has_odd_name.then_some(("env", "holds an invalid name for a variable"));
            let fault = service.fault().or(env).or_else(|| self.clash(name, service));
            fault.map(|(key, why)| (vec!["services", name, key], why))
        });
        let areas = self.areas.iter().filter_map(|(name, area)| {
            area.fault().map(|(key, why)| (vec!["areas", name, key], why))
        });
        env.chain(tools).chain(hosts).chain(unready).chain(services).chain(checks).chain(areas)
    }
}

impl Check {
    fn fault(&self) -> Option<(&'static str, &'static str)> {
        if self.run.trim().is_empty() {
            Some(("run", "is empty, so the check could never fail"))
        } else if self.junit.as_deref().is_some_and(leaves_the_repository) {
            Some(("junit", "must be a path inside the repository, such as \"report.xml\""))
        } else if self.paths.as_ref().is_some_and(|paths| paths.patterns.is_empty()) {
            Some(("paths", "is empty, so the check would never run; leave it out to always run it"))
        } else {
            None
        }
    }
}

impl Area {
    fn fault(&self) -> Option<(&'static str, &'static str)> {
        if self.serve.is_some() && self.url.is_none() {
            Some(("serve", "needs the address that it answers at: url = \"http://127.0.0.1:3000\""))
        } else if self.url.is_some() && self.serve.is_none() {
            Some(("url", "needs the command that starts the server: serve = \"npm run dev\""))
        } else if self.url.as_deref().is_some_and(|url| !is_local_address(url)) {
            Some((
                "url",
                "must be an address inside the sandbox, such as \"http://127.0.0.1:3000\"",
            ))
        } else if self.login.is_some() && self.serve.is_none() {
            Some(("login", "needs `serve` and `url`"))
        } else if self.login.as_deref().is_some_and(|path| !path.starts_with('/')) {
            Some(("login", "must be a path on the server, such as \"/dev-login\""))
        } else if self.skill.as_deref().is_some_and(|name| name.is_empty() || name.contains('/')) {
            Some(("skill", "must be the name of a built-in skill or a folder in .reprobot/skills"))
        } else {
            None
        }
    }
}

fn offset_of(text: &str, key: &[&str]) -> Option<usize> {
    let document = DeValue::Table(toml::de::DeTable::parse(text).ok()?.into_inner());
    let (first, rest) = key.split_first()?;
    // A key that is missing is blamed on its table.
    let value = rest
        .iter()
        .fold(document.get(*first)?, |table, key| table.get_ref().get(*key).unwrap_or(table));
    Some(value.span().start)
}

pub(crate) fn is_variable_name(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
}

fn leaves_the_repository(path: &str) -> bool {
    path.is_empty() || path.starts_with('/') || path.split('/').any(|part| part == "..")
}

fn is_local_address(url: &str) -> bool {
    let Ok(url) = Url::parse(url) else { return false };
    let local = match url.host() {
        Some(Host::Domain(name)) => name == "localhost" || name.ends_with(".localhost"),
        Some(Host::Ipv4(address)) => address.is_loopback() || address.is_unspecified(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    };
    local && matches!(url.scheme(), "http" | "https")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_mistake_is_named_with_its_line() {
        let served = "[areas.web]\nserve = 'x'";
        let cases = [
            ("setup = 'x'\nbiuld = 'y'".into(), "line 2: unknown field `biuld`"),
            ("\n\nsetup = npm ci".into(), "line 3: "),
            ("\nsource = ['src/[']".into(), "line 2: error parsing glob"),
            ("\n[checks.test]\njunit = 'a.xml'".into(), "line 2: missing field `run`"),
            ("[checks.test]\nrun = ' '".into(), "line 2: `checks.test.run` is empty"),
            ("[checks.t]\nrun = 'x'\njunit = '../a'".into(), "line 3: `checks.t.junit` must"),
            ("[checks.t]\nrun = 'x'\npaths = []".into(), "line 3: `checks.t.paths` is empty"),
            ("\nenv = { 'A=B' = 'c' }".into(), "line 2: `env.A=B` is not"),
            ("[network]\nallow = ['https://example.test']".into(), "line 2: `network.allow`"),
            ("[tools]\n'other::python' = '3'".into(), "line 2: `tools.other::python` must"),
            ("[tools]\npython = 'newest'".into(), "line 2: this is not a version"),
            ("[services.db]\nuse = 'oracle'".into(), "line 2: unknown variant `oracle`"),
            ("\n[services.db]\nport = 5432".into(), "line 2: `services.db.use` is missing"),
            ("[services.a]\nrun = 'x'".into(), "line 2: `services.a.run` needs the port"),
            ("[services]\na.use = 'redis'\nb.use = 'redis'".into(), "line 3: `services.b.port`"),
            ("\ntry_fix_ready = 'x'".into(), "line 2: `try_fix_ready` needs"),
            ("[areas.web]\nlogin = '/in'".into(), "line 2: `areas.web.login` needs"),
            ("[areas.web]\nskill = '../x'".into(), "line 2: `areas.web.skill` must"),
            ("[areas.web]\nurl = 'http://localhost'".into(), "line 2: `areas.web.url` needs"),
            (served.into(), "line 2: `areas.web.serve` needs the address"),
            (format!("{served}\nurl = 'localhost:3000'"), "line 3: `areas.web.url` must"),
            (format!("{served}\nurl = 'http://example.test'"), "line 3: `areas.web.url` must"),
            (format!("{served}\nurl = 'http://[::1]'\nlogin = 'in'"), "line 4: `areas.web.login`"),
        ];
        for (text, expected) in cases {
            let error = Project::parse(&text).unwrap_err().to_string();
            assert!(error.starts_with(expected), "{text:?} gave {error:?}");
        }
    }
}
