//! Turns a failed allocation, on which Rust would abort R, into an error.
//!
//! Work begins by setting aside a reserve, which is never touched and so takes only address space.
//! When an allocation fails, the reserve is given back so that it can succeed, and the work stops
//! at its next look at its monitor.

use rlcs_engine::{Error, OUT_OF_MEMORY, Result};
use std::alloc::{GlobalAlloc, Layout, System};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

/// For threads and small things. Above 32 MB, glibc returns a freed block to the system at once.
const LEAST_RESERVE: usize = 48 << 20;
/// Another thread may be giving the reserve back, or its own memory as it stops.
const RETRIES: usize = 50;

static RESERVE: AtomicPtr<u8> = AtomicPtr::new(null_mut());
static RESERVE_BYTES: AtomicUsize = AtomicUsize::new(0);

/// Holds the reserve until it is dropped. Work that a callback starts shares its caller's.
pub struct Reserve {
    owned: bool,
}

impl Reserve {
    pub fn new(bytes: usize) -> Result<Self> {
        if RESERVE_BYTES.load(SeqCst) > 0 {
            return Ok(Self { owned: false });
        }
        let layout = Layout::array::<u8>(bytes.saturating_add(LEAST_RESERVE));
        let layout = layout.map_err(|_| Error::OutOfMemory)?;
        // SAFETY: the size is not zero.
        let block = unsafe { System.alloc(layout) };
        if block.is_null() {
            return Err(Error::OutOfMemory);
        }
        RESERVE_BYTES.store(layout.size(), SeqCst);
        RESERVE.store(block, SeqCst);
        Ok(Self { owned: true })
    }
}

impl Drop for Reserve {
    fn drop(&mut self) {
        if self.owned {
            release();
            RESERVE_BYTES.store(0, SeqCst);
            OUT_OF_MEMORY.store(false, SeqCst);
        }
    }
}

fn release() {
    let block = RESERVE.swap(null_mut(), SeqCst);
    if !block.is_null() {
        // SAFETY: the swap gives the block to one thread, and `Reserve::new` made it in this layout.
        unsafe {
            System.dealloc(block, Layout::from_size_align_unchecked(RESERVE_BYTES.load(SeqCst), 1));
        }
    }
}

#[inline(always)]
fn insist(allocate: impl Fn() -> *mut u8) -> *mut u8 {
    let block = allocate();
    if block.is_null() && RESERVE_BYTES.load(SeqCst) > 0 { from_reserve(&allocate) } else { block }
}

#[cold]
fn from_reserve(allocate: &dyn Fn() -> *mut u8) -> *mut u8 {
    OUT_OF_MEMORY.store(true, SeqCst);
    release();
    let attempt = |_| {
        std::thread::sleep(Duration::from_millis(2));
        allocate()
    };
    (0..RETRIES).map(attempt).find(|block| !block.is_null()).unwrap_or(null_mut())
}

struct Allocator;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

// SAFETY: every call goes to `System` with the caller's arguments, and one that fails changes nothing.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        insist(|| unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        insist(|| unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        insist(|| unsafe { System.realloc(block, layout, size) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { System.dealloc(block, layout) }
    }
}
