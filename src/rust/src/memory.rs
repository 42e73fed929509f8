//! Turns a failed allocation, on which Rust would abort R, into an error.
//!
//! Work begins by setting aside a reserve, which is never touched and so takes only address space.
//! When an allocation fails, the reserve is given back so that it can succeed, and the work stops
//! at its next look at its monitor.

use memmap2::MmapMut;
use rlcs_engine::{Error, OUT_OF_MEMORY, Result};
use std::alloc::{GlobalAlloc, Layout, System};
use std::ptr::null_mut;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

/// For the small things that any work needs.
const LEAST_BYTES: usize = 16 << 20;
/// A thread's stack, and more. The C library aborts if a new thread finds no memory at all.
const THREAD_BYTES: usize = 4 << 20;
/// glibc grows a thread's heap in steps of this size, which a second thread may take first.
const HEAP_BYTES: usize = 64 << 20;
/// Another thread may be giving the reserve back, or its own memory as it stops.
const RETRIES: usize = 50;

/// Mapped, as what `free` takes back may serve only the thread that asked for it.
static RESERVE: Mutex<Option<MmapMut>> = Mutex::new(None);
static WORKING: AtomicBool = AtomicBool::new(false);

/// Holds the reserve until it is dropped. Work that a callback starts shares its caller's.
pub struct Reserve {
    owned: bool,
}

impl Reserve {
    /// Fails unless `threads` could start beside the reserve.
    pub fn new(bytes: usize, threads: usize) -> Result<Self> {
        if WORKING.load(SeqCst) {
            return Ok(Self { owned: false });
        }
        let map = |bytes| MmapMut::map_anon(bytes).map_err(|_| Error::OutOfMemory);
        let reserve = map(bytes.saturating_add(LEAST_BYTES + HEAP_BYTES * threads.min(2)))?;
        drop(map(LEAST_BYTES + threads * THREAD_BYTES)?);
        set_reserve(Some(reserve));
        WORKING.store(true, SeqCst);
        Ok(Self { owned: true })
    }
}

impl Drop for Reserve {
    fn drop(&mut self) {
        if self.owned {
            WORKING.store(false, SeqCst);
            set_reserve(None);
            OUT_OF_MEMORY.store(false, SeqCst);
        }
    }
}

fn set_reserve(reserve: Option<MmapMut>) {
    if let Ok(mut held) = RESERVE.lock() {
        *held = reserve;
    }
}

#[inline(always)]
fn insist(allocate: impl Fn() -> *mut u8) -> *mut u8 {
    let block = allocate();
    if block.is_null() && WORKING.load(SeqCst) { from_reserve(&allocate) } else { block }
}

#[cold]
fn from_reserve(allocate: &dyn Fn() -> *mut u8) -> *mut u8 {
    OUT_OF_MEMORY.store(true, SeqCst);
    set_reserve(None);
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
