//! The checkpoint file: a header, the contents and a checksum, replaced atomically.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use crate::CheckpointFault;

const MAGIC: [u8; 8] = *b"mc-ckpt\n";
const VERSION: u32 = 1;
/// The magic, the version and the length of the contents.
const HEADER: usize = 8 + 4 + 8;
const CHECKSUM: usize = 4;

/// The contents of the file at `path`, or `None` if there is no file.
pub(super) fn read(path: &Path) -> Result<Option<Vec<u8>>, CheckpointFault> {
    let failed = |error: io::Error| CheckpointFault::Read {
        reason: error.to_string(),
    };
    let mut file = match File::open(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        opened => opened.map_err(failed)?,
    };
    // The magic first, so that somebody's large data file is not read whole.
    let mut bytes = Vec::new();
    Read::by_ref(&mut file)
        .take(MAGIC.len() as u64)
        .read_to_end(&mut bytes)
        .map_err(failed)?;
    if !MAGIC.starts_with(&bytes) {
        return Err(CheckpointFault::NotACheckpoint);
    }
    file.read_to_end(&mut bytes).map_err(failed)?;
    check(&bytes)?;
    bytes.truncate(bytes.len() - CHECKSUM);
    bytes.drain(..HEADER);
    Ok(Some(bytes))
}

fn check(bytes: &[u8]) -> Result<(), CheckpointFault> {
    let (found, framing) = (bytes.len() as u64, (HEADER + CHECKSUM) as u64);
    let Some((&[.., v0, v1, v2, v3], rest)) =
        bytes.split_first_chunk::<12>().filter(|_| found >= framing)
    else {
        return Err(CheckpointFault::Truncated {
            found,
            expected: framing,
        });
    };
    let version = u32::from_le_bytes([v0, v1, v2, v3]);
    if version > VERSION {
        return Err(CheckpointFault::NewerFormat {
            found: version,
            known: VERSION,
        });
    }
    let expected = rest
        .first_chunk()
        .map_or(0, |length| u64::from_le_bytes(*length))
        .saturating_add(framing);
    if found < expected {
        return Err(CheckpointFault::Truncated { found, expected });
    }
    let (checked, checksum) = bytes.split_at(bytes.len() - CHECKSUM);
    if found > expected || checksum != crc32fast::hash(checked).to_le_bytes() {
        return Err(CheckpointFault::Altered);
    }
    Ok(())
}

/// Replaces the file at `path` by one whose contents are `parts`. Whenever the process or the
/// machine dies, the file is the old one or the new one, whole.
pub(super) fn write(path: &Path, parts: [&[u8]; 2]) -> Result<(), CheckpointFault> {
    let mut draft = PathBuf::from(path);
    draft.as_mut_os_string().push(".partial");
    let replace = || {
        let length = parts.iter().map(|part| part.len() as u64).sum::<u64>();
        let header = [&MAGIC[..], &VERSION.to_le_bytes(), &length.to_le_bytes()].concat();
        let (mut file, mut checksum) = (File::create(&draft)?, crc32fast::Hasher::new());
        for part in [&header, parts[0], parts[1]] {
            checksum.update(part);
            file.write_all(part)?;
        }
        file.write_all(&checksum.finalize().to_le_bytes())?;
        file.sync_all()?;
        fs::rename(&draft, path)
    };
    replace().map_err(|error| {
        // The draft only takes up room now; failing to remove it adds nothing to the error.
        let _ = fs::remove_file(&draft);
        CheckpointFault::Write {
            reason: error.to_string(),
        }
    })
}
