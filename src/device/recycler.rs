//! Getting batch buffers back from candle.
//!
//! A tensor frees its buffer and tells nobody, so each batch would touch fresh pages. The global
//! allocator is the one place that hears of it.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Smaller blocks never take the lock, which is also why the lists may grow while it is held.
const MIN_BYTES: usize = 1 << 20;
const MAX_LENT: usize = 1024;
const MAX_SPARES: usize = 4;

/// A global allocator that hands the memory of dropped batches back to clipwick, which saves
/// faulting in fresh pages for every batch. It keeps at most four, and passes all else on to `A`.
///
/// ```
/// #[global_allocator]
/// static ALLOCATOR: clipwick::Recycler = clipwick::Recycler(std::alloc::System);
/// # fn main() {}
/// ```
#[derive(Debug)]
pub struct Recycler<A = System>(pub A);

static IS_INSTALLED: AtomicBool = AtomicBool::new(false);
static BLOCKS: Mutex<Blocks> = Mutex::new(Blocks { lent: Vec::new(), spares: Vec::new() });

struct Blocks {
    /// The addresses of buffers that are in use.
    lent: Vec<usize>,
    /// Oldest first.
    spares: Vec<Spare>,
}

struct Spare(*mut u8, Layout);

// SAFETY: a spare is the only owner of its block.
unsafe impl Send for Spare {}

fn blocks() -> MutexGuard<'static, Blocks> {
    BLOCKS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Whether the block was lent. From now on it is not.
fn forget(block: *mut u8, layout: Layout) -> bool {
    layout.size() >= MIN_BYTES && blocks().lent.extract_if(.., |lent| *lent == block.addr()).count() > 0
}

/// A buffer that will come back when it is dropped, if a `Recycler` is the global allocator.
/// It holds the values of an earlier batch, or else those of `fresh`.
pub(super) fn lend<T: bytemuck::Pod>(len: usize, fresh: impl FnOnce() -> Option<Vec<T>>) -> Option<Vec<T>> {
    let layout = Layout::array::<T>(len)
        .ok()
        .filter(|layout| layout.size() >= MIN_BYTES && IS_INSTALLED.load(Ordering::Relaxed))?;
    let spare = {
        let spares = &mut blocks().spares;
        spares.iter().rposition(|spare| spare.1 == layout).map(|at| spares.remove(at))
    };
    let values = match spare {
        // SAFETY: the block came from the global allocator with this layout, as a full `Vec` of
        // plain numbers, and any bytes are a valid `T`.
        Some(Spare(block, _)) => unsafe { Vec::from_raw_parts(block.cast(), len, len) },
        None => fresh()?,
    };
    let lent = &mut blocks().lent;
    if lent.len() < MAX_LENT {
        lent.push(values.as_ptr().addr());
    }
    Some(values)
}

// SAFETY: every call reaches `A` unchanged, except that a lent block is freed later or used again.
unsafe impl<A: GlobalAlloc> GlobalAlloc for Recycler<A> {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if !IS_INSTALLED.load(Ordering::Relaxed) {
            IS_INSTALLED.store(true, Ordering::Relaxed);
        }
        // SAFETY: the caller's promises.
        unsafe { self.0.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises.
        unsafe { self.0.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        forget(block, layout);
        // SAFETY: the caller's promises.
        unsafe { self.0.realloc(block, layout, new_size) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        let mut unwanted = Some(Spare(block, layout));
        if forget(block, layout) {
            let spares = &mut blocks().spares;
            spares.extend(unwanted.take());
            unwanted = (spares.len() > MAX_SPARES).then(|| spares.remove(0));
        }
        if let Some(Spare(block, layout)) = unwanted {
            // SAFETY: the block came from `A` with this layout, and nothing else owns it.
            unsafe { self.0.dealloc(block, layout) };
        }
    }
}
