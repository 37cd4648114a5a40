use jiff::Timestamp;
use reprobot_record::findings::{Findings, Moment, Picture};
use reprobot_record::run::{Mode, RunResult};
use tempfile::TempDir;

use super::*;

const SHOT: &str = "screenshots/empty cart.png";

fn bundle(names: &[&str]) -> Bundle {
    let pictures = names.iter().filter(|name| !name.ends_with(".patch")).map(|name| Picture {
        file: (*name).into(),
        description: Default::default(),
        moment: Moment::Before,
    });
    let findings = Findings { pictures: pictures.collect(), ..Findings::default() };
    let mut record = RunRecord::accepted("run-1".into(), Mode::Investigate, Timestamp::UNIX_EPOCH);
    record.result = Some(RunResult::Investigation(Box::new(findings)));
    let attachments = names.iter().map(|name| ((*name).into(), b"\x89PNG\r\n".into())).collect();
    Bundle { record, attachments }
}

fn written() -> TempDir {
    let dir = TempDir::new().unwrap();
    bundle(&[REPRO_PATCH, FIX_PATCH, SHOT]).write(dir.path()).unwrap();
    dir
}

#[test]
fn a_bundle_reads_back_as_it_was_written() {
    let dir = written();
    fs::write(dir.path().join("hook.sh"), "not part of it").unwrap();
    assert_eq!(Bundle::read(dir.path()).unwrap(), bundle(&[REPRO_PATCH, FIX_PATCH, SHOT]));
}

#[test]
fn a_newer_bundle_removes_the_older_ones_files_and_no_others() {
    let dir = written();
    let mine = ["notes.txt", "screenshots/holiday.png"];
    for name in mine {
        fs::write(dir.path().join(name), "mine").unwrap();
    }
    bundle(&[REPRO_PATCH]).write(dir.path()).unwrap();

    let exists = |name: &str| dir.path().join(name).exists();
    assert!(!exists(FIX_PATCH) && !exists(SHOT));
    assert!(exists(REPRO_PATCH) && mine.into_iter().all(exists));
}

#[test]
fn names_outside_the_bundle_are_neither_written_nor_read() {
    for name in ["../up.png", "screenshots/../../up.png", "/etc/up.png", "screenshots/page.html"] {
        let dir = TempDir::new().unwrap();
        let hostile = bundle(&[name]);
        assert!(matches!(hostile.write(dir.path()), Err(BundleError::BadName(_))), "{name}");
        Bundle { attachments: Attachments::new(), ..hostile }.write(dir.path()).unwrap();
        assert!(matches!(Bundle::read(dir.path()), Err(BundleError::BadName(_))), "{name}");
    }
}

#[cfg(unix)]
#[test]
fn links_are_refused() {
    for name in [RECORD, FIX_PATCH, SHOT, SCREENSHOTS] {
        let dir = written();
        fs::rename(dir.path().join(name), dir.path().join("elsewhere")).unwrap();
        std::os::unix::fs::symlink(dir.path().join("elsewhere"), dir.path().join(name)).unwrap();
        assert!(matches!(Bundle::read(dir.path()), Err(BundleError::NotAFile(_))), "{name}");
    }
}

#[test]
fn a_damaged_bundle_is_refused_with_the_cause() {
    let refusal = |name: &str, size: u64| {
        let dir = written();
        File::create(dir.path().join(name)).unwrap().set_len(size).unwrap();
        Bundle::read(dir.path()).unwrap_err().to_string()
    };
    assert!(refusal(RECORD, 0).contains("not a run record"));
    assert!(refusal(SHOT, 10).contains("not a PNG"));
    assert!(refusal(FIX_PATCH, 1 << 30).contains("limit of 200 MB"));
    assert!(matches!(Bundle::read(TempDir::new().unwrap().path()), Err(BundleError::Missing(_))));
}
