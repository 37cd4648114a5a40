//! Finds the development server of a web application.

use super::manager::Manager;
use super::package::Package;
use crate::detect::{Plan, Tree};
use crate::pattern::pattern;

const PORT: u16 = 3000;

/// How a script's last command starts each server, and the option that sets its address.
const SERVERS: [(&str, &str); 3] = [
    (
        r"(?:vite(?: dev| serve)?|(?:nuxt|nuxi|astro|react-router) dev|remix vite:dev)(?: -.*)?$",
        "--host",
    ),
    (
        r"(?:ng serve|vue-cli-service serve|webpack serve|webpack-dev-server|parcel \S+html|gatsby develop)\b[^&|;]*$",
        "--host",
    ),
    (r"next(?: dev)?(?: -.*)?$", "--hostname"),
];

pub fn plan(plan: &mut Plan, tree: &Tree, manager: &Manager, root: &Package) {
    // A library's server shows a demo, and its failure to start would stand in the way of a proof.
    if root.has("exports") || root.has("files") {
        return;
    }
    let scripts = ["dev", "start", "serve"].into_iter().filter_map(|name| root.script(&[name]));
    let mut commands = scripts.filter_map(|(script, body)| {
        let starts = |server: &str| pattern(&format!("(?:^|&& |=\\S+ ){server}")).is_match(body);
        let run = |arguments: &str| manager.run(root, script, arguments);
        if let Some((_, host)) = SERVERS.iter().find(|(server, _)| starts(server)) {
            return Some(run(&format!("{host} 127.0.0.1 --port {PORT}")));
        }
        let reads_port = body.contains("react-scripts start")
            || body
                .split(' ')
                .any(|file| tree.text(file.trim_start_matches("./")).contains("process.env.PORT"));
        reads_port.then(|| format!("PORT={PORT} BROWSER=none {}", run("")))
    });
    if let Some(command) = commands.next() {
        plan.serve(&command, PORT);
    }
}
