use super::script::{LIBRARY, example};
use crate::support::{Machine, Model, Ran, Reply, Repo};

fn doctor(machine: &Machine) -> Ran {
    machine.run(&["doctor", "--repo", "repo"])
}

#[test]
fn it_tries_the_model_the_checks_the_browser_and_the_server() {
    let machine = Machine::with_model(&LIBRARY.model(), "");
    example(&machine, "admin");
    doctor(&machine)
        .exits(0)
        .says("ok    model local/big: answers")
        .says("ok    check test: passes")
        .says("ok    browser: ")
        .says("ok    area admin: answers at http://127.0.0.1:8000, and /dev-login opens");
}

#[test]
fn it_names_every_fault_with_its_remedy() {
    let model = Model::start();
    model.on("classify", [Reply::raw(401, serde_json::json!({"error": {"message": "bad key"}}))]);
    let machine = Machine::with_model(&model, "");
    let config = "
        checks.absent.run = 'no-such-runner'
        checks.mute = { run = 'true', junit = 'out.xml' }
        checks.red.run = 'false'
        areas.dead = { serve = 'echo no database; exit 1', url = 'http://127.0.0.1:8000' }
        areas.shut = { serve = 'python3 desk.py', url = 'http://127.0.0.1:8000', login = '/no' }";
    example(&machine, "admin").write(".reprobot/project.toml", config);
    doctor(&machine)
        .exits(1)
        .says("FAIL  model local/big: ")
        .says("FAIL  check absent: have `setup` install")
        .says("FAIL  check mute: it wrote no JUnit XML at out.xml")
        .says("note  check red: it fails already")
        .says("FAIL  area dead: nothing answers")
        .says("no database")
        .says("FAIL  area shut: /no does not open")
        .says("FAIL  tests: none work")
        .says("6 things to mend");
}

#[test]
fn a_bad_project_file_or_set_up_is_a_fault_but_a_missing_model_is_not() {
    let machine = Machine::new();
    let repo = example(&machine, "cli");
    doctor(&machine).exits(0).says("note  model: none is named").says("ok    check unittest");

    repo.write(".reprobot/project.toml", "\u{feff}\r\n[areas.web]\r\nserve = 'x'\r\n");
    doctor(&machine).exits(1).says("project.toml: line 3: `areas.web.serve` needs");

    repo.write(".reprobot/project.toml", "setup = 'echo no such package; exit 3'");
    doctor(&machine).exits(1).says("FAIL  workspace: ").says("no such package");
}

#[test]
fn a_project_is_not_ready_while_no_test_works() {
    let machine = Machine::new();
    let repo = Repo::init(machine.path("repo"));
    repo.commit("Start", &[("main.cob", "")]);
    doctor(&machine)
        .exits(1)
        .says("with no set-up and no build step")
        .says("FAIL  tests: none were found");

    let checks = "checks.lint.run = 'true'\nchecks.test.run = 'python3 -m unittest'";
    repo.write(".reprobot/project.toml", checks);
    let skipped = "import unittest\n@unittest.skip('no database')\nclass A(unittest.TestCase):\n  def test(self): pass";
    for test in ["", "import no_such_module", skipped] {
        repo.commit("Test", &[("test_a.py", test)]);
        doctor(&machine).exits(1).says("Running the check `test`").says("FAIL  tests: none work");
    }
}

#[test]
fn a_blank_page_is_a_fault_that_shows_the_servers_log() {
    let machine = Machine::new();
    let project = "
        checks.test.run = '''agent-browser open about:blank && sleep 3 && echo done && false'''
        areas.web = { serve = 'python3 -m http.server 8000', url = 'http://127.0.0.1:8000' }";
    let page = "<div id=app></div><script src=/bundle.js></script>";
    Repo::init(machine.path("repo"))
        .commit("Start", &[(".reprobot/project.toml", project), ("index.html", page)]);
    let ran =
        doctor(&machine).exits(1).says("the page is blank").says("GET /bundle.js HTTP/1.1\" 404");
    assert!(!ran.says("      done").stdout.contains("blocked"), "Chromium's own connections count");
}
