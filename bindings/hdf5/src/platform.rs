//! What differs between systems: finding the calling library, and its allocator.

use std::ffi::c_void;

use super::Result;
pub use system::Module;

/// Memory that HDF5 can free.
pub struct Buffer {
    pub start: *mut u8,
    pub len: usize,
    free: Free,
}

type Allocate = unsafe extern "C" fn(usize, bool) -> *mut c_void;
type Free = unsafe extern "C" fn(*mut c_void);

impl Buffer {
    pub fn new(len: usize) -> Result<Self> {
        let (allocate, free) = system::allocator().ok_or("cannot find HDF5's allocator")?;
        // SAFETY: it takes any size.
        let start = unsafe { allocate(len, false) }.cast::<u8>();
        if start.is_null() {
            return Err(format!("no memory for a chunk of {len} bytes").into());
        }
        Ok(Self { start, len, free })
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        // SAFETY: the memory is from that allocator, and has no other owner.
        unsafe { (self.free)(self.start.cast()) }
    }
}

#[cfg(unix)]
mod system {
    use std::ffi::{CStr, c_int, c_void};
    use std::ptr::{NonNull, null};

    unsafe extern "C" {
        fn _Unwind_Backtrace(
            visit: extern "C" fn(*mut c_void, &mut Frames) -> c_int,
            frames: &mut Frames,
        ) -> c_int;
        fn _Unwind_GetIP(frame: *mut c_void) -> usize;
    }

    #[repr(C)]
    #[derive(Default)]
    struct Frames {
        addresses: [usize; 32],
        count: usize,
    }

    /// A loaded library, or the program.
    pub struct Module {
        handle: NonNull<c_void>,
        base: *mut c_void,
    }

    fn owner(address: *const c_void) -> Option<libc::Dl_info> {
        // SAFETY: the struct is all pointers, and `dladdr` only compares the address.
        unsafe {
            let mut info = std::mem::zeroed();
            (libc::dladdr(address, &mut info) != 0).then_some(info)
        }
    }

    extern "C" fn visit(frame: *mut c_void, frames: &mut Frames) -> c_int {
        // SAFETY: the unwinder gave the frame.
        let address = unsafe { _Unwind_GetIP(frame) };
        let Some(slot) = frames.addresses.get_mut(frames.count) else { return 1 };
        *slot = address;
        frames.count += 1;
        0
    }

    impl Module {
        /// The nearest on the stack that is not this one.
        pub fn caller() -> Option<Self> {
            let (own, mut frames) = (owner(visit as *const c_void)?.dli_fbase, Frames::default());
            // SAFETY: `visit` takes the argument that is passed.
            unsafe { _Unwind_Backtrace(visit, &mut frames) };
            let owners =
                frames.addresses.into_iter().filter_map(|address| owner(address as *const c_void));
            let caller = owners
                .skip_while(|info| info.dli_fbase != own)
                .find(|info| info.dli_fbase != own)?;
            let open = |name| {
                // SAFETY: the name is the loader's own or null, and nothing new is loaded.
                NonNull::new(unsafe { libc::dlopen(name, libc::RTLD_LAZY | libc::RTLD_NOLOAD) })
            };
            Some(Self {
                handle: open(caller.dli_fname).or_else(|| open(null()))?,
                base: caller.dli_fbase,
            })
        }

        pub fn symbol(&self, name: &CStr) -> Option<*mut c_void> {
            // SAFETY: the handle is open.
            let address = unsafe { libc::dlsym(self.handle.as_ptr(), name.as_ptr()) };
            // The search goes on into other libraries, which may hold another HDF5.
            if owner(address)?.dli_fbase != self.base {
                return None;
            }
            Some(address)
        }
    }

    impl Drop for Module {
        fn drop(&mut self) {
            // SAFETY: the handle is open, and the caller keeps its library loaded.
            unsafe { libc::dlclose(self.handle.as_ptr()) };
        }
    }

    /// A process has one heap here, so reading needs nothing of HDF5.
    pub fn allocator() -> Option<(super::Allocate, super::Free)> {
        unsafe extern "C" fn allocate(len: usize, _clear: bool) -> *mut c_void {
            // SAFETY: it takes any size.
            unsafe { libc::malloc(len) }
        }
        Some((allocate, libc::free))
    }
}

#[cfg(windows)]
mod system {
    use std::ffi::{CStr, c_char, c_void};
    use std::mem::transmute;
    use std::ptr::null_mut;

    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn RtlCaptureStackBackTrace(
            skip: u32,
            count: u32,
            frames: *mut *mut c_void,
            hash: *mut u32,
        ) -> u16;
        fn GetModuleHandleExW(flags: u32, address: *const c_void, module: *mut *mut c_void) -> i32;
        fn GetProcAddress(module: *mut c_void, name: *const c_char) -> *mut c_void;
    }

    /// A loaded library, or the program.
    pub struct Module(*mut c_void);

    fn owner(address: *mut c_void) -> Option<*mut c_void> {
        const BY_ADDRESS_UNCOUNTED: u32 = 6;
        let mut module = null_mut();
        // SAFETY: with these flags the address is only compared.
        (unsafe { GetModuleHandleExW(BY_ADDRESS_UNCOUNTED, address, &mut module) } != 0)
            .then_some(module)
    }

    impl Module {
        /// The nearest on the stack that is not this one.
        pub fn caller() -> Option<Self> {
            let (own, mut frames) = (owner(owner as *mut c_void)?, [null_mut(); 32]);
            // SAFETY: there is room for that many frames.
            let count = unsafe { RtlCaptureStackBackTrace(0, 32, frames.as_mut_ptr(), null_mut()) };
            frames
                .into_iter()
                .take(count.into())
                .filter_map(owner)
                .find(|&module| module != own)
                .map(Self)
        }

        pub fn symbol(&self, name: &CStr) -> Option<*mut c_void> {
            // SAFETY: the module is on the stack, so it is loaded.
            Some(unsafe { GetProcAddress(self.0, name.as_ptr()) })
                .filter(|address| !address.is_null())
        }
    }

    /// Each C runtime has a heap of its own here.
    pub fn allocator() -> Option<(super::Allocate, super::Free)> {
        let hdf5 = Module::caller()?;
        let (allocate, free) = (hdf5.symbol(c"H5allocate_memory")?, hdf5.symbol(c"H5free_memory")?);
        // SAFETY: the types are those in HDF5's header, but for a status that may be ignored.
        unsafe {
            Some((
                transmute::<*mut c_void, super::Allocate>(allocate),
                transmute::<*mut c_void, super::Free>(free),
            ))
        }
    }
}
