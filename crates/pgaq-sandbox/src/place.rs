//! Where a temporary server keeps its files.

use std::env;
use std::path::{Path, PathBuf};

use nix::sys::statvfs::statvfs;

use crate::{account, cluster};

/// The file system in memory that Linux offers to every user.
const MEMORY: &str = "/dev/shm";

/// A suite of tests fills up to 3 GB with its databases, and containers offer 64 MB.
const ROOM_NEEDED: u128 = 6 << 30;

/// The path for a new directory called `name`.
///
/// A server that need not be durable goes into memory, where a database is copied and removed
/// several times faster. `TMPDIR` overrides that.
pub(crate) fn choose(name: &str, durable: bool) -> PathBuf {
    let in_memory = !durable && env::var_os("TMPDIR").is_none() && has_room(MEMORY);
    let parent = match in_memory {
        true => PathBuf::from(MEMORY),
        false => env::temp_dir(),
    };
    (std::path::absolute(parent).ok())
        .filter(|parent| account::can_reach(parent))
        .map(|parent| parent.join(name))
        .filter(|dir| cluster::fits_socket(&dir.join("run")))
        .unwrap_or_else(|| Path::new("/tmp").join(name))
}

fn has_room(dir: &str) -> bool {
    statvfs(dir).is_ok_and(|it| {
        u128::from(it.blocks_available()) * u128::from(it.fragment_size()) >= ROOM_NEEDED
    })
}
