//! A command's output, copied from its pipe to a file in fixed memory.
//!
//! The command cannot simply be given the file: `> /dev/stderr` would reopen and truncate it.

use std::fs::{self, File};
use std::io::{self, ErrorKind, PipeReader, PipeWriter, Read, Write};
use std::os::unix::fs::FileExt;

use rustix::fs::{OFlags, fcntl_setfl};

const FOLDER: &str = "/tmp/output";
const FLOOD_BYTES: u64 = 256 << 20;

pub struct Log {
    pub path: String,
    /// `None` once every writer has gone.
    pub pipe: Option<PipeReader>,
    file: Option<File>,
    length: u64,
}

impl Log {
    pub fn new(number: u32) -> io::Result<(Self, PipeWriter)> {
        let (pipe, writer) = io::pipe()?;
        fcntl_setfl(&pipe, OFlags::NONBLOCK)?;
        let path = format!("{FOLDER}/{number}.log");
        // Commands can empty /tmp, or put something in the way.
        let file = fs::create_dir_all(FOLDER)
            .and_then(|()| File::create_new(&path))
            .or_else(|_| tempfile::tempfile_in("/dev/shm"));
        Ok((Self { path, pipe: Some(pipe), file: file.ok(), length: 0 }, writer))
    }

    /// Copies what is waiting, but no more than a pipe can hold, so that a flood cannot starve the caller.
    pub fn pump(&mut self) {
        let mut buffer = [0; 64 << 10];
        for _ in 0..16 {
            match self.pipe.as_ref().map(|mut pipe| pipe.read(&mut buffer)) {
                Some(Ok(count @ 1..)) => self.append(&buffer[..count]),
                Some(Err(error)) if error.kind() == ErrorKind::WouldBlock => return,
                _ => return self.pipe = None,
            }
        }
    }

    fn append(&mut self, bytes: &[u8]) {
        if self.file.as_mut().is_some_and(|file| file.write_all(bytes).is_ok()) {
            self.length += bytes.len() as u64;
        }
    }

    pub fn is_flooded(&self) -> bool {
        self.length > FLOOD_BYTES
    }

    /// The first and last bytes, `keep` in all, and the count of those between.
    pub fn ends(&self, keep: u64) -> (Vec<u8>, u64) {
        let kept = self.length.min(keep);
        let mut bytes = vec![0; kept as usize];
        let (head, tail) = bytes.split_at_mut(kept as usize / 2);
        if let Some(file) = &self.file {
            // A command that truncates its own log only loses its own output.
            let _ = file.read_exact_at(head, 0);
            let _ = file.read_exact_at(tail, self.length - tail.len() as u64);
        }
        (bytes, self.length - kept)
    }
}
