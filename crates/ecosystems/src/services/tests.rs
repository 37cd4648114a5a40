use super::Engine;
use crate::detect::tests::of;

const WORKFLOW: &str = "
env: {TOKEN: '${{ secrets.TOKEN }}', PG: 15}
jobs:
  lint:
    steps: [{run: ruff check}]
  test:
    services:
      postgres:
        image: pgvector/pgvector:pg${{ env.PG }}
        env: {POSTGRES_PASSWORD: postgres}
        ports: ['5433:5432']
      cache: {image: 'redis:7-alpine', ports: [6379/tcp]}
      search: {image: 'elasticsearch:8'}
    env:
      DATABASE_URL: postgres://postgres:postgres@postgres:5433/postgres
      OTHER_URL: postgres://postgres:postgres@localhost/postgres
    steps:
      - run: |
          sudo apt-get install psql -y
          psql -h postgres -c 'create database a'
          python manage.py migrate
      - run: pytest
        env:
          REDIS_HOST: cache
          REDIS_PORT: ${{ job.services.cache.ports[6379] }}";

#[test]
fn the_test_job_gives_its_services_its_variables_and_its_migrations() {
    let detected = of(&[("a.py", ""), (".github/workflows/ci.yml", WORKFLOW)]);
    let project = detected.project;
    let tools = project.all_tools();
    assert_eq!(tools["postgresql"].to_string(), "15");
    assert_eq!(tools["redis-server"].to_string(), ">=7");
    assert!(tools.contains_key("pgvector"));
    assert_eq!(project.services["postgres"].port(), Some(5433));
    assert_eq!(project.services["postgres"].env["POSTGRES_PASSWORD"], "postgres");

    assert_eq!(project.env["DATABASE_URL"], "postgres://postgres:postgres@127.0.0.1:5433/postgres");
    assert_eq!(project.env["OTHER_URL"], "postgres://postgres:postgres@localhost/postgres");
    assert_eq!([&project.env["REDIS_HOST"], &project.env["REDIS_PORT"]], ["127.0.0.1", "6379"]);
    assert!(!project.env.contains_key("TOKEN"));

    let setup = project.setup.unwrap();
    assert!(setup.contains("psql -h 127.0.0.1 -c") && setup.contains("manage.py migrate"));
    assert!(!setup.contains("sudo"));
    assert!(detected.advice.iter().any(|advice| advice.contains("under [services.search]")));
}

#[test]
fn a_compose_file_serves_when_the_ci_has_no_services() {
    let compose = "
services:
  web:
    build: .
    environment: ['STORE=mysql://app@db/shop', 'DB_NAME=${NAME:-shop}', 'MODE=production']
  beta: {image: 'mysql:10', profiles: [beta]}
  db:
    image: mysql:5.7
    ports: ['13306:3306']
    environment: {MYSQL_DATABASE: shop, MYSQL_PASSWORD: '${SECRET}'}";
    let project = of(&[("a.py", ""), ("docker-compose.yml", compose)]).project;
    let db = &project.services["db"];
    assert_eq!((db.engine, db.port()), (Some(Engine::Mysql), Some(3306)));
    assert_eq!(Vec::from_iter(db.env.keys()), ["MYSQL_DATABASE"]);
    assert_eq!(project.env["STORE"], "mysql://app@127.0.0.1/shop");
    assert_eq!(project.env["DB_NAME"], "shop");
    assert!(!project.env.contains_key("MODE"));
}

#[test]
fn a_step_can_start_a_service_and_name_the_tests() {
    let workflow = "
jobs:
  build:
    steps:
      - {uses: someone/setup-postgres@v1, with: {database: shop}}
      - run: sudo apt-get install -y redis-server libmysqlclient-dev
      - run: python run_tests.py";
    let project = of(&[("a.py", ""), (".github/workflows/ci.yml", workflow)]).project;
    assert_eq!(Vec::from_iter(project.services.keys()), ["postgres", "redis"]);
    assert_eq!(project.services["postgres"].env["POSTGRES_DB"], "shop");
    assert_eq!(project.checks["test"].run, "python run_tests.py");
}

#[test]
fn travis_lists_its_services_and_variables() {
    let travis = "services: [postgresql, docker]\nenv: ['PGUSER=postgres PGDATABASE=shop']";
    let project = of(&[("a.py", ""), (".travis.yml", travis)]).project;
    assert_eq!(Vec::from_iter(project.services.keys()), ["postgres"]);
    assert_eq!(project.env["PGDATABASE"], "shop");
}

#[test]
fn the_projects_own_workflow_comes_before_one_that_tests_a_dependant() {
    let job = |image| {
        format!("jobs: {{a: {{services: {{db: {{image: {image}}}}}, steps: [run: pytest]}}}}")
    };
    let (theirs, ours) = (job("mysql"), job("postgres"));
    let files = [
        ("a.py", ""),
        (".github/workflows/django.yml", &*theirs),
        (".github/workflows/test.yml", &*ours),
    ];
    assert!(of(&files).project.all_tools().contains_key("postgresql"));
}
