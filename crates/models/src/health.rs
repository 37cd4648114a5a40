//! What this process has measured of a model, and the order that each policy makes of it.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use reprobot_record::run::Policy;
use tokio::time::Instant;

use crate::model::Model;

/// The weight of the newest call in a moving average.
const RECENCY: f64 = 0.3;

#[derive(Default)]
pub(crate) struct Health(Mutex<Measures>);

/// A model that has not been called counts as instant and flawless, so that it gets measured.
#[derive(Clone, Copy, Default)]
struct Measures {
    seconds: Option<f64>,
    failure_rate: f64,
    cools_until: Option<Instant>,
}

impl Health {
    pub fn succeeded(&self, took: Duration) {
        let mut measures = self.0.lock().unwrap();
        let took = took.as_secs_f64();
        measures.seconds = Some(blend(measures.seconds.unwrap_or(took), took));
        measures.failure_rate = blend(measures.failure_rate, 0.0);
        measures.cools_until = None;
    }

    pub fn failed(&self) {
        let mut measures = self.0.lock().unwrap();
        measures.failure_rate = blend(measures.failure_rate, 1.0);
    }

    /// A run's deadline cut a call short, which shows only that a reply takes longer than that.
    pub fn outlasted(&self, waited: Duration) {
        let seconds = &mut self.0.lock().unwrap().seconds;
        *seconds = Some(seconds.unwrap_or(0.0).max(waited.as_secs_f64()));
    }

    pub fn cool_down(&self, time: Duration) {
        self.0.lock().unwrap().cools_until = Some(Instant::now() + time);
    }

    pub fn is_cooling(&self) -> bool {
        self.measures().cools_until.is_some_and(|until| Instant::now() < until)
    }

    fn measures(&self) -> Measures {
        *self.0.lock().unwrap()
    }
}

fn blend(average: f64, newest: f64) -> f64 {
    average + RECENCY * (newest - average)
}

/// Best first. Equals keep the order of the list.
pub(crate) fn order(models: Vec<Arc<Model>>, policy: Policy) -> Vec<Arc<Model>> {
    // Other runs change the measures, and a sort needs keys that hold still.
    let mut ranked: Vec<_> =
        models.into_iter().map(|model| (demerit(&model, policy), model)).collect();
    ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
    ranked.into_iter().map(|(_, model)| model).collect()
}

fn demerit(model: &Model, policy: Policy) -> f64 {
    let measures = model.health.measures();
    match policy {
        Policy::Priority | Policy::Balanced => 0.0,
        // A run reads far more than it writes.
        Policy::Cheap => {
            model.known_price().map_or(f64::INFINITY, |price| 3.0 * price.input + price.output)
        }
        Policy::Quality => -model.quality,
        Policy::Fast if measures.failure_rate > 0.0 => measures.seconds.unwrap_or(f64::INFINITY),
        Policy::Fast => measures.seconds.unwrap_or(0.0),
        Policy::Reliable => measures.failure_rate,
    }
}
