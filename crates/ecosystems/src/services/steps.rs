//! Finds the services that a CI job starts with a step, rather than as a container.

use yaml_serde::Value;

use super::{Engine, Service};
use crate::ci::{Job, entries, items, scalar};
use crate::pattern::pattern;

/// What an action or a system package is called, and the start of its image's variables.
const ENGINES: [(&str, Engine, &str); 4] = [
    ("postgres", Engine::Postgresql, "POSTGRES"),
    ("mysql", Engine::Mysql, "MYSQL"),
    ("mariadb", Engine::Mysql, "MYSQL"),
    ("redis", Engine::Redis, "REDIS"),
];
const STARTS_A_SERVER: &str = r"\b(?:apt|apt-get) .*install .*\b(redis|mysql|mariadb)-server\b|\bsystemctl start (\S+)|\bservice (\S+) start";

/// Each with a name for it.
pub(super) fn services(job: &Job) -> Vec<(&'static str, Service)> {
    let mut found = Vec::new();
    for step in job.steps() {
        let starts_a_server = pattern(STARTS_A_SERVER);
        let starts = starts_a_server.captures_iter(step["run"].as_str().unwrap_or_default());
        let starts =
            starts.filter_map(|groups| Some(groups.iter().skip(1).flatten().next()?.as_str()));
        for text in starts.chain(step["uses"].as_str()) {
            for (name, engine, prefix) in
                ENGINES.into_iter().filter(|(name, ..)| text.contains(name))
            {
                let mut service = Service { engine: Some(engine), ..Service::default() };
                for (input, value) in entries(&step["with"]) {
                    let value = scalar(value).and_then(|value| job.expand(&value, |_| None));
                    value
                        .into_iter()
                        .for_each(|value| configure(&mut service, prefix, input, value));
                }
                found.push((name, service));
            }
        }
    }
    found
}

/// The services that a `.travis.yml` lists, each with a name for it.
pub(super) fn of_travis(settings: &Value) -> Vec<(&'static str, Service)> {
    let listed =
        || items(&settings["services"]).chain([&settings["services"]]).filter_map(Value::as_str);
    let known =
        ENGINES.into_iter().filter(|(name, ..)| listed().any(|service| service.contains(name)));
    known
        .map(|(name, engine, _)| (name, Service { engine: Some(engine), ..Service::default() }))
        .collect()
}

/// Each action has its own names for its inputs, but they end alike.
fn configure(service: &mut Service, prefix: &str, input: &str, value: String) {
    let variable = match input.rsplit(['-', '_', ' ']).next().unwrap_or(input) {
        "port" => {
            service.port = value.parse().ok().filter(|port| *port >= 1024);
            return;
        }
        "database" | "db" if service.engine == Some(Engine::Postgresql) => "DB",
        "database" | "db" => "DATABASE",
        "user" | "username" => "USER",
        "password" if input.contains("root") => "ROOT_PASSWORD",
        "password" => "PASSWORD",
        _ => return,
    };
    service.env.insert(format!("{prefix}_{variable}"), value);
}
