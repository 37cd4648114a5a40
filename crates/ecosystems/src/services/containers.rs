//! Finds services among the containers of a CI job, or else of a compose file.

use std::collections::BTreeMap;

use regex::Captures;
use yaml_serde::Value;

use super::{Engine, Service, steps};
use crate::ci::{Job, entries, items, read_yaml, scalar};
use crate::detect::{Plan, Tree, first_of, going_without};
use crate::pattern::pattern;
use crate::project::is_variable_name;
use crate::tools::{Version, Versions};

type Variables = BTreeMap<String, String>;

const TRAVIS: &str = ".travis.yml";
/// Those that are meant for tests come first.
const COMPOSE_FILES: [&str; 8] = [
    "compose.test.yml",
    "docker-compose.test.yml",
    "docker-compose.ci.yml",
    "compose.yaml",
    "compose.yml",
    "docker-compose.yml",
    "docker-compose.yaml",
    "docker-compose.dev.yml",
];
/// The last part of an image's name, its engine, and the package that it adds to that.
const IMAGES: [(&str, Engine, Option<&str>); 10] = [
    ("postgres", Engine::Postgresql, None),
    ("postgresql", Engine::Postgresql, None),
    ("pgvector", Engine::Postgresql, Some("pgvector")),
    ("postgis", Engine::Postgresql, Some("postgis")),
    ("mysql", Engine::Mysql, None),
    ("mysql-server", Engine::Mysql, None),
    ("mariadb", Engine::Mysql, None),
    ("redis", Engine::Redis, None),
    ("redis-stack", Engine::Redis, None),
    ("valkey", Engine::Redis, None),
];
/// A line of a CI step that creates or fills a database.
const PREPARES_DATABASE: &str = r"\b(?:psql|createdb|createuser|mysql) .*[^\\]$|\bmigrate\b|\balembic upgrade|\bdb[: ](?:create|setup|prepare|schema|push|upgrade)";
/// A line that waits for a container, installs something, or is part of a longer command.
const IS_NOT_PORTABLE: &str = r#"\b(?:sudo|docker|docker-compose|apt|apt-get|install|until|while|break|if|for|echo)(?:[ ;]|$)|<<|[\\&|]$|^#"#;

/// Variables that suit the CI's machine and its log, and no other.
const OF_THE_RUNNER: &str = "^(?:PATH|HOME)$|COLOR";

/// A container of a known image.
struct Container {
    name: String,
    service: Service,
    extension: Option<&'static str>,
}

impl Container {
    fn named((name, service): (&str, Service)) -> Self {
        Self { name: name.into(), service, extension: None }
    }
}

pub(crate) fn detect(plan: &mut Plan, tree: &Tree, jobs: &[Job]) {
    let in_job = |job: &Job| {
        let mut found = containers(job.services(), "env", |text| job.expand(text, |_| None));
        if found.is_empty() {
            found.extend(steps::services(job).into_iter().map(Container::named));
        }
        found
    };
    // Of jobs with as many, the first.
    let best = jobs.iter().rev().map(|job| (job, in_job(job))).max_by_key(|(_, found)| found.len());
    match best.filter(|(_, found)| !found.is_empty()) {
        Some((job, found)) => from_job(plan, job, found),
        None => {
            jobs.iter().take(1).for_each(|job| advise_on_unknown(plan, job, &[]));
            from_compose(plan, tree);
        }
    }
    if plan.project.services.is_empty() && tree.has(TRAVIS) {
        from_travis(plan, tree);
    }
}

fn from_travis(plan: &mut Plan, tree: &Tree) {
    let settings = read_yaml(plan, tree, TRAVIS);
    let found: Vec<_> = steps::of_travis(&settings).into_iter().map(Container::named).collect();
    // The lines under `global` are for every job, and each of the others is one job.
    let lines = items(&settings["env"]["global"]).chain(items(&settings["env"]).take(1));
    let words = lines.filter_map(|line| shlex::split(line.as_str()?)).flatten();
    let env = variables(&words.collect(), with_defaults);
    if !found.is_empty() {
        add(plan, found, env);
    }
}

fn from_job(plan: &mut Plan, job: &Job, found: Vec<Container>) {
    let port_of =
        |name: &str| found.iter().find(|container| container.name == name)?.service.port();
    let env = job.env().flat_map(|env| variables(env, |text| job.expand(text, port_of))).collect();
    let lines = job.commands().flat_map(str::lines).map(str::trim);
    let lines = lines.filter(|line| {
        pattern(PREPARES_DATABASE).is_match(line) && !pattern(IS_NOT_PORTABLE).is_match(line)
    });
    for line in lines.filter_map(|line| job.expand(line, port_of)) {
        let line = pattern(r"(-h ?|--host[= ])([\w-]+)")
            .replace(&line, |part: &Captures| format!("{}{}", &part[1], local(&part[2], &found)));
        plan.setup.push(first_of([
            format!("({line})"),
            going_without("a step that prepares its database"),
        ]));
    }
    advise_on_unknown(plan, job, &found);
    add(plan, found, env);
}

fn advise_on_unknown(plan: &mut Plan, job: &Job, known: &[Container]) {
    for (name, _) in
        entries(job.services()).filter(|(name, _)| known.iter().all(|known| known.name != *name))
    {
        let why = format!(
            "The service `{name}` in {} is not PostgreSQL, MySQL or Redis, so it is not started",
            job.file
        );
        plan.advise(&why, &format!("run = \"COMMAND\" and port = NUMBER under [services.{name}]"));
    }
}

fn from_compose(plan: &mut Plan, tree: &Tree) {
    let Some(file) = COMPOSE_FILES.into_iter().find(|file| tree.has(file)) else { return };
    let compose = read_yaml(plan, tree, file);
    let mut found = containers(&compose["services"], "environment", with_defaults);
    // The project's own container says how the project finds the others.
    let own = entries(&compose["services"]).find(|(_, container)| !container["build"].is_null());
    let mut env =
        own.map(|(_, own)| variables(&own["environment"], with_defaults)).unwrap_or_default();
    env.retain(|name, value| {
        pattern("^(?:DB|DATABASE|PG|POSTGRES|MYSQL|REDIS)").is_match(name)
            || localised(name, value, &found) != *value
    });
    if !env.is_empty() {
        // Between containers, the published ports play no part.
        found.iter_mut().for_each(|container| container.service.port = None);
    }
    if !found.is_empty() {
        add(plan, found, env);
    }
}

fn add(plan: &mut Plan, found: Vec<Container>, env: Variables) {
    for (name, value) in env.iter().filter(|(name, _)| !pattern(OF_THE_RUNNER).is_match(name)) {
        plan.project.env.entry(name.clone()).or_insert_with(|| localised(name, value, &found));
    }
    for Container { name, service, extension } in found {
        if plan.project.clash(&name, &service).is_none() {
            extension.into_iter().for_each(|package| plan.tool(package));
            plan.project.services.insert(name, service);
        }
    }
}

/// `expand` fills in the file's expressions, where it can.
fn containers(
    all: &Value,
    env_key: &str,
    expand: impl Fn(&str) -> Option<String>,
) -> Vec<Container> {
    let read = |(name, container): (&str, &Value)| {
        // Compose starts a container that has a profile only when asked to.
        let image = container["image"].as_str().filter(|_| container["profiles"].is_null())?;
        let image = expand(image).unwrap_or_else(|| image.into());
        let last_part = image.split('@').next()?.rsplit('/').next()?;
        let (image, tag) = last_part.split_once(':').unwrap_or((last_part, ""));
        let &(_, engine, extension) = IMAGES.iter().find(|(known, ..)| *known == image)?;
        let mut ports = items(&container["ports"]).filter_map(|port| expand(&scalar(port)?));
        let service = Service {
            engine: Some(engine),
            version: versions(engine, image, tag),
            port: ports.find_map(|mapping| published(&mapping, engine)),
            env: variables(&container[env_key], &expand),
            run: None,
        };
        Some(Container { name: name.into(), service, extension })
    };
    entries(all).filter_map(read).collect()
}

fn versions(engine: Engine, image: &str, tag: &str) -> Option<Versions> {
    let tag = tag.rsplit_once("pg").map_or(tag, |(_, version)| version);
    let major = Version::find(tag)
        .filter(|_| tag.starts_with(|first: char| first.is_ascii_digit()))?
        .series(1);
    match engine {
        Engine::Postgresql => Some(Versions::any_of([major])),
        // Redis keeps its old commands.
        Engine::Redis => (image == "redis").then(|| Versions::at_least(major)),
        // Neither MySQL 5 nor MariaDB is packaged, and 8.0 is the nearest to them.
        Engine::Mysql if image == "mariadb" || tag.starts_with('5') => "8.0".parse().ok(),
        Engine::Mysql => Some(Versions::any_of([major])),
    }
}

/// The outer port of a mapping such as `127.0.0.1:5433:5432/tcp`, if it is not the usual one.
fn published(mapping: &str, engine: Engine) -> Option<u16> {
    let mut ports =
        mapping.trim_end_matches("/tcp").rsplit(':').map(|port| port.parse::<u16>().ok());
    let (inner, outer) = (ports.next()??, ports.next()??);
    (inner == engine.usual_port() && outer != inner && outer >= 1024).then_some(outer)
}

/// From a mapping, or a list of `NAME=VALUE`. A value that cannot be filled in is left out.
fn variables(env: &Value, expand: impl Fn(&str) -> Option<String>) -> Variables {
    let mapped = entries(env).filter_map(|(name, value)| Some((name, expand(&scalar(value)?)?)));
    let listed = items(env).filter_map(|item| {
        let (name, value) = item.as_str()?.split_once('=')?;
        Some((name, expand(value)?))
    });
    let named = mapped.chain(listed).filter(|(name, _)| is_variable_name(name));
    named.map(|(name, value)| (name.into(), value)).collect()
}

/// Gives each `${NAME:-default}` of a compose file its default. `None` if a variable has none.
fn with_defaults(text: &str) -> Option<String> {
    let text = pattern(r"\$\{\w+:?-([^}]*)\}").replace_all(text, "$1");
    (!text.contains('$')).then(|| text.into())
}

/// A variable's value, with the loopback address where it has a container's name for a host.
fn localised(name: &str, value: &str, found: &[Container]) -> String {
    if name.contains("HOST") || name.ends_with("SERVER") {
        return local(value, found).into();
    }
    let host = pattern(r"(://(?:[^/]*@)?)([^:/?]+)");
    host.replace(value, |part: &Captures| format!("{}{}", &part[1], local(&part[2], found))).into()
}

fn local<'a>(host: &'a str, found: &[Container]) -> &'a str {
    // MySQL's clients take `localhost` to mean a socket file.
    if found.iter().any(|container| container.name == host) { "127.0.0.1" } else { host }
}
