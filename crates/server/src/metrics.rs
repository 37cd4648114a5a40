//! Prometheus metrics. Counters cover this process; gauges of spend and jobs cover the whole store.

use prometheus::{CounterVec, Gauge, HistogramOpts, HistogramVec, Opts, Registry, TextEncoder};
use reprobot_record::run::RunRecord;

const BUCKET_SECONDS: [f64; 9] = [0.1, 0.5, 2.0, 5.0, 15.0, 60.0, 300.0, 900.0, 3600.0];
const LABELS: [&str; 2] = ["mode", "state"];

pub struct Metrics {
    runs: CounterVec,
    tokens: CounterVec,
    cost_usd: CounterVec,
    seconds: HistogramVec,
}

/// A gauge's value at the time of a scrape.
pub struct Reading {
    pub name: &'static str,
    pub help: &'static str,
    pub value: f64,
}

impl Metrics {
    pub fn new() -> prometheus::Result<Self> {
        let counter = |name, help| CounterVec::new(Opts::new(name, help), &LABELS);
        let seconds = HistogramOpts::new("run_seconds", "How long the ended runs took.");
        Ok(Self {
            runs: counter("runs_total", "Runs that ended.")?,
            tokens: counter("tokens_total", "Tokens that the ended runs used.")?,
            cost_usd: counter("cost_usd_total", "The known cost of the ended runs.")?,
            seconds: HistogramVec::new(seconds.buckets(BUCKET_SECONDS.into()), &LABELS)?,
        })
    }

    pub fn count(&self, run: &RunRecord) {
        let (labels, used) = ([run.mode.to_string(), run.state.to_string()], &run.accounting);
        self.runs.with_label_values(&labels).inc();
        self.tokens.with_label_values(&labels).inc_by(used.total_tokens.unwrap_or(0) as f64);
        self.cost_usd.with_label_values(&labels).inc_by(used.cost_usd.unwrap_or(0.0).max(0.0));
        self.seconds.with_label_values(&labels).observe(used.runtime_ms as f64 / 1000.0);
    }

    /// Each scrape has its own registry, so a gauge that could not be read is absent, not stale.
    pub fn render(&self, readings: &[Reading]) -> prometheus::Result<String> {
        let registry = Registry::new_custom(Some("reprobot".into()), None)?;
        for counter in [&self.runs, &self.tokens, &self.cost_usd] {
            registry.register(Box::new(counter.clone()))?;
        }
        registry.register(Box::new(self.seconds.clone()))?;
        for &Reading { name, help, value } in readings {
            let gauge = Gauge::new(name, help)?;
            gauge.set(value);
            registry.register(Box::new(gauge))?;
        }
        TextEncoder::new().encode_to_string(&registry.gather())
    }
}
