//! The few functions that the filter needs of whichever HDF5 called it. A process may hold several.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::mem::transmute;
use std::ptr::null_mut;

use linquant::{Dtype, Endian};

use super::Result;
use super::platform::Module;

/// `hid_t`, since HDF5 1.10.
pub type Id = i64;

/// Calls an HDF5 function that returns an `int`, and fails if that is negative.
macro_rules! call {
    ($hdf5:expr, $name:literal $(, $argument:expr => $type:ty)*) => {{
        let address = $hdf5.symbol($name)?;
        // SAFETY: each use gives the types in HDF5's header, and pointers to enough memory.
        let status = unsafe {
            transmute::<*mut c_void, unsafe extern "C" fn($($type),*) -> c_int>(address)($($argument),*)
        };
        u32::try_from(status).map_err(|_| format!("{:?} failed", $name))?
    }};
}

/// One filter of a pipeline.
pub struct Stage {
    pub id: u32,
    flags: u32,
    pub words: Vec<u32>,
}

pub struct Hdf5(Module);

impl Hdf5 {
    /// The HDF5 whose callback is running.
    pub fn caller() -> Result<Self> {
        let hdf5 = Self(Module::caller().ok_or("cannot find the HDF5 library that called")?);
        let [mut major, mut minor, mut release] = [0; 3];
        call!(hdf5, c"H5get_libversion", &mut major => *mut u32, &mut minor => *mut u32, &mut release => *mut u32);
        if (major, minor) < (1, 10) {
            return Err(
                format!("HDF5 1.10 or later is needed, not {major}.{minor}.{release}").into()
            );
        }
        Ok(hdf5)
    }

    fn symbol(&self, name: &CStr) -> Result<*mut c_void> {
        Ok(self.0.symbol(name).ok_or_else(|| format!("this HDF5 does not export {name:?}"))?)
    }

    pub fn pipeline(&self, properties: Id) -> Result<Vec<Stage>> {
        let stage = |index| {
            // Valid parameters are fewer, so ours are never cut short.
            let mut words = vec![0; 64];
            let (mut flags, mut count) = (0, words.len());
            let id = call!(self, c"H5Pget_filter2", properties => Id, index => u32,
                &mut flags => *mut u32, &mut count => *mut usize, words.as_mut_ptr() => *mut u32,
                0 => usize, null_mut() => *mut c_char, null_mut() => *mut u32);
            words.truncate(count);
            Ok(Stage { id, flags, words })
        };
        (0..call!(self, c"H5Pget_nfilters", properties => Id)).map(stage).collect()
    }

    pub fn modify(&self, properties: Id, stage: &Stage, words: &[u32]) -> Result<()> {
        call!(self, c"H5Pmodify_filter", properties => Id, stage.id => u32, stage.flags => u32,
            words.len() => usize, words.as_ptr() => *const u32);
        Ok(())
    }

    pub fn chunk_shape(&self, properties: Id) -> Result<Vec<u32>> {
        let mut sides = [0; 32];
        let axes = call!(self, c"H5Pget_chunk", properties => Id, 32 => c_int, sides.as_mut_ptr() => *mut u64);
        let narrow =
            |&side| u32::try_from(side).map_err(|_| "a chunk's side is 2^32 or more".into());
        sides.iter().take(axes as usize).map(narrow).collect()
    }

    /// The fill as an element of the dataset, if one was set.
    pub fn fill(&self, properties: Id, datatype: Id) -> Result<Option<Vec<u8>>> {
        const USER_DEFINED: c_int = 2;
        let (mut status, mut fill) = (0, vec![0; self.width(datatype)?]);
        call!(self, c"H5Pfill_value_defined", properties => Id, &mut status => *mut c_int);
        if status != USER_DEFINED {
            return Ok(None);
        }
        call!(self, c"H5Pget_fill_value", properties => Id, datatype => Id, fill.as_mut_ptr() => *mut u8);
        Ok(Some(fill))
    }

    pub fn width(&self, datatype: Id) -> Result<usize> {
        self.size(c"H5Tget_size", datatype)
    }

    fn size(&self, getter: &CStr, datatype: Id) -> Result<usize> {
        let address = self.symbol(getter)?;
        // SAFETY: each getter that is named takes an id and returns a `size_t`.
        Ok(unsafe {
            transmute::<*mut c_void, unsafe extern "C" fn(Id) -> usize>(address)(datatype)
        })
    }

    /// `None` unless every bit of the type means what it does in one of our dtypes.
    pub fn dtype(&self, datatype: Id) -> Result<Option<(Dtype, Endian)>> {
        const INTEGER: u32 = 0;
        const FLOAT: u32 = 1;
        let (class, bits) =
            (call!(self, c"H5Tget_class", datatype => Id), 8 * self.width(datatype)?);
        if !matches!(class, INTEGER | FLOAT) || self.size(c"H5Tget_precision", datatype)? != bits {
            return Ok(None);
        }
        let endian = match call!(self, c"H5Tget_order", datatype => Id) {
            0 => Endian::Little,
            1 => Endian::Big,
            _ => return Ok(None),
        };
        let dtype = if class == INTEGER {
            let prefix = if call!(self, c"H5Tget_sign", datatype => Id) == 0 { "u" } else { "" };
            format!("{prefix}int{bits}").parse().ok()
        } else {
            self.float(datatype, bits)?
        };
        Ok(dtype.map(|dtype| (dtype, endian)))
    }

    fn float(&self, datatype: Id, bits: usize) -> Result<Option<Dtype>> {
        let [mut sign, mut exponent, mut exponent_bits, mut mantissa, mut mantissa_bits] = [0; 5];
        call!(self, c"H5Tget_fields", datatype => Id, &mut sign => *mut usize,
            &mut exponent => *mut usize, &mut exponent_bits => *mut usize,
            &mut mantissa => *mut usize, &mut mantissa_bits => *mut usize);
        let has_hidden_bit = call!(self, c"H5Tget_norm", datatype => Id) == 0;
        let is_ieee = has_hidden_bit && (sign + 1, exponent, mantissa) == (bits, mantissa_bits, 0);
        let dtype =
            match (bits, exponent_bits, mantissa_bits, self.size(c"H5Tget_ebias", datatype)?) {
                (16, 5, 10, 15) => Dtype::Float16,
                (16, 8, 7, 127) => Dtype::Bfloat16,
                (32, 8, 23, 127) => Dtype::Float32,
                (64, 11, 52, 1023) => Dtype::Float64,
                _ => return Ok(None),
            };
        Ok(is_ieee.then_some(dtype))
    }

    /// Newer HDF5s pause their error stack while a filter runs, which would lose the message.
    pub fn push_error(&self, message: &str) -> Result<()> {
        let mut is_paused = false;
        if self.0.symbol(c"H5Eis_paused").is_some() {
            call!(self, c"H5Eis_paused", 0 => Id, &mut is_paused => *mut bool);
        }
        if !is_paused {
            return self.push(message);
        }
        call!(self, c"H5Eresume_stack", 0 => Id);
        let pushed = self.push(message);
        // The public `H5Epause_stack` loses what was pushed, so it is the second choice.
        match self.0.symbol(c"H5E_pause_stack") {
            // SAFETY: it takes and returns nothing.
            Some(pause) => unsafe { transmute::<*mut c_void, unsafe extern "C" fn()>(pause)() },
            None => _ = call!(self, c"H5Epause_stack", 0 => Id),
        }
        pushed
    }

    fn push(&self, message: &str) -> Result<()> {
        type Text = *const c_char;
        type Push = unsafe extern "C" fn(Id, Text, Text, u32, Id, Id, Id, Text, ...) -> c_int;
        let (message, push) = (CString::new(message)?, self.symbol(c"H5Epush2")?);
        // SAFETY: each of these globals is an id.
        let id = |name| self.symbol(name).map(|address| unsafe { *address.cast::<Id>() });
        let (class, major, minor) =
            (id(c"H5E_ERR_CLS_g")?, id(c"H5E_PLINE_g")?, id(c"H5E_CANTFILTER_g")?);
        let (name, format) = (c"linquant".as_ptr(), c"linquant: %s".as_ptr());
        // SAFETY: the types are those in HDF5's header, and the format takes one string.
        unsafe {
            transmute::<*mut c_void, Push>(push)(
                0,
                name,
                name,
                0,
                class,
                major,
                minor,
                format,
                message.as_ptr(),
            )
        };
        Ok(())
    }
}
