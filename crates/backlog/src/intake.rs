//! From the entries of an export to the issues of one repository.

use std::collections::{BTreeMap, BTreeSet};

use reprobot_record::report::{Report, ReportError};

#[derive(Debug, Default)]
pub struct Intake {
    /// By number.
    pub reports: BTreeMap<u64, Report>,
    /// `owner/name`
    pub repository: Option<String>,
    pub labels: BTreeSet<String>,
    /// A message for each entry that cannot be used.
    pub refused: Vec<String>,
}

impl Intake {
    /// Pull requests are left out. Of two entries with one number, the later counts.
    pub fn of(entries: Vec<Result<Report, ReportError>>) -> Self {
        let mut intake = Self { repository: most_named(&entries), ..Self::default() };
        for (entry, place) in entries.into_iter().zip(1..) {
            if let Err(why) = entry.map_err(|error| error.to_string()).and_then(|it| intake.add(it))
            {
                intake.refused.push(format!("entry {place}: {why}"));
            }
        }
        intake
    }

    fn add(&mut self, report: Report) -> Result<(), String> {
        let number = report.number.ok_or("it has no `number`")?;
        if let (Some(own), Some(named)) = (&self.repository, &report.repository)
            && !own.eq_ignore_ascii_case(named)
        {
            return Err(format!("it is an issue of {named}, and the others are of {own}"));
        }
        if !report.url.as_ref().is_some_and(|url| url.ends_with(&format!("/pull/{number}"))) {
            self.labels.extend(report.labels.iter().cloned());
            self.reports.insert(number, report);
        }
        Ok(())
    }
}

fn most_named(entries: &[Result<Report, ReportError>]) -> Option<String> {
    let mut counts = BTreeMap::<_, usize>::new();
    for name in entries.iter().flatten().filter_map(|report| report.repository.as_ref()) {
        *counts.entry(name).or_default() += 1;
    }
    counts.into_iter().max_by_key(|(_, count)| *count).map(|(name, _)| name.clone())
}
