//! Decoding a stream, or a region of it, to memory or to a writer.

pub(crate) mod chunk;
mod tiled;

use std::fmt;
use std::io::Write;
use std::ops::Range;

use ndarray::ArrayD;

use super::stream::{ArrayWriter, Sink, Source};
use crate::array::allocation::reserve;
use crate::array::dtype::{Endian, Scalar};
use crate::array::layout::{Place, Strided, View, ViewMut};
use crate::array::{Array, ArrayType};
use crate::error::{Result, ensure, error};
use crate::sandbox::Sandbox;
use crate::sandbox::guest::{Exports, Numcodecs};
use crate::sandbox::instances::Lease;
use crate::sandbox::limits::check_output;
use crate::sandbox::stream_info::{Hints, StreamInfo};
use chunk::decode_small;
use tiled::{Target, TiledStream};

impl Sandbox {
    /// Decodes a `linquant` stream whose dtype is that of `T`.
    pub fn decode<T: Scalar>(&self, encoded: &[u8]) -> Result<ArrayD<T>> {
        self.decoder(encoded, &Hints::new())?.read()
    }

    /// Reads the header of any stream. (A very small one, or a numcodecs component's, is decoded at once.)
    pub fn decoder<'a>(
        &self,
        encoded: impl Into<Source<'a>>,
        hints: &Hints,
    ) -> Result<Decoder<'a>> {
        self.open(encoded.into(), hints)
    }

    fn open<'a>(&self, source: Source<'a>, hints: &Hints) -> Result<Decoder<'a>> {
        let mut lease = self.lease()?;
        let (content, info) = lease.run(|exports| match exports {
            Exports::Linquant(mut guest) => {
                let (content, info) = match decode_small(&mut guest, &source, hints)? {
                    Some((array, info)) => (Content::Whole(array), info),
                    None => {
                        let (stream, info) = TiledStream::open(&mut guest, source, hints)?;
                        (Content::Tiled(stream), info)
                    }
                };
                if let Some(expected) = &hints.array_type {
                    let found = &info.array_type;
                    ensure!(
                        found == expected,
                        ComponentFault,
                        "the component took {found} for {expected}"
                    );
                }
                Ok((content, info))
            }
            Exports::Numcodecs(guest) => self.decode_whole(guest, source, hints),
        })?;
        let output_type = info.array_type.clone();
        Ok(Decoder { sandbox: self.clone(), lease, content, info, output_type, is_region: false })
    }

    fn decode_whole(
        &self,
        mut guest: Numcodecs<'_>,
        mut source: Source<'_>,
        hints: &Hints,
    ) -> Result<(Content<'static>, StreamInfo)> {
        let config = hints.config.as_ref().ok_or_else(|| {
            error!(InvalidConfig, "a numcodecs component needs the stream's config to decode it")
        })?;
        let encoded = source.peek(0..self.limits.memory.min(u32::MAX.into()) + 1)?;
        self.check_fits_plugin(encoded.len() as u64)?;
        let (array, config) = guest.decode(config, encoded, hints.array_type.as_ref())?;
        let info =
            StreamInfo { array_type: array.array_type().clone(), config, details: "{}".into() };
        Ok((Content::Whole(array), info))
    }
}

/// A stream whose header has been read. [`Sandbox::decoder`] makes one.
///
/// In a writer or a caller's array, an error may follow partial output.
pub struct Decoder<'a> {
    sandbox: Sandbox,
    lease: Lease,
    content: Content<'a>,
    info: StreamInfo,
    output_type: ArrayType,
    is_region: bool,
}

enum Content<'a> {
    Tiled(TiledStream<'a>),
    /// Of the output's type.
    Whole(Array),
}

impl Decoder<'_> {
    /// What the header says. [`Decoder::check`] checks the rest of the stream too.
    pub fn info(&self) -> &StreamInfo {
        &self.info
    }

    /// Limits the output to a range of indices for each axis. Only the tiles that it touches are
    /// then read and checked.
    pub fn select(mut self, region: &[Range<u64>]) -> Result<Self> {
        let whole = &self.info.array_type;
        ensure!(!self.is_region, InvalidInput, "a region has been selected already");
        ensure!(
            region.len() == whole.shape().len(),
            InvalidInput,
            "a region of {whole} needs one range for each axis, not {}",
            region.len()
        );
        for (axis, (range, &len)) in region.iter().zip(whole.shape()).enumerate() {
            ensure!(
                range.start <= range.end && range.end <= len,
                InvalidInput,
                "the region's range {range:?} is not within axis {axis} of {whole}"
            );
        }
        let shape = region.iter().map(|range| range.end - range.start).collect();
        self.output_type = ArrayType::unchecked(whole.element(), shape);
        self.is_region = true;
        match &mut self.content {
            Content::Tiled(stream) => self.lease.run_tiles(|guest| stream.select(guest, region))?,
            Content::Whole(array) => {
                let (mut scratch, mut bytes) = (Vec::new(), Vec::new());
                if self.output_type.element_count() > 0 {
                    let (view, place) = (View::from(&*array), Place::Block(region.to_vec()));
                    // SAFETY: the region is not empty, and within the array, which the view borrows.
                    bytes.extend_from_slice(unsafe { view.memory().read(&place, &mut scratch) });
                }
                *array = Array::new(self.output_type.clone(), bytes);
            }
        }
        Ok(self)
    }

    /// The type of what will be decoded: the region if one was selected, else the whole array.
    pub fn output_type(&self) -> &ArrayType {
        &self.output_type
    }

    /// The bytes that the output takes, if the output limit lets that much be held in memory.
    /// Call it before allocating an array for [`Decoder::read_into`].
    pub fn output_len(&self) -> Result<usize> {
        let len = self.output_type.byte_len();
        check_output(len, self.sandbox.limits.held.min(isize::MAX as u64))?;
        Ok(len as usize)
    }

    /// Decodes to a new array. `T` must match the stream's dtype: nothing is cast.
    pub fn read<T: Scalar>(self) -> Result<ArrayD<T>> {
        let (found, wanted) = (self.output_type.element(), T::DTYPE);
        ensure!(found == wanted.into(), InvalidInput, "the stream holds {found}, not {wanted}");
        let lens = self.output_type.shape().iter();
        let shape: Vec<_> = lens.map(|&len| usize::try_from(len).unwrap_or(usize::MAX)).collect();
        ArrayD::from_shape_vec(shape, self.read_values(Endian::NATIVE)?)
            .map_err(|cause| error!(LimitExceeded, "the shape is too large for ndarray: {cause}"))
    }

    /// Decodes to a new array of whatever type the stream holds.
    pub fn read_array(self) -> Result<Array> {
        let array_type = self.output_type.clone();
        if !array_type.element().is_bitmask() {
            return Ok(Array::new(array_type, self.read_values(Endian::Little)?));
        }
        let mut bytes = Vec::new();
        reserve(&mut bytes, self.output_len()? as u64)?;
        self.write_to(&mut bytes, Endian::Little)?;
        Ok(Array::new(array_type, bytes))
    }

    /// Decodes into the caller's array, which must have the output's dtype and shape.
    pub fn read_into<'b>(self, output: impl Into<ViewMut<'b>>) -> Result<()> {
        let mut output = output.into();
        let (given, needed) = (output.array_type(), &self.output_type);
        ensure!(given == needed, InvalidInput, "cannot decode {needed} into an array of {given}");
        if !needed.element().is_bitmask() {
            return self.run(Target::Memory(output.memory())).map(drop);
        }
        // The tiles of a region can share a byte, so they are joined first.
        store_whole(&self.read_array()?, Target::Memory(output.memory()))
    }

    /// Writes the elements back to back in C order, in constant memory, and returns the number of
    /// bytes written. The writer is flushed.
    pub fn write_to(self, mut output: impl Write, endian: Endian) -> Result<u64> {
        let limits = self.sandbox.limits;
        let sink = Sink::writer(&mut output, &limits);
        let mut writer = ArrayWriter::new(sink, self.output_type.clone(), endian, limits);
        self.run(Target::Writer(&mut writer))?;
        writer.finish()
    }

    /// Decodes and keeps nothing, to learn whether the stream is sound.
    pub fn check(self) -> Result<StreamInfo> {
        self.run(Target::Nowhere)
    }

    /// `T` is the output's own type, or `u8`; the output is not `bitmask`.
    pub(crate) fn read_values<T: Scalar>(self, endian: Endian) -> Result<Vec<T>> {
        let (len, mut values) = (self.output_len()? / size_of::<T>(), Vec::<T>::new());
        reserve(&mut values, len as u64)?;
        let memory =
            Strided::contiguous(values.as_mut_ptr().cast(), self.output_type.clone(), endian);
        self.run(Target::Memory(&memory))?;
        // SAFETY: `run` succeeds only once every element has been written with a valid value.
        unsafe { values.set_len(len) };
        Ok(values)
    }

    fn run(mut self, target: Target<'_, '_>) -> Result<StreamInfo> {
        let size = self.output_type.byte_len();
        check_output(size, self.sandbox.limits.written)?;
        match &mut self.content {
            Content::Tiled(stream) => self.lease.run_tiles(|guest| {
                stream.decode(&self.sandbox, guest, &self.output_type, target)
            })?,
            Content::Whole(array) => {
                store_whole(array, target)?;
                self.sandbox.progress(size)(size);
            }
        }
        Ok(self.info)
    }
}

/// Stores an array of the target's type as one tile.
fn store_whole(array: &Array, target: Target<'_, '_>) -> Result<()> {
    let all = Place::Run(0..array.array_type().element_count());
    match target {
        _ if all.count() == 0 => {}
        // SAFETY: the run is the whole of the target.
        Target::Memory(memory) => unsafe { memory.write(&all, array.as_bytes()) },
        // SAFETY: as above.
        Target::Writer(writer) => unsafe { writer.write(&all, array.as_bytes()) }?,
        Target::Nowhere => {}
    }
    Ok(())
}

impl fmt::Debug for Decoder<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("Decoder");
        fields
            .field("info", &self.info)
            .field("output_type", &self.output_type)
            .finish_non_exhaustive()
    }
}
