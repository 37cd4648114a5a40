//! Several machines on one PostgreSQL.

use std::time::Duration;

use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use serde_json::json;
use sqlx::{AssertSqlSafe, Connection, Executor, PgConnection};

use super::deployment::{Deployment, classified, deliver, settled, silence};
use crate::api::request;
use crate::api::server::{Server, eventually};
use crate::github::fake::Fake;
use crate::github::host::Delivery;

struct Database {
    name: String,
    url: String,
    admin: PgConnection,
}

impl Database {
    async fn new() -> Self {
        let server =
            std::env::var("REPROBOT_TEST_POSTGRES").expect("run the tests with scripts/test");
        let name = format!("service_{}", rand::random::<u64>());
        let mut admin = PgConnection::connect(&format!("{server}/postgres")).await.unwrap();
        admin.execute(AssertSqlSafe(format!("CREATE DATABASE {name}"))).await.unwrap();
        Self { url: format!("{server}/{name}"), name, admin }
    }

    /// Changes the database, and cuts every connection to it.
    async fn alter(&mut self, change: &str) {
        let name = &self.name;
        let cut = format!(
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = '{name}'"
        );
        for sql in [format!("ALTER DATABASE {name} {change}"), cut] {
            self.admin.execute(AssertSqlSafe(sql)).await.unwrap();
        }
    }

    /// A server with a data folder of its own, as on another machine.
    async fn server(&self, site: &Deployment, machine: usize) -> Server {
        let mut command = site.command("127.0.0.1:0");
        command.env("REPROBOT_DATA_DIR", site.machine.path(&format!("machine-{machine}")));
        Server::spawn(command.env("REPROBOT_DATABASE_URL", &self.url)).await
    }
}

#[tokio::test]
async fn two_hundred_deliveries_take_effect_once_each_while_servers_are_killed() {
    const ISSUES: usize = 20;
    let (site, database) =
        (Deployment::new(&Fake::start().url, "investigations = 4"), Database::new().await);
    site.model.on("classify", [classified("question").after(Duration::from_millis(200))]);
    let mut servers = vec![database.server(&site, 0).await, database.server(&site, 1).await];
    let issues = [(); ISSUES].map(|()| site.open_issue());
    let mut random = StdRng::seed_from_u64(7);

    let trigger = |issue| site.host.trigger(issue, "mia");
    let command = |issue| site.host.say(issue, "mia", "@reprobot this is as designed");
    let rounds: [(&dyn Fn(u64) -> Delivery, _); 2] =
        [(&trigger, "skipped"), (&command, "by-design")];
    for (round, (act, state)) in rounds.into_iter().enumerate() {
        let deliveries = issues.map(act);
        let mut repeats: Vec<_> = (0..ISSUES * 5).map(|n| n % ISSUES).collect();
        repeats.shuffle(&mut random);
        let mut accepted = 0;
        for (sent, n) in repeats.into_iter().enumerate() {
            let id = format!("{round}-{n}");
            let answer =
                deliver(&servers[random.random_range(..2usize)], &id, &deliveries[n]).await;
            accepted += usize::from(answer.status == 202);
            if sent % 30 == 10 {
                let victim = random.random_range(..2usize);
                drop(servers.remove(victim));
                servers.insert(victim, database.server(&site, victim).await);
            }
        }
        assert_eq!(accepted, ISSUES);

        for issue in issues {
            site.reaches(issue, state).await;
        }
        let runs = settled(&servers[0]).await;
        assert!(
            runs.len() == ISSUES && runs.iter().all(|run| run["state"] == "succeeded"),
            "{runs:#?}"
        );
        assert_eq!(issues.map(|issue| site.comments(issue).len()), [round + 1; ISSUES]);
    }
}

#[tokio::test]
async fn a_database_that_is_down_or_takes_no_writes_gives_503_and_loses_no_live_run() {
    let (site, mut database) = (Deployment::new(&Fake::start().url, ""), Database::new().await);
    site.model.on("classify", [silence(), classified("question")]);
    let (owner, other) = (database.server(&site, 0).await, database.server(&site, 1).await);
    deliver(&owner, "live", &site.host.trigger(site.open_issue(), "mia")).await;
    site.is_called("classify", 1).await;
    let delivery = site.host.trigger(site.open_issue(), "mia");

    for (harm, mend) in [
        ("ALLOW_CONNECTIONS false", "ALLOW_CONNECTIONS true"),
        ("SET default_transaction_read_only = on", "RESET default_transaction_read_only"),
    ] {
        database.alter(harm).await;
        assert_eq!(deliver(&other, "late", &delivery).await.status, 503);
        assert_eq!(other.triage(&request(json!({"dryRun": true}))).await.status, 503);
        assert_eq!(other.get("/healthz").await.status, 503);
        database.alter(mend).await;
    }

    let is_taken = async || (deliver(&other, "late", &delivery).await.status == 202).then_some(());
    eventually("the server to recover", is_taken).await;
    site.reaches(2, "skipped").await;
    // A new process looks for the dead before it listens.
    let third = database.server(&site, 2).await;
    assert_eq!(third.runs("state=running&issueNumber=1").await.len(), 1);
    assert_eq!(site.calls("classify"), 2, "the live run was started again");
    let password = url::Url::parse(&database.url).unwrap().password().unwrap().to_owned();
    assert!(!other.log().contains(&password));
}
