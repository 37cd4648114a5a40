//! Finds the development server of a Django, Flask or FastAPI application.

use crate::detect::{Plan, Tree};
use crate::pattern::pattern;

const PORT: u16 = 8000;
/// Where an application is usually made.
const MODULES: [&str; 6] =
    ["app.py", "main.py", "wsgi.py", "server.py", "app/main.py", "app/__init__.py"];

pub fn plan(plan: &mut Plan, tree: &Tree) {
    let command = if tree.mentions(&["manage.py"], "django") {
        Some(format!(
            "python3 manage.py migrate --noinput && python3 manage.py runserver --noreload 127.0.0.1:{PORT}"
        ))
    } else {
        MODULES.iter().find_map(|path| command(path, &tree.text(path)))
    };
    if let Some(command) = command {
        plan.serve(&command, PORT);
    }
}

fn command(path: &str, text: &str) -> Option<String> {
    let module = path.trim_end_matches(".py").trim_end_matches("/__init__").replace('/', ".");
    if let Some(made) = pattern(r"^(\w+) = FastAPI\(").captures(text) {
        Some(format!("python3 -m uvicorn {module}:{} --port {PORT}", &made[1]))
    } else {
        let makes_flask = pattern(r"\w = Flask\(").is_match(text);
        makes_flask.then(|| format!("python3 -m flask --app {module} run --port {PORT}"))
    }
}
