//! Group commit: whatever arrives while one transaction is being synced goes into the next.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{mpsc, oneshot};
use tokio::time::timeout;

use crate::database::Database;
use crate::events::{self, NewEvent};
use crate::ledger::{self, Reservation};
use crate::runs::{self, IdempotencyKey, KeyUse, Row};
use crate::spend::{self, Call};
use crate::{Result, board};

const LARGEST_GROUP: usize = 512;
/// How long writes that nobody awaits, such as events, may wait to share an awaited write's sync.
const LINGER: Duration = Duration::from_millis(20);
/// A database that has gone silent must not hold up every later write.
const COMMIT_TIMEOUT: Duration = Duration::from_secs(30);

pub enum Write {
    Run { row: Box<Row>, key: Option<IdempotencyKey> },
    Event(NewEvent),
    Call(Call),
    Reserve { reservation: Reservation, limit: i64 },
    Settle { day: String, difference: i64 },
    Nothing,
}

#[derive(Clone)]
pub enum Answer {
    Done,
    Refused,
    KeyTaken(KeyUse),
}

type Reply = Option<oneshot::Sender<Result<Answer>>>;

#[derive(Clone)]
pub struct Writer(mpsc::UnboundedSender<(Write, Reply)>);

impl Writer {
    pub fn start(database: Arc<Database>, owner: i64) -> Self {
        let (sender, receiver) = mpsc::unbounded_channel();
        tokio::spawn(write_groups(receiver, database, owner));
        Self(sender)
    }

    /// Answers once `write`, and all that was sent before it, is on disk.
    pub async fn commit(&self, write: Write) -> Result<Answer> {
        let (reply, answer) = oneshot::channel();
        _ = self.0.send((write, Some(reply)));
        answer.await.map_err(|_| sqlx::Error::WorkerCrashed)?
    }

    pub fn send(&self, write: Write) {
        _ = self.0.send((write, None));
    }
}

async fn write_groups(
    mut receiver: mpsc::UnboundedReceiver<(Write, Reply)>,
    database: Arc<Database>,
    owner: i64,
) {
    let mut group = Vec::new();
    while receiver.recv_many(&mut group, LARGEST_GROUP).await > 0 {
        _ = timeout(LINGER, gather_until_awaited(&mut receiver, &mut group)).await;
        let (writes, replies): (Vec<_>, Vec<_>) = group.drain(..).unzip();
        let answers = timeout(COMMIT_TIMEOUT, commit(&database, owner, &writes)).await;
        let answers = answers.unwrap_or_else(|elapsed| Err(std::io::Error::from(elapsed).into()));
        if let Err(error) = &answers {
            tracing::warn!("{} writes failed: {error}", writes.len());
        }
        for (index, reply) in replies.into_iter().enumerate() {
            if let Some(reply) = reply {
                let answer = answers.as_ref().map(|answers| answers[index].clone());
                _ = reply.send(answer.map_err(Clone::clone));
            }
        }
    }
}

async fn gather_until_awaited(
    receiver: &mut mpsc::UnboundedReceiver<(Write, Reply)>,
    group: &mut Vec<(Write, Reply)>,
) {
    while group.iter().all(|(_, reply)| reply.is_none())
        && receiver.recv_many(group, LARGEST_GROUP - group.len()).await > 0
    {}
}

/// Rows that machines contend for are locked in one order, so that groups cannot deadlock.
async fn commit(database: &Database, owner: i64, writes: &[Write]) -> Result<Vec<Answer>> {
    let mut answers = vec![Answer::Done; writes.len()];
    let mut transaction = database.begin().await?;

    let mut rows = Vec::new();
    let mut new_events = Vec::new();
    let mut calls = Vec::new();
    let mut days = BTreeMap::<&str, ledger::Changes>::new();
    for (index, write) in writes.iter().enumerate() {
        match write {
            Write::Run { row, key } => rows.push((key, index, &**row)),
            Write::Event(event) => new_events.push(event),
            Write::Call(call) => calls.push(call),
            Write::Reserve { reservation: Reservation { day, amount }, limit } => {
                days.entry(day).or_default().requests.push((index, *amount, *limit));
            }
            Write::Settle { day, difference } => days.entry(day).or_default().settled += difference,
            Write::Nothing => {}
        }
    }

    rows.sort_by_key(|(key, index, _)| (key.as_ref().map(|key| &key.key_sha256), *index));
    let mut latest = HashMap::new();
    for (key, _, row) in rows.iter().copied() {
        let Some(key) = key else {
            latest.insert(&row.id, row);
            continue;
        };
        if runs::take_key(&mut transaction, key, &row.id).await? {
            latest.insert(&row.id, row);
        }
    }
    let latest: Vec<_> = latest.into_values().collect();
    let saved = runs::upsert(&mut transaction, owner, &latest).await?;
    for (key, index, row) in rows {
        answers[index] = match key {
            _ if saved.contains(&row.id) => {
                board::follow(&mut transaction, row).await?;
                Answer::Done
            }
            Some(key) => Answer::KeyTaken(runs::key_use(&mut transaction, key).await?),
            None => Answer::Refused,
        };
    }

    events::insert(&mut transaction, &new_events).await?;
    spend::add(&mut transaction, &calls).await?;
    for (day, changes) in days {
        for index in ledger::apply(&mut transaction, day, changes).await? {
            answers[index] = Answer::Refused;
        }
    }
    transaction.commit().await?;
    Ok(answers)
}
