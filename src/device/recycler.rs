//! Getting batch buffers back from candle.
//!
//! A tensor frees its buffer and tells nobody, and candle does not show whether a buffer is still
//! shared. The global allocator is the one place that hears of it.
//!
//! # Note: loans
//!
//! [`borrow`] marks its thread, and then allocates in the ordinary way. Only if that very call reaches
//! a [`Recycler`] is the block a loan, so a `Recycler` that is not the global allocator lends nothing.
//! Loans come from [`System`] and return to it, whatever allocator the `Recycler` wraps, so several of
//! them can share the one list. To everyone else a loan is a plain allocation.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::hint::black_box;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Smaller blocks never take the lock, which is also why the lists may grow while it is held.
const MIN_BYTES: usize = 1 << 20;
const MAX_LENT: usize = 1024;
const MAX_SPARES: usize = 4;

/// A global allocator that hands the memory of dropped batches back to clipwick, which saves
/// clearing fresh pages for every batch. It keeps at most four, and passes all else on to `A`.
///
/// ```
/// #[global_allocator]
/// static ALLOCATOR: clipwick::Recycler = clipwick::Recycler(std::alloc::System);
/// # fn main() {}
/// ```
#[derive(Debug)]
pub struct Recycler<A = System>(pub A);

#[derive(Clone, Copy, PartialEq)]
enum Loan {
    None,
    Wanted(Layout),
    Granted(*mut u8),
}

thread_local! {
    /// It has no destructor, so an allocator may use it.
    static LOAN: Cell<Loan> = const { Cell::new(Loan::None) };
}

static BLOCKS: Mutex<Blocks> = Mutex::new(Blocks {
    lent: Vec::new(),
    spares: Vec::new(),
});

struct Blocks {
    /// The addresses of loans that are in use.
    lent: Vec<usize>,
    /// Oldest first.
    spares: Vec<Spare>,
}

struct Spare {
    block: *mut u8,
    layout: Layout,
}

// SAFETY: a spare is the only owner of its block.
unsafe impl Send for Spare {}

fn blocks() -> MutexGuard<'static, Blocks> {
    BLOCKS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A buffer that will come back when it is dropped, if a `Recycler` is the global allocator.
/// It holds zeros, or the values of an earlier batch. See "Note: loans".
pub(super) fn borrow<T: bytemuck::Pod>(len: usize) -> Option<Vec<T>> {
    let layout = Layout::array::<T>(len)
        .ok()
        .filter(|layout| layout.size() >= MIN_BYTES)?;
    // The compiler takes it that a call to `alloc` leaves `LOAN` alone, and would then find no loan.
    let allocate: unsafe fn(Layout) -> *mut u8 = black_box(std::alloc::alloc);
    LOAN.set(Loan::Wanted(layout));
    // SAFETY: the layout is not empty.
    let block = unsafe { allocate(layout) };
    let is_loan = LOAN.replace(Loan::None) == Loan::Granted(block);
    if is_loan {
        // SAFETY: the global allocator has just given this block for this layout. Every byte of a
        // loan has been written, and any bytes are a valid `T`.
        return Some(unsafe { Vec::from_raw_parts(block.cast(), len, len) });
    }
    if !block.is_null() {
        // SAFETY: the block is ours, and has this layout.
        unsafe { std::alloc::dealloc(block, layout) };
    }
    None
}

/// `layout` is not empty.
fn lend(layout: Layout) -> Option<*mut u8> {
    let mut blocks = blocks();
    if blocks.lent.len() >= MAX_LENT {
        return None;
    }
    let block = match blocks
        .spares
        .iter()
        .rposition(|spare| spare.layout == layout)
    {
        Some(at) => blocks.spares.remove(at).block,
        // SAFETY: the layout is not empty.
        None => unsafe { System.alloc_zeroed(layout) },
    };
    if block.is_null() {
        return None;
    }
    blocks.lent.push(block.addr());
    Some(block)
}

fn is_lent(block: *mut u8, layout: Layout) -> bool {
    layout.size() >= MIN_BYTES && blocks().lent.contains(&block.addr())
}

/// Keeps a loan that has ended, and gives the spare for which there is then no room.
fn take_back(spare: Spare) -> Option<Spare> {
    let mut blocks = blocks();
    blocks.lent.retain(|&lent| lent != spare.block.addr());
    blocks.spares.push(spare);
    (blocks.spares.len() > MAX_SPARES).then(|| blocks.spares.remove(0))
}

// SAFETY: a loan is a block of `System`'s with the layout that was asked for, which has one owner at a
// time and is freed only to `System`. Every other call reaches `A` unchanged.
unsafe impl<A: GlobalAlloc> GlobalAlloc for Recycler<A> {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if layout.size() >= MIN_BYTES
            && LOAN.get() == Loan::Wanted(layout)
            && let Some(block) = lend(layout)
        {
            LOAN.set(Loan::Granted(block));
            return block;
        }
        // SAFETY: the caller's promises.
        unsafe { self.0.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises.
        unsafe { self.0.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        if !is_lent(block, layout) {
            // SAFETY: the caller's promises.
            return unsafe { self.0.realloc(block, layout, new_size) };
        }
        // SAFETY: the caller promises that the new layout is valid, and the blocks do not overlap.
        unsafe {
            let moved = self
                .0
                .alloc(Layout::from_size_align_unchecked(new_size, layout.align()));
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, layout.size().min(new_size));
                self.dealloc(block, layout);
            }
            moved
        }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        if !is_lent(block, layout) {
            // SAFETY: the caller's promises.
            unsafe { self.0.dealloc(block, layout) };
        } else if let Some(unwanted) = take_back(Spare { block, layout }) {
            // SAFETY: it came from `System` with this layout, and nothing else owns it.
            unsafe { System.dealloc(unwanted.block, unwanted.layout) };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The tests' global allocator is the system's.
    #[test]
    fn a_recycler_that_is_not_the_global_allocator_lends_nothing() {
        let layout = Layout::array::<u8>(MIN_BYTES).unwrap();
        let recycler = Recycler(System);
        // SAFETY: the layout is not empty, and the block is freed once.
        unsafe { recycler.dealloc(recycler.alloc(layout), layout) };
        assert!(borrow::<u8>(MIN_BYTES).is_none());
    }

    #[test]
    fn a_loan_comes_back_and_may_be_resized() {
        let layout = Layout::array::<u8>(MIN_BYTES + 1).unwrap();
        let recycler = Recycler(System);
        // SAFETY: each block is used within its layout, and freed once.
        unsafe {
            LOAN.set(Loan::Wanted(layout));
            let first = recycler.alloc(layout);
            first.write(7);
            recycler.dealloc(first, layout);

            LOAN.set(Loan::Wanted(layout));
            let second = recycler.alloc(layout);
            assert_eq!((second, second.read()), (first, 7));
            let smaller = recycler.realloc(second, layout, 1);
            assert_eq!(smaller.read(), 7);
            assert!(!is_lent(second, layout));
            recycler.dealloc(smaller, Layout::new::<u8>());
        }
    }
}
