//! `reprobot init --model`

use serde_json::json;

use crate::support::{Machine, Model, Ran, Reply, Repo};

const FILE: &str = "repo/.reprobot/project.toml";
const NEEDS_A_VARIABLE: &str = "import os, unittest\n\
                                class Test(unittest.TestCase):\n  \
                                  def test_mode(self): os.environ['SHOP_MODE']";

fn init(model: &Model, test: &str) -> (Machine, Ran) {
    let machine = Machine::with_model(model, "");
    Repo::init(machine.path("repo")).commit("Start", &[("a.py", ""), ("test_a.py", test)]);
    let ran = machine.run(&["init", "--repo", "repo", "--model", "local/big"]);
    (machine, ran)
}

fn submit(file: &str) -> Reply {
    Reply::tool("submit_project", json!({"file": file}))
}

#[test]
fn the_model_is_corrected_until_the_tests_run_and_has_no_open_network_or_cache() {
    let elsewhere = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    elsewhere.set_nonblocking(true).unwrap();
    let address = elsewhere.local_addr().unwrap();
    let fetch = format!("curl -m 5 --noproxy '' -x \"$HTTP_PROXY\" http://{address}/");
    let check = "checks.test.run = 'python3 -m unittest'";
    let model = Model::start();
    model.on(
        "setup",
        [
            Reply::bash(&fetch),
            submit("setup = "),
            submit(&format!("setup = '''{fetch} '''\nnetwork.allow = ['127.0.0.1']\n{check}")),
            submit(&format!("env.SHOP_MODE = 'test'\nnetwork.allow = ['example.test']\n{check}")),
        ],
    );
    let (machine, ran) = init(&model, NEEDS_A_VARIABLE);
    ran.exits(0).says("a model wrote it");

    let heard = model.heard("setup");
    for told in ["KeyError: 'SHOP_MODE'", "blocked a connection", "line 1:", "FAIL tests"] {
        assert!(heard.contains(told), "{told} is not in {heard}");
    }
    assert!(elsewhere.accept().is_err() && !machine.path("data/cache").exists());
    assert!(!machine.read(FILE).contains("\nallow"));
    machine.write("operator.toml", "");
    machine.run(&["doctor", "--repo", "repo"]).exits(0).says("passes (tests: 1)");
}

#[test]
fn a_project_that_works_costs_no_call() {
    let model = Model::start();
    init(&model, &NEEDS_A_VARIABLE.replace("SHOP_MODE", "HOME")).1.exits(0);
    assert!(model.requests().is_empty());
}

#[test]
fn a_file_that_does_not_work_is_not_written() {
    let model = Model::start();
    model.on("setup", [submit("checks.test.run = 'echo mine; false'")]);
    let (machine, ran) = init(&model, NEEDS_A_VARIABLE);
    ran.exits(1).says("found no project file that works");
    assert!(!machine.read(FILE).contains("mine"));
}
