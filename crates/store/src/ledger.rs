//! The daily limit, kept across processes and machines.
//!
//! A reservation counts as spent until it is settled. If its process dies it stays spent, which
//! is right: the provider may have billed the call.

use jiff::Timestamp;

use crate::database::{Transaction, day, to_nanos, to_usd};
use crate::writer::{Answer, Write};
use crate::{Result, Store};

#[derive(Clone, Debug)]
pub struct Reservation {
    pub(crate) day: String,
    pub(crate) amount: i64,
}

impl Store {
    /// Sets `usd` aside, unless that would take today (UTC) past `limit_usd`.
    pub async fn reserve(&self, usd: f64, limit_usd: f64) -> Result<Option<Reservation>> {
        let reservation = Reservation { day: day(Timestamp::now()), amount: to_nanos(usd) };
        let write = Write::Reserve { reservation: reservation.clone(), limit: to_nanos(limit_usd) };
        Ok(matches!(self.writer.commit(write).await?, Answer::Done).then_some(reservation))
    }

    /// Replaces a reservation with what the call cost. Any later `save` waits for the change.
    pub fn settle(&self, Reservation { day, amount }: Reservation, actual_usd: f64) {
        self.writer.send(Write::Settle { day, difference: to_nanos(actual_usd) - amount });
    }

    /// What counts against today's limit.
    pub async fn committed_today_usd(&self) -> Result<f64> {
        let query = sqlx::query_scalar("SELECT committed FROM ledger WHERE day = $1");
        let row = query.bind(day(Timestamp::now())).fetch_optional(&self.database.reads).await?;
        Ok(to_usd(row.unwrap_or(0)))
    }
}

/// What one group of writes asks of one day.
#[derive(Default)]
pub struct Changes {
    pub settled: i64,
    /// The write's index, its amount and its limit.
    pub requests: Vec<(usize, i64, i64)>,
}

/// Returns the indexes of the requests that do not fit.
pub async fn apply(
    transaction: &mut Transaction,
    day: &str,
    changes: Changes,
) -> Result<Vec<usize>> {
    let asked: i64 = changes.requests.iter().map(|(_, amount, _)| amount).sum();
    // Everything is added first, which locks the row; what does not fit is then taken back.
    let mut committed = add(transaction, day, changes.settled + asked).await? - asked;
    let (mut refused, mut excess) = (Vec::new(), 0);
    for (index, amount, limit) in changes.requests {
        if committed + amount <= limit {
            committed += amount;
        } else {
            refused.push(index);
            excess += amount;
        }
    }
    if excess > 0 {
        add(transaction, day, -excess).await?;
    }
    Ok(refused)
}

async fn add(transaction: &mut Transaction, day: &str, amount: i64) -> Result<i64> {
    let sql = "INSERT INTO ledger VALUES ($1, $2) ON CONFLICT (day) \
               DO UPDATE SET committed = ledger.committed + $2 RETURNING committed";
    Ok(sqlx::query_scalar(sql).bind(day).bind(amount).fetch_one(&mut **transaction).await?)
}
