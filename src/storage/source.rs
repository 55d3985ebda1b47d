use std::io;
use std::sync::Arc;

use xxhash_rust::xxh3::Xxh3;

/// Bytes that can be read by range. Every reader of videos, images, poses and lists works on one. Implement
/// it for storage of your own, and pass that to [`Origin::custom`](super::Origin::custom).
///
/// ```
/// use clipwick::{ByteSource, Identity, Origin, PoseFile};
///
/// /// One member of an archive that is held in memory.
/// struct Member {
///     archive: Vec<u8>,
///     start: usize,
/// }
///
/// impl ByteSource for Member {
///     fn read_at(&self, offset: u64, buffer: &mut [u8]) -> std::io::Result<usize> {
///         std::io::Read::read(&mut &self.archive[self.start + offset as usize..], buffer)
///     }
///
///     fn byte_len(&self) -> u64 {
///         (self.archive.len() - self.start) as u64
///     }
///
///     fn identity(&self) -> Identity {
///         Identity::of([b"poses-v1.bin".as_slice(), &self.start.to_le_bytes()])
///     }
/// }
///
/// let archive = [b"header".to_vec(), std::fs::read("assets/wave.skeleton")?].concat();
/// let origin = Origin::custom("wave.skeleton", Member { archive, start: 6 });
/// assert_eq!(PoseFile::open(origin)?.clip_count(), 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub trait ByteSource: Send + Sync + 'static {
    /// Reads some bytes from `offset`, which is below the length, and says how many. Several threads call it
    /// at once. An error of the kind `Other` is a fault of the machine: it stops the work, and blames no sample.
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize>;

    /// How many bytes there are.
    fn byte_len(&self) -> u64;

    /// The same in every process for as long as the bytes are, and another once they have changed. What
    /// clipwick keeps of a file is found by it.
    fn identity(&self) -> Identity;
}

/// Stands for the bytes of one file, without reading them all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Identity(u128);

impl Identity {
    /// From facts that together change whenever the bytes do, such as a name, a length and a version.
    pub fn of<'a>(facts: impl IntoIterator<Item = &'a [u8]>) -> Self {
        let mut hasher = Xxh3::new();
        for fact in facts {
            hasher.update(&(fact.len() as u64).to_le_bytes());
            hasher.update(fact);
        }
        Self(hasher.digest128())
    }

    /// The hash of those facts.
    pub fn to_bytes(self) -> [u8; 16] {
        self.0.to_le_bytes()
    }
}

impl ByteSource for Arc<[u8]> {
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        io::Read::read(&mut self.get(offset as usize..).unwrap_or_default(), buffer)
    }

    fn byte_len(&self) -> u64 {
        self.len() as u64
    }

    fn identity(&self) -> Identity {
        Identity::of([&**self])
    }
}
