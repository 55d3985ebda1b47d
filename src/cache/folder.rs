//! Entries as files, which the processes of one run share.
//!
//! # Note: sharing a folder
//!
//! Each run has a folder of its own inside the user's. Every process holds a lock on a file that is
//! named for its rank. The kernel lets go of it however the process ends, so these locks tell which
//! ranks to fill for, and which runs are dead. A dead run's files are deleted, and never read, by the
//! next process that joins or leaves. Joining and leaving take turns, under one more lock.
//!
//! A ledger holds the bytes in use. Files are made, renamed and deleted only under its lock, and a file
//! has its full length from the start, so the ledger can always be counted again from the folder.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::Key;
use super::entry::Entry;
use super::folder_names::{self as names, RunFile};

const BLOCK: u64 = 4096;
/// For the folders and the ledger.
const OVERHEAD: u64 = 4 * BLOCK;

/// Which process of which run this is.
#[derive(Clone, Copy)]
pub(crate) struct Member {
    /// The same for all processes that give parts of the same batches.
    pub run: u64,
    pub rank: usize,
}

pub(super) struct Folder {
    root: PathBuf,
    path: PathBuf,
    member: Member,
    limit: u64,
    presence: File,
    /// A file's lock does not keep out this process's other threads.
    ledger: Mutex<File>,
}

impl Folder {
    pub fn join(root: &Path, member: Member, limit: u64) -> io::Result<Self> {
        fs::create_dir_all(root)?;
        // The program may change its working folder later.
        let root = root.canonicalize()?;
        let _turn = Turn::take(&root)?;
        remove_dead_runs(&root)?;

        let path = root.join(names::run(member.run));
        fs::create_dir_all(path.join(names::RANKS))?;
        let presence = open_or_create(&path.join(names::RANKS).join(names::rank(member.rank)))?;
        presence.lock_shared()?;
        let ledger = Mutex::new(open_or_create(&path.join(names::LEDGER))?);
        Ok(Self {
            root,
            path,
            member,
            limit,
            presence,
            ledger,
        })
    }

    pub fn ranks(&self) -> io::Result<Vec<usize>> {
        let ranks = live_ranks(&self.path)?;
        if !ranks.contains(&self.member.rank) {
            return Err(io::Error::new(
                ErrorKind::NotFound,
                "the run's folder has been removed",
            ));
        }
        Ok(ranks)
    }

    fn ledger(&self) -> io::Result<Ledger<'_>> {
        let file = self.ledger.lock().unwrap_or_else(PoisonError::into_inner);
        file.lock()?;
        Ok(Ledger {
            file,
            folder: &self.path,
        })
    }

    pub fn used(&self) -> io::Result<u64> {
        self.ledger()?.used()
    }

    pub fn contains(&self, key: Key) -> io::Result<bool> {
        self.path.join(names::entry(key)).try_exists()
    }

    pub fn read(&self, key: Key) -> io::Result<Option<Entry>> {
        let Some(file) = unless_missing(File::open(self.path.join(names::entry(key))))? else {
            return Ok(None);
        };
        let damaged = || io::Error::new(ErrorKind::InvalidData, "an entry is damaged");
        let len = file.metadata()?.len();
        if len > self.limit {
            return Err(damaged());
        }
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(len as usize)?;
        file.take(len).read_to_end(&mut bytes)?;
        Entry::from_file(bytes, self.member.run)
            .map(Some)
            .ok_or_else(damaged)
    }

    /// Does nothing if the budget has no room, or if another process has been first.
    pub fn write(&self, key: Key, entry: &Entry) -> io::Result<()> {
        let trailer = entry.trailer(self.member.run)?;
        let len = (entry.pixels.len() + trailer.len()) as u64;
        let part = self.path.join(names::part(key, self.member.rank));
        let Some(mut file) = self.ledger()?.create(&part, len, self.limit)? else {
            return Ok(());
        };
        let written = file
            .write_all(&entry.pixels)
            .and_then(|()| file.write_all(&trailer));
        drop(file);

        let mut ledger = self.ledger()?;
        let whole = self.path.join(names::entry(key));
        if written.is_err() || whole.try_exists()? {
            ledger.delete(&part)?;
            return written;
        }
        fs::rename(&part, &whole).or_else(|error| ledger.delete(&part).and(Err(error)))
    }

    pub fn remove(&self, key: Key) -> io::Result<()> {
        self.ledger()?.delete(&self.path.join(names::entry(key)))
    }

    /// Also drops what dead ranks left half written, and puts the ledger right.
    pub fn sweep(&self, is_stale: impl Fn(Key) -> bool) -> io::Result<()> {
        let mut ledger = self.ledger()?;
        let ranks = self.ranks()?;
        for name in names_in(&self.path)? {
            let is_unwanted = match names::run_file(&name) {
                Some(RunFile::Entry(key)) => is_stale(key),
                Some(RunFile::Part { rank }) => !ranks.contains(&rank),
                None => false,
            };
            if is_unwanted {
                unless_missing(fs::remove_file(self.path.join(name)))?;
            }
        }
        ledger.recount().map(drop)
    }

    fn leave(&self) -> io::Result<()> {
        let _turn = Turn::take(&self.root)?;
        self.presence.unlock()?;
        remove_dead_runs(&self.root)
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        if let Err(error) = self.leave() {
            tracing::warn!(%error, folder = %self.path.display(), "cannot clear the cache; the next run will");
        }
    }
}

/// The right to join or leave a folder.
struct Turn(File);

impl Turn {
    fn take(root: &Path) -> io::Result<Self> {
        let path = root.join(names::FOLDER_LOCK);
        // Another user's file can still be locked.
        let file = open_or_create(&path).or_else(|error| File::open(&path).map_err(|_| error))?;
        file.lock()?;
        Ok(Self(file))
    }
}

impl Drop for Turn {
    /// Closing is not enough while a child process that is being started holds a copy.
    fn drop(&mut self) {
        _ = self.0.unlock();
    }
}

/// The ledger, locked.
struct Ledger<'a> {
    file: MutexGuard<'a, File>,
    folder: &'a Path,
}

impl Ledger<'_> {
    /// The number is stored beside its complement, so that damage shows.
    fn used(&mut self) -> io::Result<u64> {
        let mut words = [[0; 8]; 2];
        self.file.rewind()?;
        let is_whole = self.file.read(words.as_flattened_mut())? == 16;
        let [used, complement] = words.map(u64::from_le_bytes);
        if is_whole && used == !complement {
            Ok(used)
        } else {
            self.recount()
        }
    }

    fn set(&mut self, used: u64) -> io::Result<()> {
        self.file.rewind()?;
        self.file
            .write_all([used, !used].map(u64::to_le_bytes).as_flattened())
    }

    fn recount(&mut self) -> io::Result<u64> {
        let mut used = OVERHEAD;
        for name in names_in(self.folder)?
            .iter()
            .filter(|name| names::run_file(name).is_some())
        {
            if let Some(metadata) = unless_missing(self.folder.join(name).symlink_metadata())? {
                used += charge(metadata.len());
            }
        }
        self.set(used)?;
        Ok(used)
    }

    fn create(&mut self, path: &Path, len: u64, limit: u64) -> io::Result<Option<File>> {
        let used = self.used()?;
        if used + charge(len) > limit {
            return Ok(None);
        }
        // Counted first: a process that is killed here leaves the ledger too high, which is safe.
        self.set(used + charge(len))?;
        let file = match File::create_new(path) {
            Ok(file) => file,
            Err(error) => {
                self.set(used)?;
                return if error.kind() == ErrorKind::AlreadyExists {
                    Ok(None)
                } else {
                    Err(error)
                };
            }
        };
        if let Err(error) = file.set_len(len) {
            fs::remove_file(path)?;
            self.set(used)?;
            return Err(error);
        }
        Ok(Some(file))
    }

    fn delete(&mut self, path: &Path) -> io::Result<()> {
        let Some(metadata) = unless_missing(path.symlink_metadata())? else {
            return Ok(());
        };
        let used = self.used()?;
        fs::remove_file(path)?;
        self.set(used.saturating_sub(charge(metadata.len())))
    }
}

impl Drop for Ledger<'_> {
    fn drop(&mut self) {
        _ = self.file.unlock();
    }
}

/// Whole blocks, and the file's place in its folder.
fn charge(len: u64) -> u64 {
    len.next_multiple_of(BLOCK) + 256
}

fn open_or_create(path: &Path) -> io::Result<File> {
    File::options()
        .read(true)
        .write(true)
        .create(true)
        .truncate(false)
        .open(path)
}

fn unless_missing<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

/// A name that is not UTF-8 is not one of the cache's.
fn names_in(folder: &Path) -> io::Result<Vec<String>> {
    let mut found = Vec::new();
    for file in unless_missing(fs::read_dir(folder))?.into_iter().flatten() {
        found.extend(file?.file_name().into_string());
    }
    Ok(found)
}

fn live_ranks(run: &Path) -> io::Result<Vec<usize>> {
    let folder = run.join(names::RANKS);
    let mut ranks = Vec::new();
    for name in names_in(&folder)? {
        let Some(rank) = names::rank_of(&name) else {
            continue;
        };
        let Some(file) = unless_missing(File::options().write(true).open(folder.join(name)))?
        else {
            continue;
        };
        match file.try_lock() {
            Ok(()) => file.unlock()?,
            Err(TryLockError::WouldBlock) => ranks.push(rank),
            Err(TryLockError::Error(error)) => return Err(error),
        }
    }
    Ok(ranks)
}

fn remove_dead_runs(root: &Path) -> io::Result<()> {
    for name in names_in(root)?.iter().filter(|name| names::is_run(name)) {
        // It may be another user's, or hold a file that is not the cache's.
        if let Err(error) = remove_if_dead(&root.join(name)) {
            tracing::warn!(%error, folder = name, "cannot clear an old run's cache");
        }
    }
    Ok(())
}

fn remove_if_dead(run: &Path) -> io::Result<()> {
    if !run.symlink_metadata()?.is_dir() || !live_ranks(run)?.is_empty() {
        return Ok(());
    }
    for name in names_in(run)?
        .iter()
        .filter(|name| *name == names::LEDGER || names::run_file(name).is_some())
    {
        fs::remove_file(run.join(name))?;
    }
    let ranks = run.join(names::RANKS);
    for name in names_in(&ranks)?
        .iter()
        .filter(|name| names::rank_of(name).is_some())
    {
        fs::remove_file(ranks.join(name))?;
    }
    unless_missing(fs::remove_dir(ranks))?;
    fs::remove_dir(run)
}
