//! Prometheus metrics. Counters cover this process; gauges of spend and jobs cover the whole store.

use std::collections::BTreeMap;
use std::sync::Mutex;

use reprobot_record::run::RunRecord;

const BUCKET_SECONDS: [f64; 10] =
    [0.1, 0.5, 2.0, 5.0, 15.0, 60.0, 300.0, 900.0, 3600.0, f64::INFINITY];

/// By mode and state.
#[derive(Default)]
pub struct Metrics(Mutex<BTreeMap<(String, String), Ended>>);

#[derive(Default)]
struct Ended {
    runs: f64,
    seconds: f64,
    within: [f64; BUCKET_SECONDS.len()],
    tokens: f64,
    cost_usd: f64,
}

pub struct Gauge {
    pub name: &'static str,
    pub help: &'static str,
    pub value: f64,
}

impl Metrics {
    pub fn count(&self, run: &RunRecord) {
        let seconds = run.accounting.runtime_ms as f64 / 1000.0;
        let mut all = self.0.lock().unwrap();
        let ended = all.entry((run.mode.to_string(), run.state.to_string())).or_default();
        ended.runs += 1.0;
        ended.seconds += seconds;
        ended.tokens += run.accounting.total_tokens.unwrap_or(0) as f64;
        ended.cost_usd += run.accounting.cost_usd.unwrap_or(0.0);
        for (within, bound) in ended.within.iter_mut().zip(BUCKET_SECONDS) {
            *within += f64::from(seconds <= bound);
        }
    }

    pub fn render(&self, gauges: &[Gauge]) -> String {
        let all = self.0.lock().unwrap();
        let series = || {
            all.iter()
                .map(|((mode, state), ended)| (format!("mode=\"{mode}\",state=\"{state}\""), ended))
        };
        let head = |name, kind, help| {
            format!("# HELP reprobot_{name} {help}\n# TYPE reprobot_{name} {kind}\n")
        };
        let counter = |name, help, value: fn(&Ended) -> f64| {
            let lines =
                series().map(|(labels, it)| format!("reprobot_{name}{{{labels}}} {}\n", value(it)));
            head(name, "counter", help) + &lines.collect::<String>()
        };

        let mut text = counter("runs_total", "Runs that ended.", |ended| ended.runs);
        text += &counter("tokens_total", "Tokens that they used.", |ended| ended.tokens);
        text += &counter("cost_usd_total", "Their known cost.", |ended| ended.cost_usd);
        text += &head("run_seconds", "histogram", "How long they took.");
        for (labels, ended) in series() {
            for (within, bound) in ended.within.iter().zip(BUCKET_SECONDS) {
                let bound = if bound.is_finite() { bound.to_string() } else { "+Inf".into() };
                text +=
                    &format!("reprobot_run_seconds_bucket{{{labels},le=\"{bound}\"}} {within}\n");
            }
            text += &format!("reprobot_run_seconds_sum{{{labels}}} {}\n", ended.seconds);
            text += &format!("reprobot_run_seconds_count{{{labels}}} {}\n", ended.runs);
        }
        for Gauge { name, help, value } in gauges {
            text += &format!("{}reprobot_{name} {value}\n", head(name, "gauge", help));
        }
        text
    }
}
