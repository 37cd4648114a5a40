//! The folder of evidence that an investigation leaves.

#[cfg(test)]
mod tests;

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use reprobot_record::findings::{Attachments, FIX_PATCH, REPRO_PATCH};
use reprobot_record::run::RunRecord;
use reprobot_record::{render, report};

const RECORD: &str = "run.json";
const REPORT: &str = "report.md";
const SCREENSHOTS: &str = "screenshots";
const MAX_MEGABYTES: u64 = 200;

#[derive(Clone, Debug, PartialEq)]
pub struct Bundle {
    pub record: RunRecord,
    pub attachments: Attachments,
}

#[derive(Debug, thiserror::Error)]
pub enum BundleError {
    #[error("{} holds no {RECORD}; name the folder that `reprobot investigate --out` wrote", .0.display())]
    Missing(PathBuf),
    #[error("{}: {error}", path.display())]
    Io { path: PathBuf, error: io::Error },
    #[error("{} is no part of a bundle, and would be lost; name another folder", .0.display())]
    InTheWay(PathBuf),
    #[error("{0} is a link or a special file, which a bundle never holds")]
    NotAFile(String),
    #[error("{0} takes the bundle past its limit of {MAX_MEGABYTES} MB")]
    TooLarge(String),
    #[error("{RECORD} is not a run record: {0}")]
    BadRecord(String),
    #[error("{0:?} is not a name that a bundle may hold")]
    BadName(String),
    #[error("{0} is not a PNG or JPEG image")]
    NotAnImage(String),
}

impl Bundle {
    /// Fails if `dir` holds no bundle, but has a file of someone's under one of a bundle's names.
    pub fn require_room(dir: &Path) -> Result<(), BundleError> {
        let paths = [RECORD, REPORT, REPRO_PATCH, FIX_PATCH].map(|name| dir.join(name));
        match paths.into_iter().find(|path| path.exists()) {
            Some(path) if Folder::at(dir).record().is_err() => Err(BundleError::InTheWay(path)),
            _ => Ok(()),
        }
    }

    /// Writes the bundle into `dir`. Of what was there, only an older bundle's files go.
    pub fn write(&self, dir: &Path) -> Result<(), BundleError> {
        let is_known = |name: &str| matches!(name, REPRO_PATCH | FIX_PATCH) || is_screenshot(name);
        if let Some(name) = self.attachments.keys().find(|name| !is_known(name)) {
            return Err(BundleError::BadName(name.clone()));
        }
        Self::require_room(dir)?;
        let older = Folder::at(dir).record().ok();
        let stale = older.iter().flat_map(screenshots).filter(|name| is_screenshot(name));
        for name in stale.chain([REPRO_PATCH, FIX_PATCH]) {
            remove(&dir.join(name))?;
        }

        let record = serde_json::to_string_pretty(&self.record).expect("a record is plain data");
        put(&dir.join(RECORD), format!("{record}\n").as_bytes())?;
        put(&dir.join(REPORT), render::report(&self.record, &self.attachments).as_bytes())?;
        self.attachments.iter().try_for_each(|(name, bytes)| put(&dir.join(name), bytes))
    }

    /// Reads a bundle that anyone may have made: the record, its patches and its screenshots.
    pub fn read(dir: &Path) -> Result<Self, BundleError> {
        let mut folder = Folder::at(dir);
        let record = folder.record()?;
        let mut attachments = Attachments::new();
        for name in [REPRO_PATCH, FIX_PATCH] {
            attachments.extend(folder.file(name)?.map(|patch| (name.to_owned(), patch)));
        }
        for name in screenshots(&record) {
            attachments.extend(folder.screenshot(name)?.map(|image| (name.to_owned(), image)));
        }
        Ok(Self { record, attachments })
    }
}

fn screenshots(record: &RunRecord) -> impl Iterator<Item = &str> {
    let pictures = record.findings().into_iter().flat_map(|findings| &findings.pictures);
    pictures.map(|picture| picture.file.as_str())
}

fn is_screenshot(name: &str) -> bool {
    let Some((SCREENSHOTS, file)) = name.split_once('/') else { return false };
    let extension = file.rsplit_once('.').map(|(_, extension)| extension.to_ascii_lowercase());
    matches!(extension.as_deref(), Some("png" | "jpg" | "jpeg"))
        && !file.contains(|c: char| c.is_control() || matches!(c, '/' | '\\'))
}

/// Reads plain files, up to a limit on them all.
struct Folder<'a> {
    dir: &'a Path,
    room: u64,
}

impl<'a> Folder<'a> {
    fn at(dir: &'a Path) -> Self {
        Self { dir, room: MAX_MEGABYTES * 1_000_000 }
    }

    fn record(&mut self) -> Result<RunRecord, BundleError> {
        let bytes = self.file(RECORD)?.ok_or_else(|| BundleError::Missing(self.dir.into()))?;
        let text = report::decode(&bytes).map_err(|why| BundleError::BadRecord(why.to_string()))?;
        serde_json::from_str(&text).map_err(|why| BundleError::BadRecord(why.to_string()))
    }

    fn screenshot(&mut self, name: &str) -> Result<Option<Vec<u8>>, BundleError> {
        if !is_screenshot(name) {
            return Err(BundleError::BadName(name.into()));
        }
        if self.dir.join(SCREENSHOTS).is_symlink() {
            return Err(BundleError::NotAFile(SCREENSHOTS.into()));
        }
        match self.file(name)? {
            Some(image)
                if !image.starts_with(b"\x89PNG") && !image.starts_with(b"\xff\xd8\xff") =>
            {
                Err(BundleError::NotAnImage(name.into()))
            }
            image => Ok(image),
        }
    }

    fn file(&mut self, name: &str) -> Result<Option<Vec<u8>>, BundleError> {
        let path = self.dir.join(name);
        let metadata = match path.symlink_metadata() {
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                return Ok(None);
            }
            metadata => metadata.map_err(at(&path))?,
        };
        if !metadata.is_file() {
            return Err(BundleError::NotAFile(name.into()));
        }
        let size = metadata.len();
        self.room =
            self.room.checked_sub(size).ok_or_else(|| BundleError::TooLarge(name.into()))?;
        let mut bytes = Vec::new();
        File::open(&path)
            .and_then(|file| file.take(size).read_to_end(&mut bytes))
            .map_err(at(&path))?;
        Ok(Some(bytes))
    }
}

/// Replaces the file, so that a link in its place is not written through.
fn put(path: &Path, bytes: &[u8]) -> Result<(), BundleError> {
    path.parent().map_or(Ok(()), fs::create_dir_all).map_err(at(path))?;
    remove(path)?;
    fs::write(path, bytes).map_err(at(path))
}

fn remove(path: &Path) -> Result<(), BundleError> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        result => result.map_err(at(path)),
    }
}

fn at(path: &Path) -> impl FnOnce(io::Error) -> BundleError {
    move |error| BundleError::Io { path: path.into(), error }
}
