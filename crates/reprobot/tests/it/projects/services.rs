//! A real PostgreSQL and Redis, inside the sandbox.

use std::net::TcpListener;

use crate::support::{Machine, Repo};

const DOCTOR: &[&str] = &["doctor", "--repo", "repo"];

#[test]
fn every_command_starts_from_what_set_up_left_and_none_meets_the_hosts_own_server() {
    let of_the_host = TcpListener::bind("127.0.0.1:0").unwrap();
    of_the_host.set_nonblocking(true).unwrap();
    let port = of_the_host.local_addr().unwrap().port();
    let check = r#"'''
        psql "$DB" -c 'insert into items values (2)'
        [ "$(psql "$DB" -Atc 'select sum(n) from items')" = 3 ]
        [ "$(redis-cli incr visits)" = 2 ]
        curl --fail --silent http://localhost:8123/a.txt | grep served
    '''"#;
    let project = format!(
        r#"
        setup = "psql $DB -c 'create table items as select 1 n' && redis-cli set visits 1"
        env.DB = "postgres://app:secret@localhost:{port}/shop"
        checks.first.run = {check}
        checks.second.run = {check}
        [services]
        files = {{ run = "python3 -m http.server $PORT", port = 8123 }}
        cache.use = "redis"
        [services.db]
        use = "postgresql"
        port = {port}
        env = {{ POSTGRES_USER = "app", POSTGRES_PASSWORD = "secret", POSTGRES_DB = "shop" }}"#
    );
    let machine = Machine::new();
    Repo::init(machine.path("repo"))
        .commit("Start", &[(".reprobot/project.toml", &project), ("a.txt", "served")]);
    machine.run(DOCTOR).exits(0).says("ok    check first").says("ok    check second");
    assert!(of_the_host.accept().is_err());
}

#[test]
fn a_crash_that_needs_the_database_of_the_ci_is_reproduced_and_replayed() {
    let workflow = "
jobs:
  test:
    services:
      db: {image: 'postgres:16', env: {POSTGRES_PASSWORD: secret}}
    env: {DATABASE_URL: 'postgres://postgres:secret@db/postgres'}
    steps:
      - run: psql $DATABASE_URL -c 'create table items (n int)'
      - run: python -m unittest";
    let source = "import os, subprocess\n\
                  def total():\n  \
                    query = ['psql', os.environ['DATABASE_URL'], '-Atc', 'select sum(n) from items']\n  \
                    return int(subprocess.check_output(query).strip())";
    let machine = Machine::new();
    Repo::init(machine.path("repo"))
        .commit("Start", &[(".github/workflows/ci.yml", workflow), ("shop.py", source)]);
    let error = "ValueError: invalid literal for int() with base 10: b''";
    machine.write(
        "issue.md",
        format!("# No total\n```python\nimport shop\nshop.total()\n```\n{error}"),
    );
    let run = machine.run(&["investigate", "issue.md", "--repo", "repo", "--json", "--out", "out"]);
    assert_eq!(run.exits(0).json()["result"]["outcome"], "reproduced");
    assert!(machine.read("out/report.md").contains("It needs postgresql 16"));
    machine.run(&["replay", "out", "--repo", "repo"]).exits(1).says("present");
}

#[test]
fn a_service_that_will_not_start_fails_the_run_and_is_not_put_on_the_reporter() {
    let machine = Machine::new();
    let project = "services.queue = { run = 'echo no such queue; sleep 0.1', port = 8123 }";
    Repo::init(machine.path("repo"))
        .commit("Start", &[(".reprobot/project.toml", project), ("a.py", "")]);
    machine
        .run(DOCTOR)
        .exits(1)
        .says("mend [services.queue] in .reprobot/project.toml")
        .says("no such queue");

    machine.write("issue.md", "# It crashes\n```python\nimport a\na.b()\n```\nKeyError: 'c'");
    let run = machine.run(&["investigate", "issue.md", "--repo", "repo", "--json"]).json();
    assert_eq!(run["result"]["outcome"], "failed", "{run:#}");
}

#[test]
fn a_bug_is_not_called_absent_where_no_test_works() {
    for (test, outcome) in [("os.environ['NO_SUCH_SERVICE']", "failed"), ("pass", "skipped")] {
        let machine = Machine::new();
        let test =
            format!("import os, unittest\nclass A(unittest.TestCase):\n  def test(self): {test}");
        Repo::init(machine.path("repo")).commit("Start", &[("a.py", ""), ("test_a.py", &test)]);
        machine.write("issue.md", "# It crashes\n```python\nimport a\na.b()\n```\nKeyError: 'c'");
        let run = machine.run(&["investigate", "issue.md", "--repo", "repo", "--json"]).json();
        assert_eq!(run["result"]["outcome"], outcome, "{run:#}");
    }
}
